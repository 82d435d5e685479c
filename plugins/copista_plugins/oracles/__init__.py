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
        is_path = isinstance(given, str | os.PathLike)
        return {"path": given} if is_path and {*map(str.lower, Path(given).suffixes[-2:])} & {*suffixes} else None

    return claims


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
