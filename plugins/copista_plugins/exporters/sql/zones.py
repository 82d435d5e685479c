"""A time zone's offsets from UTC as an expression, for SQLite, which knows no time zones."""

import numpy as np
import pandas as pd

from copista.plugin import Array, Ordered
from copista_plugins.exporters.values import Input

_DAY = 86_400
_YEAR = 365 * _DAY
_EARLIEST, _LATEST = -90 * _YEAR, 230 * _YEAR  # about 1880 and 2200


def offset(source: Input) -> str:
    """The seconds to add to the value `utc` for the column's wall clock.

    It follows the changes of the clocks from a year before the column's range to twenty years after it.
    """
    assert isinstance(source.column, Ordered)
    line, zone = source.column.line, str(source.zone)
    first, last = np.clip([line.low - _YEAR, line.high + 20 * _YEAR], _EARLIEST, _LATEST).astype(np.int64)
    days = np.arange(first, last + _DAY, _DAY)
    offsets = _offsets(days, zone)

    changes = np.flatnonzero(np.diff(offsets))
    before, after = days[changes], days[changes + 1]
    while np.any(after - before > 1):
        middle = (before + after) // 2
        unchanged = _offsets(middle, zone) == offsets[changes]
        before = np.where(unchanged, middle, before)
        after = np.where(unchanged, after, middle)

    whens = "".join(f" WHEN utc < {end} THEN {seconds}" for end, seconds in zip(after, offsets[changes], strict=True))
    return f"CASE{whens} ELSE {offsets[-1]} END" if whens else f"({offsets[-1]})"


def _offsets(utc: Array, zone: str) -> Array:
    moments = pd.DatetimeIndex(utc.astype("datetime64[s]"), tz="UTC")
    wall_clock = moments.tz_convert(zone).tz_localize(None)
    return np.asarray(wall_clock.to_numpy("datetime64[s]").astype(np.int64) - utc)
