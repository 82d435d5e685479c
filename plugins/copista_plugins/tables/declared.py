"""Read the columns of a table by the types that a space declares for them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import pandas as pd

from copista import InputError
from copista_plugins.tables.amounts import read_amounts
from copista_plugins.tables.dates import read_dates, refuse_serial_numbers
from copista_plugins.tables.grid import ERROR_CELL, MISSING_WORDS, Grid, filled, first_of, fold
from copista_plugins.tables.identifiers import PLACEHOLDER
from copista_plugins.tables.numbers import PLAIN, NumberReader, without_blanks, without_currency

Spec = Mapping[str, Any]
TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}


def declared_names(written: list[str], declared: list[str]) -> dict[str, str]:
    """The declared name of each column that is written another way, where only one column can be meant."""
    absent = set(declared) - set(written)
    unknown = set(written) - set(declared)
    # write_csv puts an apostrophe before a name that looks like a formula.
    escaped = {f"'{name}": name for name in absent if f"'{name}" in unknown}
    absent -= set(escaped.values())
    unknown -= set(escaped)

    counts = Counter(map(fold, [*unknown, *absent]))
    by_key = {fold(name): name for name in absent}
    retyped = {name: by_key[fold(name)] for name in unknown if fold(name) in by_key and counts[fold(name)] == 2}
    return escaped | retyped


def read_declared(grid: Grid, specs: Mapping[str, Spec]) -> pd.DataFrame:
    """The cells in their declared types. A column that the space does not know stays text."""
    numbers = NumberReader(grid)
    columns, faults = {}, []
    for name, cells in grid.cells.items():
        spec = specs.get(str(name))
        try:
            columns[name] = _read_column(cells, spec, numbers) if spec else cells.mask(cells == "")
        except InputError as error:
            faults.append(f'{grid.source}, column "{name}": {error}')
    if faults:
        raise InputError.of(faults)
    return pd.DataFrame(columns, grid.cells.index)


def _read_column(cells: "pd.Series[str]", spec: Spec, numbers: NumberReader) -> "pd.Series[Any]":
    """Each distinct cell is read only once, since most columns of a large table have few."""
    reader = READERS[spec["type"]]
    codes, distinct = pd.factorize(cells)
    try:
        return reader(pd.Series(distinct), spec, numbers).take(codes).set_axis(cells.index)
    except InputError:
        return reader(cells, spec, numbers)  # it raises again, and now with the right rows


def _complete(read: "pd.Series[Any]", values: "pd.Series[str]", expected: str) -> "pd.Series[Any]":
    if read.isna().any():
        raise InputError(f"{first_of(values[read.isna()])}, which is not {expected}. Leave a missing value empty.")
    return read


def _numbers(cells: "pd.Series[str]", spec: Spec, numbers: NumberReader) -> "pd.Series[Any]":
    values = without_blanks(filled(cells))
    if "format" in spec:
        read = _formatted(values, spec, numbers)
    else:
        read = numbers.read(without_currency(values), whole=spec["type"] == "integer")
    _complete(read, values, "a number like the others")
    return _complete(read.mask(read.abs() == math.inf), values, "a finite number").reindex(cells.index)


def _formatted(values: "pd.Series[str]", spec: Spec, numbers: NumberReader) -> "pd.Series[Any]":
    """Amounts as the column's `format` writes them, or else as any other numbers are written."""
    sign = re.sub(r"[-#0.,'\s]", "", spec["format"])
    has_sign = values.str.contains(sign, regex=False)
    if has_sign.all() and (amounts := read_amounts(values, spec["format"])) is not None:
        return amounts
    read = numbers.read(values.str.replace(sign, "", regex=False).str.strip(), whole=spec["type"] == "integer")
    if sign == "%" and not has_sign.any() and 0 < read.abs().max() < 1 <= spec["max"]:
        raise InputError(f"{first_of(values)}, which could be a percentage or a share of 1. Write it as text, with %.")
    return read


