"""Originals that lie in a file which this Python can open."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import attrs
import pandas as pd

import copista
from copista.plugin import Oracle, setting
from copista_plugins.oracles.python import opened_object


@attrs.frozen
class _File(Oracle):
    path: Path = setting(help="the file")

    def __attrs_post_init__(self) -> None:
        if not self.path.is_file():
            raise copista.InputError(f"path: there is no file {self.path}")

    def predict(self, frame: pd.DataFrame) -> Any:
        with self.opened() as oracle:
            return oracle.predict(frame)


class Pickle(_File):
    def opened(self) -> AbstractContextManager[Oracle]:
        import joblib

        try:
            model = joblib.load(self.path)
        except Exception as error:
            raise copista.OracleError(
                f"cannot open {self.path}: {type(error).__name__}: {error}\n"
                "A pickle needs the modules that made it, in their versions."
            ) from error
        return opened_object(model, str(self.path))


class SavedCopy(_File):
    def opened(self) -> AbstractContextManager[Oracle]:
        return opened_object(copista.load(self.path), str(self.path))
