"""What every type of column can do."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, Literal, TypeAlias

import attrs
import numpy as np
import pandas as pd

from copista._base.arrays import Array
from copista._base.errors import InputError
from copista._base.settings import setting
from copista._space import dtypes

Shape: TypeAlias = Literal["described", "uniform", "normal"]


def plain(value: Any) -> Any:
    """A numpy scalar as a Python one. Any other value is unchanged."""
    return value.item() if isinstance(value, np.generic) else value


def is_storable(value: Any) -> bool:
    """Whether a value is text, a finite number or a boolean, which a space file holds as they are."""
    return isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))


def _plain_label(label: Any) -> Any:
    return tuple(map(plain, label)) if isinstance(label, list | tuple) else plain(label)


@attrs.frozen(kw_only=True)
class Column(ABC):
    """One input of the original. In a matrix of points it is one float64 column, with NaN for missing.

    `name`, `type`, `missing` and the other keys of the column's description are its attributes.
    """

    type: ClassVar[str]
    name: str
    missing: float = setting(0.0, help="share of rows that have no value", least=0, most=1)
    pandas_dtype: str | None = setting(None, help='the dtype in which the original gets it, such as "Int32"')
    pandas_label: Any = attrs.field(
        default=None,
        converter=_plain_label,
        metadata={"help": "its label in the original's frame, where that is not text: 3 for the column named 3"},
    )

    def __attrs_post_init__(self) -> None:
        faults = list(self._faults()) or list(self._dtype_faults())
        if faults:
            raise InputError.of(faults)

    def _faults(self) -> Iterator[str]:
        """What is wrong with the description, each fault written as "key: cause"."""
        label = self.pandas_label
        if label is None:
            return
        if not all(map(is_storable, label if isinstance(label, tuple) else [label])):
            yield f"pandas_label: must be text, a number, a boolean or a list of those; got {label!r:.80}"
        elif str(label) != self.name:
            yield f"pandas_label: {label!r:.80} does not spell the column's name. Rename the column, or remove the key."

    def _dtype_faults(self) -> Iterator[str]:
        if self.pandas_dtype is None or not dtypes.is_installed(self.pandas_dtype):
            return
        try:
            self._for_original(np.empty(0))
        except dtypes.CAST_ERRORS as error:
            yield f'pandas_dtype: "{self.pandas_dtype}" does not suit this column ({error}). Change or remove the key.'

    def _quantile(self, unit: Array, shape: Shape) -> Array:
        """The values at the probabilities `unit`. The lowest probabilities give missing values."""
        if not self.missing:
            return self._present_quantile(unit, shape)
        values = np.full(len(unit), np.nan)
        if self.missing < 1:
            present = unit >= self.missing
            values[present] = self._present_quantile((unit[present] - self.missing) / (1 - self.missing), shape)
        return values

    def _description(self) -> dict[str, Any]:
        """The mapping from which this column is built, without the keys that are at their defaults."""
        keys: dict[str, Any] = attrs.asdict(self, recurse=False, filter=lambda field, value: value != field.default)
        del keys["name"]
        last: dict[str, Any] = {
            key: keys.pop(key) for key in ("missing", "pandas_dtype", "pandas_label") if key in keys
        }
        keys = {"type": self.type, **keys, **last}
        return {key: list(value) if isinstance(value, tuple) else value for key, value in keys.items()}

    def _for_original(self, values: Array) -> Any:
        """The values as the original takes them: those of `_decode`, in the `pandas_dtype` if there is one."""
        if self.pandas_dtype is None:
            return self._decode(values)
        if not dtypes.is_installed(self.pandas_dtype):
            remedy = 'pip install "copista[tables]"'
            raise InputError(f'column "{self.name}" has the dtype {self.pandas_dtype}, which needs pyarrow: {remedy}')
        return self._decode_as(values, self.pandas_dtype)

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
        """The values in the usual dtype of this type of column, which is the same whatever the batch holds."""

    @abstractmethod
    def _decode_as(self, values: Array, dtype: str) -> "pd.Series[Any]":
        """The values in the named dtype. A Series, because a frame would infer another dtype for an object array."""

    @abstractmethod
    def _encode(self, cells: "pd.Series[Any]") -> Array:
        """A table's cells as float64, with NaN for missing and for an unknown level."""