def _booleans(cells: "pd.Series[str]", _spec: Spec, _numbers: NumberReader) -> "pd.Series[Any]":
    values = filled(cells)
    return _complete(values.str.lower().map(TRUTH), values, "true or false").reindex(cells.index)


def _dates(cells: "pd.Series[str]", spec: Spec, _numbers: NumberReader) -> "pd.Series[Any]":
    values = filled(cells)
    pattern = spec["format"] if "%" in spec.get("format", "") else None
    # As in a frame, two-digit years lie in the hundred years around the column's range.
    dates = read_dates(values, pattern, first_year=(spec["min"].year + spec["max"].year) // 2 - 49)
    refuse_serial_numbers(values[dates.times.isna()])
    times = _complete(dates.times, values, "a date like the others, or like 2024-01-31")
    zoned = dates.offsets != ""
    if zoned.any():
        if not zoned.all():
            raise InputError(f"{first_of(values[~zoned])}, with no UTC offset, while other rows have one.")
        if not spec.get("timezone"):
            raise InputError(f"{first_of(values)}, but the space gives this column no time zone. Remove the offsets.")
        times = dates.instants().dt.tz_convert(spec["timezone"])
    return times.reindex(cells.index)


def _levels(cells: "pd.Series[str]", spec: Spec, _numbers: NumberReader) -> "pd.Series[Any]":
    """A cell is the level that it spells exactly, or else the only level that it could be."""
    levels = spec.get("levels", [spec["value"]] if "value" in spec else [])
    if levels in ([], [PLACEHOLDER]):  # an identifier: there is no level to look for, and every cell may differ
        return cells.mask(cells.str.strip().isin(MISSING_WORDS))
    texts = [level for level in levels if isinstance(level, str)]
    exact = {f"'{text}": text for text in texts}  # as write_csv writes a level that looks like a formula
    exact |= {str(level): level for level in levels}
    exact |= {text: text for text in texts}
    keys = [_key(str(level)) for level in levels]
    counts = Counter(keys)
    loose = {key: level for key, level in zip(keys, levels, strict=True) if counts[key] == 1}
    if truths := [level for level in levels if isinstance(level, bool)]:
        loose = {_key(word): truth for word, truth in TRUTH.items() if truth in truths} | loose

    def level_of(cell: str) -> object:
        if cell in exact:
            return exact[cell]
        # "None" may be the level "none" retyped, but not in a column that is known to have missing values.
        if cell.strip() in MISSING_WORDS and (spec.get("missing") or _key(cell) not in loose):
            return exact.get(cell.strip(), float("nan"))
        if re.fullmatch(ERROR_CELL, cell):
            return loose.get(_key(cell), float("nan"))
        # A constant number may stand for a column of identifiers, which the original takes as numbers.
        is_number = spec["type"] == "constant" and not texts and re.fullmatch(PLAIN, cell.strip())
        return loose.get(_key(cell), _key(cell) if is_number else cell)

    read = pd.Series([level_of(cell) for cell in cells.tolist()], cells.index, dtype=object)
    # Left as objects where a missing value would turn the levels 1 and 2 into 1.0 and 2.0.
    return read if read.isna().any() and not all(isinstance(level, str) for level in levels) else read.infer_objects()


def _key(text: str) -> Hashable:
    """What is left of a level when its spelling is set aside. A spreadsheet turns "01" into 1, for example."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removeprefix("'")
    text = text.removesuffix(" 00:00:00")  # a level that is a date may be written with or without midnight
    if re.fullmatch(r"[-+]?[0-9]{1,100}", text):
        return int(text)
    # "1,500" is left out: it could be either of two numbers.
    number = re.sub(r"^([-+]?[0-9]+),([0-9]{1,2}|[0-9]{4,})$", r"\1.\2", text)
    return float(number) if re.fullmatch(PLAIN, number) else text


READERS: dict[str, Callable[["pd.Series[str]", Spec, NumberReader], "pd.Series[Any]"]] = {
    "real": _numbers,
    "integer": _numbers,
    "boolean": _booleans,
    "date": _dates,
    "categorical": _levels,
    "constant": _levels,
}
