"""An original in a pickle, or in a saved copy."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import attrs
import pandas as pd

import copista
from copista_plugins.oracles.base import InFile, Predict
from copista_plugins.oracles.copies import with_rule_of
from copista_plugins.oracles.deciding import Deciding
from copista_plugins.oracles.python import OfModel, opened_object


@attrs.frozen
class Pickle(InFile, OfModel):
    """Loads a joblib or pickle file in this Python, which runs the file's code."""

    @contextmanager
    def _connection(self) -> Iterator[Predict]:
        with opened_object(self._load(), str(self.path), self) as oracle:

            def predict(frame: pd.DataFrame) -> Any:
                try:
                    return oracle.predict(frame)
                except AttributeError as error:  # how an object from an older library fails, once it has loaded
                    raise copista.OracleError(f"the original raised AttributeError: {error}\n{self._remedy}") from error

            yield predict

    def _load(self) -> Any:
        import joblib
        from sklearn.exceptions import InconsistentVersionWarning

        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", InconsistentVersionWarning)
                model = joblib.load(self.path)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            if isinstance(error, ModuleNotFoundError):
                cause += ". If that is a file of yours, add its folder to PYTHONPATH."
            raise copista.OracleError(f"cannot open {self.path}: {cause}\n{self._remedy}") from error
        if old := next((w.message for w in caught if isinstance(w.message, InconsistentVersionWarning)), None):
            finding = f"{self.path} is from scikit-learn {old.original_sklearn_version}, and may answer wrongly here."
            warnings.warn(f"{finding} {self._remedy}", copista.CopistaWarning, stacklevel=2)
        for other in caught:
            if not isinstance(other.message, InconsistentVersionWarning):
                warnings.warn(other.message, stacklevel=2)
        return model

    @property
    def _remedy(self) -> str:
        return (
            "A pickle needs the modules that made it, in their versions. To ask it in the environment that made it, "
            f"use the oracle {{name = \"interpreter\", python = 'OLD_ENV/bin/python', path = '{self.path}'}}."
        )


@attrs.frozen
class SavedCopy(InFile):
    """Asks a .copista file."""

    def scoring(self) -> Self:
        """This oracle, asking for scores. A copy that was made from scores keeps its thresholds."""
        return Deciding.scoring(with_rule_of(copista.load(self.path), self))

    def _for_labels(self) -> Self:
        return self

    @contextmanager
    def _connection(self) -> Iterator[Predict]:
        with opened_object(copista.load(self.path), str(self.path), self) as oracle:
            yield oracle.predict
