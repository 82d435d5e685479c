"""Columns that take one of a list of values: categorical, boolean and constant."""

import decimal
import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, ClassVar, Literal

import attrs
import numpy as np
import pandas as pd

from copista._base.arrays import Array
from copista._base.limits import MOST_LEVELS
from copista._base.settings import setting
from copista._space import dtypes
from copista._space.column import Column, Shape, is_storable, plain


def _all_plain(values: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(map(plain, values))


def canonical_text(value: Any) -> str:
    """One text for the ways in which a file can hold a value: 1, 1.0, Decimal("1.00") and "1"; True and "true"."""
    value = plain(value)
    if isinstance(value, decimal.Decimal) and value.is_finite():
        value = int(value) if value == int(value) else float(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = str(value)
    return text.lower() if text.lower() in ("true", "false") else text


def level_positions(codes: Array) -> Array:
    """Positions among a column's levels and then missing, which is the last."""
    return np.nan_to_num(codes, nan=-1).astype(np.intp)


def _is_same_level(level: Any, cell: Any) -> bool:
    if pd.isna(level) or pd.isna(cell):
        return bool(pd.isna(level) and pd.isna(cell))
    return level == str(cell) or canonical_text(level) == canonical_text(cell)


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
        """The levels and then missing, as the original takes them."""
        return self._new_cells()

    def _new_cells(self) -> Any:
        return self._typed([*self.values, np.nan] if self.missing else self.values)

    def _typed(self, levels: Iterable[Any]) -> "pd.Series[Any]":
        """The levels in the `pandas_dtype`, or else in the dtype that pandas would give a table's column of them."""
        if self.pandas_dtype is None:
            return pd.Series(list(levels))
        cells = pd.Series(list(levels), dtype=object)
        typed = dtypes.cast(cells, self.pandas_dtype)
        for level, cell in zip(cells, typed.tolist(), strict=True):
            if not _is_same_level(level, cell):
                raise ValueError(f"it would turn {level!r} into {cell!r}")
        return typed

    def _decode(self, values: Array) -> Any:
        return self._cells.array.take(level_positions(values))

    def _decode_as(self, values: Array, dtype: str) -> "pd.Series[Any]":
        return pd.Series(self._decode(values), dtype=self._cells.dtype)

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {value: code for code, value in enumerate(self.values)}

    @cached_property
    def _codes_by_spelling(self) -> dict[str, int]:
        return {canonical_text(value): code for value, code in self._codes.items()}

    @cached_property
    def _codes_by_decimal(self) -> dict[decimal.Decimal, int]:
        """A Categorical of Decimals has levels that are text, such as "1.50"."""
        texts = {str(value): code for value, code in self._codes.items()}
        return {decimal.Decimal(text): code for text, code in texts.items() if re.fullmatch(r"-?\d+\.\d+", text)}

    def _code_of(self, cell: Any) -> float:
        if cell in self._codes:
            return self._codes[cell]
        if isinstance(cell, decimal.Decimal) and cell in self._codes_by_decimal:
            return self._codes_by_decimal[cell]
        return self._codes_by_spelling.get(canonical_text(cell), np.nan)

    def _encode(self, cells: "pd.Series[Any]") -> Array:
        positions, distinct = cells.array.factorize()
        codes = [self._code_of(cell) for cell in distinct]
        return np.array([*codes, np.nan], dtype=float).take(np.asarray(positions))


@attrs.frozen(kw_only=True)
class Categorical(Leveled):
    """A column with a list of levels. As a pandas Categorical, its `pandas_dtype` is that of its categories."""

    type: ClassVar[str] = "categorical"
    levels: tuple[Any, ...] = attrs.field(converter=_all_plain, metadata={"help": "text, numbers or booleans"})
    weights: tuple[float, ...] | None = setting(None, help="how frequent each level is", least=0)
    dtype: Literal["category", "plain"] = setting("category", help="as a pandas Categorical, or as values")
    ordered: bool = setting(False, help="whether the Categorical is ordered, from the first level to the last")

    def _faults(self) -> Iterator[str]:
        yield from super()._faults()
        if self.ordered and self.dtype == "plain":
            yield 'ordered: only a pandas Categorical has an order. Set dtype = "category", or remove the key.'
        if not 0 < len(self.levels) <= MOST_LEVELS:
            remedy = ". Group them, or leave the column out." if self.levels else ""
            yield f"levels: must number 1 to {MOST_LEVELS:,}; got {len(self.levels):,}{remedy}"
        elif odd := [level for level in self.levels if not is_storable(level)]:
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

    def _new_cells(self) -> Any:
        if self.dtype == "plain":
            return super()._new_cells()
        typed = self._typed(self.levels)
        categories = pd.Index(typed, dtype=typed.dtype) if self.pandas_dtype else pd.Index(self.levels)
        codes = [*range(len(self.levels)), *([-1] if self.missing else [])]
        return pd.Series(pd.Categorical.from_codes(codes, categories, ordered=self.ordered))


@attrs.frozen(kw_only=True)
class Boolean(Leveled):
    """A column of true and false."""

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
    value: Any = attrs.field(default=None, converter=plain, metadata={"help": "the value; with none, it is missing"})

    def __attrs_post_init__(self) -> None:
        if self.value is None:
            object.__setattr__(self, "missing", 1.0)
        super().__attrs_post_init__()

    def _faults(self) -> Iterator[str]:
        yield from super()._faults()
        if self.value is not None and not is_storable(self.value):
            yield f"value: must be text, a number or a boolean; got {self.value!r}"

    @property
    def values(self) -> tuple[Any, ...]:
        return (np.nan if self.value is None else self.value,)

    def _encode(self, cells: "pd.Series[Any]") -> Array:
        # Whatever a table holds here (often an identifier), the copy has learned nothing about it.
        return np.where(cells.isna() & (self.missing > 0) | (self.value is None), np.nan, 0.0)
