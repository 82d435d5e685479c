"""Dates written as text: which pattern a column follows, and what its cells mean."""

import datetime
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from copista import InputError
from copista_plugins.tables.grid import first_of, words_of

DAYS = (
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%d/%m/%y",
    "%m/%d/%y", "%d.%m.%y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%d%b%Y", "%b %d, %Y", "%B %d, %Y",
    "%b %d %Y", "%B %d %Y", "%d %b %y", "%d%b%y",
)  # fmt: skip
TIMES = ("", " %H:%M:%S", "T%H:%M:%S", " %H:%M", "T%H:%M", " %H:%M:%S.%f", "T%H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
MONTHS = ("%Y-%m", "%m/%Y", "%b-%Y", "%b %Y", "%B %Y")
PATTERNS = (*(day + time for time in TIMES for day in DAYS), *MONTHS)
OFFSET = r"(?<=:\d\d)(?:\.\d+)?( ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?))$"
SERIAL_NUMBER = r"[0-9]{5}([.,][0-9]+)?"
SERIAL_ZERO = pd.Timestamp("1899-12-30")
LEAST_SERIAL_NUMBERS = 5
BIRTH_WORDS = frozenset({"dob", "born", "birth", "birthday", "birthdate"})
FUTURE_WORDS = frozenset({"due", "end", "expiry", "expires", "expiration", "maturity", "renewal", "until"})
DATE_WORDS = BIRTH_WORDS | {"date", "datetime", "dt", "day", "opened", "closed", "created", "issued", "expiry", "since"}
MOST_SPELLINGS = 4


class AmbiguousDatesError(InputError):
    """Nothing in a column tells its days from its months."""


@dataclass(frozen=True)
class Dates:
    """The wall-clock times in a column (NaT where a cell is no date), with their commonest pattern and offsets."""

    times: "pd.Series[pd.Timestamp]"
    pattern: str
    offsets: "pd.Series[str]"

    def instants(self) -> "pd.Series[pd.Timestamp]":
        """The times in UTC. Every cell must have an offset."""
        shifts = {text: pd.Timestamp("2000-01-01T00:00" + _zone(text)).utcoffset() for text in self.offsets.unique()}
        return (self.times - pd.to_timedelta(self.offsets.map(shifts))).dt.tz_localize("UTC")


def refuse_serial_numbers(cells: "pd.Series[str]") -> None:
    """Raise `InputError` if cells that should be dates are a spreadsheet's counts of days."""
    if len(cells) and cells.str.fullmatch(SERIAL_NUMBER).all():
        raise InputError(
            f"{first_of(cells)}, which is not a date but looks like a spreadsheet's serial number for one. "
            "Format those cells as dates, and save the file again."
        )


def may_be_serial_numbers(name: str, numbers: "pd.Series[float]") -> bool:
    """Whether numbers may be a spreadsheet's counts of days: all are recent days, or the name suggests a date."""
    is_named = not DATE_WORDS.isdisjoint(words_of(name))
    first, last = (pd.Timestamp(year, 1, 1) for year in ((1920, 2100) if is_named else (1990, 2040)))
    is_in_range = numbers.between((first - SERIAL_ZERO).days, (last - SERIAL_ZERO).days).all()
    return bool(is_in_range and (is_named or numbers.nunique() >= LEAST_SERIAL_NUMBERS))


def likely_first_year(name: str, years: "pd.Series[int]") -> int:
    """The first of the hundred years in which a column's two-digit years most likely lie."""
    words, this_year = words_of(name), datetime.date.today().year
    if not BIRTH_WORDS.isdisjoint(words):
        return this_year - 99
    # The column starts after the longest run of years that it lacks.
    seen = np.unique(years % 100)
    start = int(seen[np.diff(seen, prepend=seen[-1] - 100).argmax()])
    to_middle = int(((years - start) % 100).median())
    # Its middle is taken to be at most ten years from now, or fifty if its name speaks of the future.
    latest_start = this_year + (10 if FUTURE_WORDS.isdisjoint(words) else 50) - to_middle
    return latest_start - (latest_start - start) % 100


def is_date(text: str) -> bool:
    """Whether the text is a date in one of the known patterns."""
    return bool(_patterns_of(_split_offsets(pd.Series([text], dtype="str"))[0].iloc[0]))


def read_dates(cells: "pd.Series[str]", known: str | None = None, first_year: int | None = None) -> Dates:
    """Read cells that all hold a value.

    `known` is the pattern that the column is declared to have. Two-digit years are put in the hundred years from
    `first_year`, or else in the most likely hundred.
    """
    text, offsets = _split_offsets(cells)
    times = pd.Series(pd.NaT, cells.index, dtype="datetime64[us]")
    known = re.sub(r" ?(%z|Z|UTC|[-+]\d\d:?\d\d)$", "", known) if known else None
    used: list[str] = []
    # A column may mix a few spellings: spreadsheets drop a time of midnight, and pandas a fraction of zero.
    while len(left := text[times.isna()]) and len(used) < MOST_SPELLINGS:
        patterns = [pattern for pattern in _patterns_of(left.iloc[0], known) if _agrees(pattern, used)]
        if not patterns:
            break
        pattern, read = _best_reading(left, patterns, known)
        if read.isna().all():
            break
        if "%y" in pattern:
            read = _from_year(read, first_year or likely_first_year(str(cells.name), read.dropna().dt.year))
        used.append(pattern)
        times = times.fillna(read)
    # The longest pattern loses nothing of any cell.
    return Dates(times, max(used, key=len, default=""), offsets)


def _from_year(times: "pd.Series[pd.Timestamp]", first_year: int) -> "pd.Series[pd.Timestamp]":
    """The times, moved by whole centuries into the hundred years that start with `first_year`."""
    centuries = (times.dt.year - first_year) // 100
    for count in centuries.dropna().unique():
        times = times.mask(centuries == count, times - pd.DateOffset(years=100 * int(count)))
    return times


def _split_offsets(cells: "pd.Series[str]") -> tuple["pd.Series[str]", "pd.Series[str]"]:
    """The cells without their UTC offsets, and the offsets, which are empty where a cell has none."""
    offsets = pd.Series("", cells.index, dtype="str")
    # A quick search first, since most columns have no offset and extracting is slow.
    likely = cells.str.contains(r":\d\d(?:\.\d+)? ?[-+ZU]")
    offsets[likely] = cells[likely].str.extract(OFFSET, expand=False).fillna("")
    text = cells.copy()
    for offset in set(offsets.unique()) - {""}:
        text[offsets == offset] = cells[offsets == offset].str.removesuffix(offset)
    # Microseconds are the finest that a pattern can say.
    return text.str.replace(r"(:\d\d\.\d{6})\d+$", r"\1", regex=True), offsets


def _zone(offset: str) -> str:
    return offset.strip().replace("UTC", "Z")


def _patterns_of(text: str, known: str | None = None) -> list[str]:
    # Compiling every pattern for each column of plain words would cost more than the rest of reading it.
    plausible = re.search(r"\d\d", text) and len(text) < 40 and len(re.findall(r"\d+|[A-Za-z]{3,}", text)) > 1
    patterns = [known] if known else []
    if plausible:
        patterns += [pattern for pattern in PATTERNS if pattern.count(":") == text.count(":")]
    fitting = []
    for pattern in patterns:
        try:
            year = datetime.datetime.strptime(text, pattern).year
        except (ValueError, re.error):
            continue
        if year > 1000:
            fitting.append(pattern)
    return fitting


def _agrees(pattern: str, used: list[str]) -> bool:
    """One column never has both day-first and month-first dates."""
    return all({pattern[:2], other[:2]} != {"%d", "%m"} for other in used)


def _best_reading(
    text: "pd.Series[str]", patterns: list[str], known: str | None
) -> tuple[str, "pd.Series[pd.Timestamp]"]:
    readings = {pattern: pd.to_datetime(text, format=pattern, errors="coerce").dt.as_unit("us") for pattern in patterns}
    best = max(readings, key=lambda pattern: readings[pattern].count())
    for other in readings.values():
        differing = (other != readings[best]) & other.notna() & readings[best].notna()
        if best != known and other.count() == readings[best].count() and differing.any():
            raise AmbiguousDatesError(
                f"{first_of(text[differing])}, which could have the day or the month first. "
                "Write dates year first, as in 2024-01-31."
            )
    return best, readings[best]
