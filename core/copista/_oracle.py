"""The interface of an oracle."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import pandas as pd

__all__ = ["Oracle"]


class Oracle(ABC):
    """Labels rows with the original."""

    @abstractmethod
    def predict(self, frame: pd.DataFrame) -> Any:
        """Called for each batch. Return one label for each row: a list, a Series, or an array of (n,) or (n, 1)."""

    def opened(self) -> AbstractContextManager["Oracle"]:
        """Called once, around the run. Yield the oracle to ask, when it needs a file, a process or a connection."""
        return self if isinstance(self, AbstractContextManager) else nullcontext(self)
