"""Oracles: ways to reach an original."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from copista import InputError
from copista.plugin import Component, hookimpl
from copista_plugins.oracles.in_process import model_files

_IMPORT_PATH = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")
_ADDRESS = re.compile(r"\s*https?://|(\S+@)?[\w.-]+:\d+(/|$)", re.IGNORECASE)


def _is_torch(given: Any) -> bool:
    return any(cls.__module__ == "torch.nn.modules.module" for cls in type(given).__mro__)


def _claims_python(given: Any) -> dict[str, Any] | None:
    if isinstance(given, str):
        return {"model": given} if _IMPORT_PATH.fullmatch(given) and not Path(given).exists() else None
    return {"model": given} if hasattr(given, "predict") or (callable(given) and not _is_torch(given)) else None


def _claims_torch(given: Any) -> dict[str, Any] | None:
    return {"module": given} if _is_torch(given) and not hasattr(given, "predict") else None


def _claims_file(*suffixes: str) -> Callable[[Any], dict[str, Any] | None]:
    def claims(given: Any) -> dict[str, Any] | None:
        is_path = isinstance(given, str | os.PathLike) and "://" not in str(given)
        return {"path": given} if is_path and {*map(str.lower, Path(given).suffixes[-2:])} & {*suffixes} else None

    return claims


def _claims_url(path: str) -> Callable[[Any], dict[str, Any] | None]:
    pattern = re.compile(rf"https?://[^?]*{path}(\?.*)?")
    return lambda given: {"url": given} if isinstance(given, str) and pattern.fullmatch(given) else None


def _claims_booster(given: Any) -> dict[str, Any] | None:
    if not isinstance(given, str | os.PathLike) or "://" in str(given):
        return None
    # A suffix such as .json is common. So such a file is claimed by its content, and others stay free for plugins.
    path = Path(given)
    if path.suffix.lower() in model_files.OWN_SUFFIXES:
        return {"path": given}
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        return {"path": given} if os.access(path, os.R_OK) and model_files.format_of(path) else None
    return {"path": given} if path.suffix.lower() in model_files.SHARED_SUFFIXES and ":" not in path.name else None


def _refuses_other_urls(given: Any) -> None:
    if isinstance(given, str) and _ADDRESS.match(given):
        raise InputError(
            "a URL alone stands only for an MLflow server (https://HOST/invocations) or an Open Inference one "
            '(https://HOST/v2/models/NAME/infer). For any other, use the oracle "http", which is told the shape of the '
            'request and the reply: {name = "http", url = "https://...", request = "$rows", token_env = "MY_TOKEN"}'
        )


def _from_folder(settings: Mapping[str, Any], folder: Path, *keys: str) -> dict[str, str]:
    return {key: str(folder / Path(settings[key]).expanduser()) for key in keys if isinstance(settings.get(key), str)}


def _command_in_folder(settings: Mapping[str, Any], folder: Path) -> dict[str, str]:
    return _from_folder({"directory": ".", **settings}, folder, "directory")


def _interpreter_in_folder(settings: Mapping[str, Any], folder: Path) -> dict[str, str]:
    python = str(settings.get("python"))
    is_bare_name = Path(python).name == python  # which is sought on the PATH
    return _from_folder(settings, folder, *(["modules"] if is_bare_name else ["modules", "python"]))


@hookimpl
def copista_components() -> Iterator[Component]:
    yield Component(
        "oracle",
        "python",
        'A function, an object with predict, or "module:attribute".',
        f"{__name__}.python:Python",
        claims=_claims_python,
    )
    yield Component(
        "oracle",
        "pickle",
        "A joblib or pickle file. Opening it runs its code.",
        f"{__name__}.files:Pickle",
        claims=_claims_file(".joblib", ".pickle", ".pkl", ".sav"),
    )
    yield Component("oracle", "copy", "A saved copy.", f"{__name__}.files:SavedCopy", claims=_claims_file(".copista"))
    yield Component(
        "oracle",
        "torch",
        "A torch module that takes the columns as one matrix, and gives a score for each class.",
        f"{__name__}.torch_module:TorchModule",
        requires=("torch",),
        install="copista[torch]",
        claims=_claims_torch,
    )
    yield Component(
        "oracle",
        "onnx",
        "An ONNX file, with one matrix input or one input for each column.",
        f"{__name__}.onnx_file:Onnx",
        requires=("onnx", "onnxruntime"),
        install="copista[onnx]",
        claims=_claims_file(".onnx"),
    )
    yield Component(
        "oracle",
        "mlflow",
        "A model served by MLflow, at its /invocations route.",
        f"{__name__}.mlflow:Mlflow",
        claims=_claims_url("/invocations"),
    )
    yield Component(
        "oracle",
        "kserve",
        "A server of the Open Inference (v2) protocol, such as KServe or MLServer.",
        f"{__name__}.kserve:Kserve",
        claims=_claims_url("/v2/models/[^?]+/infer"),
    )
    yield Component(
        "oracle",
        "http",
        "Any endpoint that takes and gives JSON.",
        f"{__name__}.endpoint:Http",
        claims=_refuses_other_urls,
    )
    yield Component(
        "oracle",
        "command",
        "A program that reads CSV and prints one label a line.",
        f"{__name__}.command:Command",
        in_folder=_command_in_folder,
    )
    yield Component(
        "oracle",
        "interpreter",
        "A pickle or a booster's file, opened by the Python of the environment that made it.",
        f"{__name__}.interpreter:Interpreter",
        in_folder=_interpreter_in_folder,
    )
    yield Component(
        "oracle",
        "booster",
        "A model file of xgboost, LightGBM or CatBoost.",
        f"{__name__}.booster_file:BoosterFile",
        claims=_claims_booster,
    )
    yield Component(
        "oracle",
        "excel",
        "An Excel workbook, with a cell for each input and one for the answer.",
        f"{__name__}.excel.oracle:Excel",
        requires=("formualizer", "openpyxl"),
        install="copista[excel]",
        claims=_claims_file(".xlsm", ".xlsx"),
    )
    yield Component(
        "oracle",
        "pmml",
        "A PMML file. It runs on Java.",
        f"{__name__}.pmml_file:Pmml",
        requires=("pypmml",),
        install="copista[pmml]",
        claims=_claims_file(".pmml"),
    )
    yield Component(
        "oracle", "sql", "A SQL expression or function, in SQLite, DuckDB or PostgreSQL.", f"{__name__}.sql:Sql"
    )
