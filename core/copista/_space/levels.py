"""Columns that take one of a list of values: categorical, boolean and constant."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, ClassVar, Literal

import attrs
import numpy as np
import pandas as pd

from copista._base.arrays import Array
from copista._base.errors import InputError
from copista._base.limits import MOST_LEVELS
from copista._base.settings import setting
from copista._space.column import Column, Shape


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _all_plain(values: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(map(_plain, values))


def _is_level(value: Any) -> bool:
    return isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))


def spelling(value: Any) -> str:
    """One text for the ways in which a file can hold a value: 1, 1.0 and "1"; True and "true"."""
    value = _plain(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = str(value)
    return text.lower() if text.lower() in ("true", "false") else text


@attrs.frozen(kw_only=True)
class Leveled(Column):
    """A column of unordered values. A point holds the position of its value in `values`."""

    @property
    @abstractmethod
    def values(self) -> tuple[Any, ...]:
        """The levels, in the order of their codes."""

    @property
    def shares(self) -> Array:
        """Each level's share of the rows that have a value."""
        return np.full(len(self.values), 1 / len(self.values))

    def _present_quantile(self, unit: Array, shape: Shape) -> Array:
        if shape == "uniform":
            codes = (unit * len(self.values)).astype(np.intp)
        else:
            codes = np.searchsorted(np.cumsum(self.shares), unit, side="right")
        return np.minimum(codes, len(self.values) - 1).astype(float)

    def _count(self) -> float:
        return len(self.values)

    def _listing(self) -> Array:
        return np.arange(len(self.values), dtype=float)

    def _snap(self, values: Array) -> Array:
        codes: Array = np.clip(np.rint(values), 0, len(self.values) - 1)
        return codes if self.missing else np.nan_to_num(codes, nan=float(np.argmax(self.shares)))

    @cached_property
    def _cells(self) -> Any:
        """The levels and then missing, in the dtype that pandas would give a table's column of them."""
        return pd.Series([*self.values, np.nan] if self.missing else self.values)

    def _decode(self, values: Array) -> Any:
        return self._cells.array.take(np.nan_to_num(values, nan=-1).astype(np.intp))

    def _encode(self, cells: "pd.Series[Any]") -> Array:
        exact = {value: code for code, value in enumerate(self.values)}
        spelled = {spelling(value): code for value, code in exact.items()}
        positions, distinct = pd.factorize(cells)
        codes = [exact.get(cell, spelled.get(spelling(cell), np.nan)) for cell in distinct]
        return np.array([*codes, np.nan], dtype=float)[positions]


@attrs.frozen(kw_only=True)
class Categorical(Leveled):
    type: ClassVar[str] = "categorical"
    levels: tuple[Any, ...] = attrs.field(converter=_all_plain, metadata={"help": "text, numbers or booleans"})
    weights: tuple[float, ...] | None = setting(None, help="how frequent each level is", least=0)
    dtype: Literal["category", "plain"] = setting("category", help="as a pandas Categorical, or as values")

    def __attrs_post_init__(self) -> None:
        if faults := list(self._faults()):
            raise InputError.of(faults)

    def _faults(self) -> Iterator[str]:
        if not 0 < len(self.levels) <= MOST_LEVELS:
            yield f"levels: must number 1 to {MOST_LEVELS:,}; got {len(self.levels):,}"
        elif odd := [level for level in self.levels if not _is_level(level)]:
            yield f'levels: must be text, numbers or booleans (for no value, set "missing"); got {odd[0]!r}'
        elif (repeated := pd.Index(self.levels, dtype=object).duplicated()).any():
            yield f"levels: {self.levels[int(repeated.argmax())]!r} is listed twice"
        if self.weights is not None and len(self.weights) != len(self.levels):
            yield f"weights: {len(self.weights)} weights for {len(self.levels)} levels"
        elif self.weights is not None and not any(self.weights):
            yield "weights: at least one must be above 0"

    @property
    def values(self) -> tuple[Any, ...]:
        return self.levels

    @property
    def shares(self) -> Array:
        weights = np.array(self.weights or [1.0] * len(self.levels))
        return np.asarray(weights / weights.sum())

    @cached_property
    def _cells(self) -> Any:
        cells = pd.Series([*self.levels, np.nan] if self.missing else self.levels)
        return cells.astype(pd.CategoricalDtype(list(self.levels))) if self.dtype == "category" else cells


@attrs.frozen(kw_only=True)
class Boolean(Leveled):
    type: ClassVar[str] = "boolean"
    mean: float = setting(0.5, help="share of true", least=0, most=1)

    @property
    def values(self) -> tuple[Any, ...]:
        return (False, True)

    @property
    def shares(self) -> Array:
        return np.array([1 - self.mean, self.mean])


@attrs.frozen(kw_only=True)
class Constant(Leveled):
    """A column that the original wants and that never varies. Without a `value` it is always missing."""

    type: ClassVar[str] = "constant"
    value: Any = attrs.field(default=None, converter=_plain, metadata={"help": "the value; with none, it is missing"})

    def __attrs_post_init__(self) -> None:
        if self.value is None:
            object.__setattr__(self, "missing", 1.0)
        elif not _is_level(self.value):
            raise InputError(f"value: must be text, a number or a boolean; got {self.value!r}")

    @property
    def values(self) -> tuple[Any, ...]:
        return (np.nan if self.value is None else self.value,)

    def _encode(self, cells: "pd.Series[Any]") -> Array:
        # Whatever a table holds here (often an identifier), the copy has learned nothing about it.
        return np.where(cells.isna() & (self.missing > 0) | (self.value is None), np.nan, 0.0)
