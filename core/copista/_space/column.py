"""What every type of column can do."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, TypeAlias

import attrs
import numpy as np
import pandas as pd

from copista._base.arrays import Array
from copista._base.settings import setting

Shape: TypeAlias = Literal["described", "uniform", "normal"]


@attrs.frozen(kw_only=True)
class Column(ABC):
    """One input of the original. In a matrix of points it is one float64 column, with NaN for missing.

    `name`, `type`, `missing` and the other keys of the column's description are its attributes.
    """

    type: ClassVar[str]
    name: str
    missing: float = setting(0.0, help="share of rows that have no value", least=0, most=1)

    def _quantile(self, unit: Array, shape: Shape) -> Array:
        """Values at the probabilities `unit`. Missing takes the lowest stretch of them."""
        if not self.missing:
            return self._present_quantile(unit, shape)
        values = np.full(len(unit), np.nan)
        if self.missing < 1:
            present = unit >= self.missing
            values[present] = self._present_quantile((unit[present] - self.missing) / (1 - self.missing), shape)
        return values

    def _description(self) -> dict[str, Any]:
        """The mapping from which this column is built, without the keys that are at their defaults."""
        said = attrs.asdict(self, recurse=False, filter=lambda field, value: value != field.default)
        missing = {"missing": said.pop("missing")} if self.missing else {}
        del said["name"]
        listed = {key: list(value) if isinstance(value, tuple) else value for key, value in said.items()}
        return {"type": self.type, **listed, **missing}

    @abstractmethod
    def _present_quantile(self, unit: Array, shape: Shape) -> Array:
        """As `_quantile`, among the rows that have a value."""

    @abstractmethod
    def _count(self) -> float:
        """How many values the column can take, missing aside; infinite for a real range."""

    @abstractmethod
    def _listing(self) -> Array:
        """Those values, when they are finite in number."""

    @abstractmethod
    def _snap(self, values: Array) -> Array:
        """The nearest valid values."""

    @abstractmethod
    def _decode(self, values: Array) -> Any:
        """The values as the original takes them, in one dtype whatever the batch holds."""

    @abstractmethod
    def _encode(self, cells: "pd.Series[Any]") -> Array:
        """A table's cells as float64, with NaN for missing and for an unknown level."""
