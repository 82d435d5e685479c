"""Oracles: ways to reach an original."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from copista.plugin import Component, hookimpl

_IMPORT_PATH = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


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
        requires=("onnxruntime",),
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
    yield Component("oracle", "http", "Any endpoint that takes and gives JSON.", f"{__name__}.endpoint:Http")
    yield Component(
        "oracle", "command", "A program that reads CSV and prints one label a line.", f"{__name__}.command:Command"
    )
    yield Component(
        "oracle",
        "interpreter",
        "A pickle, opened by the Python of the environment that made it.",
        f"{__name__}.interpreter:Interpreter",
    )
