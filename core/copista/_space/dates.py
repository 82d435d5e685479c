"""The date column. A point holds its wall-clock time in seconds since 1970."""

import datetime
import re
import zoneinfo
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar

import attrs
import numpy as np
import pandas as pd

from copista._base.arrays import Array
from copista._base.errors import InputError
from copista._base.settings import setting
from copista._space import dtypes
from copista._space.numbers import Line, Ordered

DAY = 86_400.0
_EPOCH = datetime.datetime(1970, 1, 1)
_NATIVE = re.compile(r"datetime(64\[(s|ms|us|ns)\])?")


def seconds_since_1970(moment: datetime.date) -> float:
    """A wall-clock time as a point holds it. A time zone and a fraction of a second are ignored."""
    return (datetime.datetime(*moment.timetuple()[:6]) - _EPOCH).total_seconds()


@attrs.frozen(kw_only=True)
class Date(Ordered):
    """Whole days when `min` and `max` are dates, and whole seconds when either has a time."""

    type: ClassVar[str] = "date"
    min: datetime.date = setting(help="the earliest; with a time, values are whole seconds and not days")
    max: datetime.date = setting(help="the latest")
    quantiles: tuple[datetime.date, ...] | None = setting(None, help="evenly spaced, from the earliest to the latest")
    format: str = setting("datetime", help='how the original gets it: "datetime", "date", or text such as "%d/%m/%Y"')
    timezone: str | None = setting(None, help='a name such as "Europe/Madrid"')

    @cached_property
    def line(self) -> Line:
        timed = isinstance(self.min, datetime.datetime) or isinstance(self.max, datetime.datetime)
        quantiles = None if self.quantiles is None else tuple(map(seconds_since_1970, self.quantiles))
        return Line(
            seconds_since_1970(self.min), seconds_since_1970(self.max), 1.0 if timed else DAY, quantiles=quantiles
        )

    def _faults(self) -> Iterator[str]:
        yield from super()._faults()
        if not (_NATIVE.fullmatch(self.format) or self.format == "date" or "%" in self.format):
            yield f'format: must be "datetime", "date" or a pattern such as "%d/%m/%Y"; got {self.format!r}'
        try:
            pd.Timestamp(0, tz=self.timezone)
        except (zoneinfo.ZoneInfoNotFoundError, KeyError, ValueError):
            yield f'timezone: must be a name such as "Europe/Madrid" or "UTC"; got {self.timezone!r}'

    def _decode(self, values: Array) -> Any:
        moments = pd.DatetimeIndex(pd.to_datetime(values, unit="s"))
        if self.timezone:
            summer = np.ones(len(values), dtype=bool)
            moments = moments.tz_localize(self.timezone, ambiguous=summer, nonexistent="shift_forward")
        if native := _NATIVE.fullmatch(self.format):
            unit: Any = native[2] or "us"
            return moments.as_unit(unit).array
        if self.format == "date":
            return np.where(moments.isna(), np.array(None), moments.date)
        # The empty text fixes the dtype of a batch in which every date is missing.
        return pd.Series(["", *moments.strftime(self.format)]).array[1:]

    def _decode_as(self, values: Array, dtype: str) -> "pd.Series[Any]":
        # The earliest date is added so that even an empty batch tests the dtype.
        cells = pd.Series(self._decode(np.append(values, self.line.low)))
        typed = dtypes.cast(cells, dtype)
        if "%" in self.format and not isinstance(typed.iloc[-1], str):
            raise ValueError(f"the format {self.format} makes it text")
        return typed.iloc[:-1]

    def _encode(self, cells: "pd.Series[Any]") -> Array:
        if cells.dtype.kind == "M" and isinstance(cells.dtype, pd.ArrowDtype):
            cells = cells.array.__arrow_array__().to_pandas(date_as_object=False)
        moments = cells if cells.dtype.kind == "M" else self._parse(cells.astype(object))
        if moments.dt.tz is not None:
            moments = (moments.dt.tz_convert(self.timezone) if self.timezone else moments).dt.tz_localize(None)
        seconds: Array = (moments.to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")
        return seconds

    def _parse(self, cells: "pd.Series[Any]") -> "pd.Series[Any]":
        own = [self.format] if "%" in self.format else []
        for pattern in [*own, "ISO8601"]:
            moments = pd.to_datetime(cells, format=pattern, errors="coerce", utc="%z" in pattern)
            wrong = (moments.isna() & cells.notna()).to_numpy()
            if not wrong.any():
                return self._in_nearest_century(moments) if "%y" in pattern else moments
        row = int(wrong.argmax())
        raise InputError(
            f'column "{self.name}" takes dates written as {" or ".join([*own, "2024-01-31"])}, all in one way, '
            f"and row {row + 1} has {cells.iloc[row]!r}"
        )

    def _in_nearest_century(self, moments: "pd.Series[Any]") -> "pd.Series[Any]":
        """Dates that had two-digit years, moved into the hundred years around the column's range."""
        first_year = (self.min.year + self.max.year) // 2 - 49
        century = pd.DateOffset(years=100)
        moments = moments.mask(moments.dt.year >= first_year + 100, moments - century)
        return moments.mask(moments.dt.year < first_year, moments + century)
