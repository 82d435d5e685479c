"""Summarise a column of dates, and record the form in which the original is used to getting them."""

import datetime
import warnings
from typing import Any

import pandas as pd

from copista import CopistaWarning, InputError
from copista_plugins.tables.dates import AmbiguousDatesError, is_date, read_dates
from copista_plugins.tables.describe.numbers import quantiles

# An original most likely takes a few repeated dates, such as the months of a quarter, as levels.
MOST_DATE_LEVELS = 12


def describe_dates(values: "pd.Series[Any]") -> dict[str, Any]:
    """The description of a column of dates or times, none of them missing."""
    try:
        times = pd.to_datetime(values)
    except ValueError:
        raise InputError("holds dates in more than one time zone. Convert them to one.") from None
    spec = _spread(times.dt.tz_localize(None))
    if values.dtype.kind != "M" and not any(isinstance(value, datetime.datetime) for value in values):
        spec["format"] = "date"
    elif times.dt.unit != "us":
        spec["format"] = f"datetime64[{times.dt.unit}]"
    if times.dt.tz is not None:
        spec["timezone"] = _zone_name(times.dt.tz)
    return spec


def _zone_name(zone: datetime.tzinfo) -> str:
    """A name from which pandas builds the zone again. The fixed offsets of dateutil and pytz do not print one."""
    offset = zone.utcoffset(None)
    return str(datetime.timezone(offset) if offset is not None and "(" in str(zone) else zone)


def describe_text_dates(values: "pd.Series[str]") -> dict[str, Any] | None:
    """The description of a column of text as dates, or None if the text is better taken for levels."""
    distinct = values.nunique()
    if distinct == 1 or (distinct <= MOST_DATE_LEVELS and distinct * 3 <= len(values)):
        return None
    text = values.astype("str").str.strip()
    if not any(map(is_date, text.head(3))):
        return None
    try:
        dates = read_dates(text)
    except AmbiguousDatesError:
        remedy = 'To make it a date, give it type = "date", min, max and a format such as "%d/%m/%Y" in the space.'
        _note(values, f"could have the day or the month first, so it was kept as text. {remedy}")
        return None
    offsets = dates.offsets.unique().tolist()
    odd = dates.times.isna() | ((dates.offsets == "") & any(offsets))
    if odd.any():
        if odd.mean() < 0.5:
            _note(values, f'is mostly dates, but was kept as text because it holds "{text[odd].iloc[0][:60]}".')
        return None

    spec = _spread(dates.times) | {"format": dates.pattern}
    times = dates.times
    if any(offsets):
        offset = offsets[0] if len(offsets) == 1 else "+00:00"
        zone = str(pd.Timestamp("2000-01-01 00:00" + offset).tz)
        times = dates.instants().dt.tz_convert(zone).dt.tz_localize(None)
        spec = _spread(times) | {"format": dates.pattern + offset, "timezone": zone}
    if "%y" in dates.pattern:
        years = f"{times.min().year} to {times.max().year}"
        _note(values, f"has two-digit years, which were read as {years}. If they are others, write them in full.")
    sample = values.head(1_000)
    written = times.head(1_000).dt.strftime(spec["format"])
    if len(changed := sample.index[written != sample]):
        _note(
            values, f'has dates such as "{sample[changed[0]]}", which the original will get as "{written[changed[0]]}".'
        )
    return spec


def _spread(times: "pd.Series[pd.Timestamp]") -> dict[str, Any]:
    whole_days = (times == times.dt.normalize()).all()
    ordered = times.sort_values().to_numpy().astype("datetime64[D]" if whole_days else "datetime64[s]")
    spec = {"type": "date", "min": ordered[0].item(), "max": ordered[-1].item()}
    if (marks := quantiles(ordered)) is not None:
        spec["quantiles"] = marks.tolist()
    return spec


def _note(values: "pd.Series[Any]", text: str) -> None:
    warnings.warn(f'column "{values.name}" {text}', CopistaWarning, stacklevel=2)
