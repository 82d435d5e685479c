"""Columns with a range of values: real and integer."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar, Literal

import attrs
import numpy as np
import pandas as pd

from copista._base.arrays import Array
from copista._base.errors import InputError
from copista._base.settings import setting
from copista._space import dtypes, marginal
from copista._space.column import Column, Shape
from copista._space.number_format import NumberFormat

_SPECIAL_SHARE = 0.05
_MOST_EXACT = 2**53  # float64 holds every whole number up to this one


@attrs.frozen
class Line:
    """An ordered column's description, in the units that points use."""

    low: float
    high: float
    step: float = 0.0
    """The distance between neighbouring values; 0 where there is none."""
    mean: float | None = None
    std: float | None = None
    quantiles: tuple[float, ...] | None = None
    special: tuple[float, ...] = ()
    special_shares: tuple[float, ...] = ()


@attrs.frozen(kw_only=True)
class Ordered(Column):
    """A column with a range, and perhaps special values that stand apart from it."""

    @property
    @abstractmethod
    def line(self) -> Line:
        """The range, the step and the special values, in the units of a point."""

    def _faults(self) -> Iterator[str]:
        yield from super()._faults()
        line = self.line
        if line.low > line.high:
            yield "min: is above max"
        elif not math.isfinite(line.high - line.low):
            yield "max: the range is too wide to compute with"
        elif line.quantiles is not None and (len(line.quantiles) < 2 or np.any(np.diff(line.quantiles) < 0)):
            yield "quantiles: must be two or more values in rising order, from the 0th percentile to the 100th"

    @cached_property
    def _curves(self) -> dict[Shape, tuple[Array, Array]]:
        """For each shape, probabilities and the values at them."""
        line = self.line
        # Half a step at each end gives the first and the last value as much room as the others.
        flat = (np.array([0.0, 1.0]), np.array([line.low - line.step / 2, line.high + line.step / 2]))
        width = line.high - line.low
        if not width:
            return {"uniform": flat, "described": flat, "normal": flat}
        mean = 0.5 if line.mean is None else float(np.clip((line.mean - line.low) / width, 0, 1))
        std = min(mean, 1 - mean) / math.sqrt(3) if line.std is None else line.std / width
        if line.quantiles is not None:
            # A range narrowed by hand wins over quantiles that were taken before it.
            described = (np.linspace(0, 1, len(line.quantiles)), np.clip(line.quantiles, line.low, line.high))
            sample = (np.interp(np.linspace(0, 1, 1001), *described) - line.low) / width
            mean, std = (sample.mean(), sample.std()) if line.std is None else (mean, std)
        elif line.mean is None and line.std is None:
            described = flat
        else:
            described = self._stretched(*marginal.matched(mean, std))
        normal = self._stretched(*marginal.truncated_normal(mean, std))
        return {"uniform": flat, "described": described, "normal": normal}

    def _stretched(self, probabilities: Array, shares: Array) -> tuple[Array, Array]:
        """A distribution on [0, 1], rescaled to the column's range."""
        return probabilities, self.line.low * (1 - shares) + self.line.high * shares

    @cached_property
    def _moments(self) -> tuple[float, float]:
        values = self._on_grid(np.interp((np.arange(4096) + 0.5) / 4096, *self._curves["described"]))
        width = self.line.high - self.line.low
        # Squares of huge or tiny values would leave float64's range. Dividing by a power of two loses nothing.
        unit = 2.0 ** (math.frexp(np.abs(values).max())[1] - 1)
        values = values / unit
        return float(values.mean()) * unit, max(float(values.std()) * unit, width / 1e4) or 1.0

    @property
    def centre(self) -> float:
        """The mean of the described distribution, special values aside."""
        return self._moments[0]

    @property
    def scale(self) -> float:
        """Its standard deviation, never zero: the unit in which distances are measured."""
        return self._moments[1]

    def _present_quantile(self, unit: Array, shape: Shape) -> Array:
        line = self.line
        edges = np.cumsum([0, *line.special_shares]) / (1 - self.missing)
        ordinary = (unit - edges[-1]) / max(1 - edges[-1], 1e-12) if line.special else unit
        values = self._on_grid(np.interp(ordinary, *self._curves[shape]))
        for value, start, end in zip(line.special, edges, edges[1:], strict=False):
            values[(start <= unit) & (unit < end)] = value
        return values

    def _on_grid(self, values: Array) -> Array:
        """The values rounded to the column's step, and clipped to its range."""
        line = self.line
        # Rounding up to zero gives -0.0, which an original that reads text would see. Adding 0 drops the sign.
        return np.clip(np.rint(values / line.step) * line.step + 0.0 if line.step else values, line.low, line.high)

    def _count(self) -> float:
        line = self.line
        if line.high > line.low and not line.step:
            return math.inf
        in_range = (line.high - line.low) // (line.step or 1) + 1
        return in_range + sum(not line.low <= value <= line.high for value in line.special)

    def _listing(self) -> Array:
        line = self.line
        steps = np.arange((line.high - line.low) // (line.step or 1) + 1)
        return np.union1d(line.low + line.step * steps, line.special)

    def _snap(self, values: Array) -> Array:
        snapped = self._on_grid(values if self.missing else np.where(np.isnan(values), self.centre, values))
        return np.where(np.isin(values, self.line.special), values, snapped) if self.line.special else snapped


@attrs.frozen(kw_only=True)
class Real(Ordered):
    """A column of numbers."""

    type: ClassVar[str] = "real"
    _step: ClassVar[float] = 0.0
    min: float = setting(help="least value")
    max: float = setting(help="greatest value")
    mean: float | None = setting(None, help="mean")
    std: float | None = setting(None, help="standard deviation", least=0)
    quantiles: tuple[float, ...] | None = setting(None, help="evenly spaced, from the 0th percentile to the 100th")
    special: tuple[float, ...] = setting((), help="codes that stand apart from the range, such as 999")
    special_shares: tuple[float, ...] | None = setting(None, help="share of rows with each special value", least=0)
    format: str | None = setting(None, help='if the original gets it as text, a picture such as "$#,##0.00" or "0.0%"')

    @cached_property
    def _number_format(self) -> NumberFormat | None:
        return NumberFormat.of(self.format)

    @cached_property
    def line(self) -> Line:
        each = min(_SPECIAL_SHARE, (1 - self.missing) / 2 / max(len(self.special), 1))
        shares = self.special_shares or (each,) * len(self.special)
        return Line(self.min, self.max, self._step, self.mean, self.std, self.quantiles, self.special, shares)

    def _faults(self) -> Iterator[str]:
        yield from super()._faults()
        slack = (self.max - self.min) / 100 + abs(self.max) * 1e-6  # a rounded summary is clamped, a wrong one refused
        if self.mean is not None and self.min <= self.max and not self.min - slack <= self.mean <= self.max + slack:
            yield f"mean: {self.mean:g} is outside the range {self.min:g} to {self.max:g}"
        if len(self.line.special_shares) != len(self.special):
            yield f"special_shares: {len(self.line.special_shares)} shares for {len(self.special)} special values"
        elif sum(self.line.special_shares) + self.missing > 1.001:
            yield "special_shares: together with missing, they come to more than 1"
        if self.format is not None and self._number_format is None:
            yield f'format: must be a picture such as "$#,##0.00", "0.0%" or "#.##0,00 EUR"; got {self.format!r}'

    def _on_grid(self, values: Array) -> Array:
        if self._number_format:
            values = np.round(values, self._number_format.decimals) + 0.0
        return super()._on_grid(values)

    def _for_original(self, values: Array) -> Any:
        if self._number_format is None:
            return super()._for_original(values)
        texts = [np.nan if math.isnan(value) else self._number_format.write(value) for value in values.tolist()]
        # The empty text fixes the dtype of a batch in which every value is missing.
        cells = dtypes.cast(pd.Series(["", *texts]), self.pandas_dtype or "str")
        return cells.iloc[1:].reset_index(drop=True)

    def _decode(self, values: Array) -> Any:
        return np.array(values)

    def _decode_as(self, values: Array, dtype: str) -> "pd.Series[Any]":
        """Numbers that the dtype cannot hold, as after a range is widened by hand, come in the usual dtype instead."""
        kind = dtypes.cast(pd.Series([0.0]), dtype).dtype.kind
        # With the extremes among them, the dtype does not depend on which values the batch happens to hold.
        numbers = np.concatenate([values, self._extremes()])
        if kind in "iu" and max(-self.min, self.max) > _MOST_EXACT:
            # These are 64-bit integers, described as real. As floats, the largest round up past the dtype's limit.
            numbers = np.where(np.isin(numbers, (2.0**63, 2.0**64)), np.nextafter(numbers, 0), np.rint(numbers))
        try:
            typed = dtypes.cast(self._python_cells(numbers) if kind == "O" else pd.Series(numbers), dtype)
        except dtypes.CAST_ERRORS:
            return pd.Series(self._decode(values))
        held = _as_floats(typed)
        if np.isinf(held).any() or (kind in "biu" and not np.array_equal(held, numbers, equal_nan=True)):
            return pd.Series(self._decode(values))
        return typed.iloc[: len(values)]

    def _extremes(self) -> list[float]:
        """The values that are hardest for a dtype to hold."""
        fraction = [] if self._step else [0.5]
        missing = [np.nan] if self.missing else []
        return [self.min, self.max, *self.special, *fraction, *missing]

    def _python_cells(self, numbers: Array) -> "pd.Series[Any]":
        return pd.Series(numbers)

    def _encode(self, cells: "pd.Series[Any]") -> Array:
        kind = cells.dtype.kind
        if self._number_format and kind not in "biuf":
            values = _as_floats(cells.astype(object).map(self._number_format.plain))
        else:
            values = _as_floats(cells)
        # Among numbers NaN is a missing value. Elsewhere it may also mark a cell that is no number.
        wrong = np.isinf(values) if kind in "biuf" else ~np.isfinite(values) & cells.notna().to_numpy()
        if wrong.any() or kind in "mM":
            row = int(wrong.argmax())
            cell = cells.tolist()[row]
            raise InputError(f'column "{self.name}" takes finite numbers, and row {row + 1} has {cell!r}')
        return values


@attrs.frozen(kw_only=True)
class Integer(Real):
    """A column of whole numbers."""

    type: ClassVar[str] = "integer"
    _step: ClassVar[float] = 1.0
    min: int = setting(help="least value", least=-_MOST_EXACT)
    max: int = setting(help="greatest value", most=_MOST_EXACT)
    special: tuple[int, ...] = setting((), help="codes that stand apart from the range, such as 999")
    dtype: Literal["int", "float"] = setting("int", help="the type in which the original gets it")

    def _decode(self, values: Array) -> Any:
        return values.astype(float if self.missing or self.dtype == "float" else np.int64)

    def _python_cells(self, numbers: Array) -> "pd.Series[Any]":
        if self.dtype == "float":
            return pd.Series(numbers)
        return pd.Series([int(number) if number.is_integer() else number for number in numbers.tolist()], dtype=object)


def _as_floats(cells: "pd.Series[Any]") -> Array:
    """The cells as float64, with NaN for any that is missing or is no number."""
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
        return np.asarray(cells.to_numpy(), dtype=float)
    if cells.dtype.kind not in "biuf":
        cells = pd.to_numeric(cells.astype(object), errors="coerce")
    return cells.to_numpy(dtype=float, na_value=np.nan)
