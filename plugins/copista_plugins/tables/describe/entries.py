"""What the cells of a data dictionary mean: numbers, shares, lists of levels, dates."""

import datetime
import re
from typing import Any

import pandas as pd

from copista import InputError
from copista_plugins.tables.dates import SERIAL_NUMBER, AmbiguousDatesError, read_dates
from copista_plugins.tables.numbers import NumberReader, without_currency

# What "yes" under "missing" stands for: enough rows for the copy to learn what the original does with them.
SOME_MISSING = 0.05
DATE_FIELDS = {"YYYY": "%Y", "YY": "%y", "MMMM": "%B", "MMM": "%b", "MON": "%b", "MM": "%m", "DD": "%d"}
TIME_FIELDS = {"HH:MM:SS": "%H:%M:%S", "HH:MM": "%H:%M"}


def number(text: str, numbers: NumberReader, *, whole: bool = False) -> float:
    """One number, written as the rest of the dictionary writes them."""
    try:
        read = numbers.read(without_currency(pd.Series([text], dtype="str")), whole=whole)
    except InputError:
        raise InputError(
            f'the mark in "{text}" could set off decimals or thousands. Leave out thousands marks, and add a 0 to the '
            "end of a fraction."
        ) from None
    if read.isna().any():
        raise InputError(f'"{text}" is not a number')
    value: float = read.tolist()[0]
    return value


def fraction(text: str, numbers: NumberReader) -> float:
    """A number or a percentage."""
    return number(text[:-1].strip(), numbers) / 100 if text.endswith("%") else number(text, numbers)


def missing_share(text: str, numbers: NumberReader) -> float:
    """The share of missing values, from a fraction, a percentage, or yes or no."""
    words = dict.fromkeys(("yes", "y", "true"), SOME_MISSING) | dict.fromkeys(("no", "n", "false", "none"), 0.0)
    try:
        value = words[text.lower()] if text.lower() in words else fraction(text, numbers)
    except InputError:
        value = -1
    # A bare 1 is as likely to mean 1% or "yes" as "always".
    if not (0 <= value < 1 or (value == 1 and text.endswith("%"))):
        raise InputError(f'must be a share such as 5% or 0.05, or yes or no; got "{text}". Codes go under "special".')
    return value


def items(text: str) -> list[str]:
    """A list, split at the strongest separator that it has. Quotes protect an item."""
    text = re.sub(r"^\[(.*)\]$|^\{(.*)\}$", r"\1\2", text) if text.count("[") + text.count("{") == 1 else text
    bare = re.sub(r'"[^"]*"', "", text)
    mark = re.escape(next((mark for mark in "\n|;" if mark in bare), ","))
    return [item.strip() for item in re.findall(rf'\s*"[^"]*"\s*(?={mark}|$)|[^{mark}]+', text) if item.strip()]


def number_items(text: str) -> list[str]:
    """The text of each number in a list."""
    if re.fullmatch(r"[-+]?\d+,\d+", text):
        raise InputError(f'"{text}" could be one number or two. Put | between numbers, or after a single one.')
    # A code may come with its meaning: "999 = never".
    return [item.partition("=")[0].strip() for item in items(text)]


def levels(text: str) -> list[Any]:
    """Levels are numbers or booleans when all of them are written plainly as such, and text otherwise."""
    written = items(text)
    # In a code list, "1 = male | 2 = female", the codes are what a table holds.
    codes = [re.fullmatch(r"(-?\w+)\s*(?:=|:\s)\s*\S.*", item) for item in written]
    if all(codes) and len(keys := [code[1] for code in codes if code]) == len(set(keys)) > 1:
        written = keys
    if all(re.fullmatch(r"-?(0|[1-9][0-9]*)", item) for item in written):
        return [int(item) for item in written]
    if all(re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", item) for item in written):
        return [float(item) for item in written]
    if all(item.lower() in ("true", "false") for item in written):
        return [item.lower() == "true" for item in written]
    return [item[1:-1] if re.fullmatch(r"([\"']).*\1", item) else item for item in written]


def date_format(text: str) -> str:
    """A strftime pattern, from one or from a picture such as DD/MM/YYYY."""
    if "%" in text or text.lower() in ("date", "datetime"):
        return text if "%" in text else text.lower()
    fields = TIME_FIELDS | DATE_FIELDS
    pattern = re.sub("|".join(fields), lambda found: fields[found[0]], text.upper())
    if "%" not in pattern or re.search(r"(?<!%)[A-SU-Y]", pattern):
        raise InputError(f'must be a pattern such as DD/MM/YYYY or %d/%m/%Y; got "{text}"')
    return pattern


def date_range(ends: dict[str, str], pattern: str | None) -> dict[str, datetime.date]:
    """The two ends are read together, because one may show whether the other has its day first."""
    try:
        dates = read_dates(pd.Series(ends, dtype="str"), pattern)
    except AmbiguousDatesError:
        raise InputError("could have the day or the month first. Write dates year first, as in 2024-01-31.") from None
    wrong = dates.times.isna() | (dates.offsets != "")
    if wrong.any() and re.fullmatch(SERIAL_NUMBER, serial := ends[str(wrong.idxmax())]):
        raise InputError(
            f'"{serial}" is not a date but looks like a spreadsheet\'s serial number. Format it as a date.'
        )
    if wrong.any():
        raise InputError(f'"{ends[str(wrong.idxmax())]}" is not a date such as 2024-01-31 or 2024-01-31 09:30')
    times = dates.times
    if "%y" in dates.pattern and len(times) == 2 and times["min"] > times["max"]:
        times["min"] -= pd.DateOffset(years=100)
    return {str(end): time.to_pydatetime() if ":" in dates.pattern else time.date() for end, time in times.items()}
