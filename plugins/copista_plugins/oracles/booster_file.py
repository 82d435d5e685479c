"""A file that the `save_model` of xgboost, LightGBM or CatBoost wrote."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import attrs

from copista import OracleError
from copista_plugins.oracles.base import InFile, Predict
from copista_plugins.oracles.in_process.model_files import format_of, load
from copista_plugins.oracles.python import OfModel, opened_object


@attrs.frozen
class BoosterFile(InFile, OfModel):
    """Loads the file with the library that wrote it."""

    def _faults(self) -> Iterator[str]:
        yield from super()._faults()
        if self.path.is_file() and format_of(self.path) is None:
            yield (
                f"path: {self.path} is not a model of xgboost, LightGBM or CatBoost. Write it with the library's "
                'save_model, and not dump_model. For a pickle, use the oracle "pickle".'
            )

    @contextmanager
    def _connection(self) -> Iterator[Predict]:
        with opened_object(self._load(), str(self.path), self) as oracle:
            yield oracle.predict

    def _load(self) -> Any:
        file_format = format_of(self.path) or ""
        library = file_format.partition("-")[0]
        try:
            return load(self.path, file_format)
        except ModuleNotFoundError as error:
            raise OracleError(f"{self.path} needs {error.name}. Install it with: pip install {library}") from error
        except Exception as error:
            cause = str(error).partition("Stack trace:")[0].strip()
            raise OracleError(
                f"{library} cannot open {self.path}: {cause}\n"
                'If another version wrote the file, use the oracle "interpreter" with a Python that has that version.'
            ) from None
