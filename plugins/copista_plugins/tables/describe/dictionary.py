"""Read a data dictionary: a table with one row for each column that the original takes."""

import os
import re
from collections.abc import Callable, Collection
from importlib import resources
from pathlib import Path
from typing import Any

from copista import InputError, Space
from copista.features import suggestion
from copista_plugins.tables.describe import entries
from copista_plugins.tables.grid import ERROR_CELL, MISSING_WORDS, Grid, fold, listed
from copista_plugins.tables.identifiers import PLACEHOLDER
from copista_plugins.tables.numbers import NumberReader
from copista_plugins.tables.reading import check_dropped, read_grid

HEADINGS = {
    "name": "column, column name, variable, variable name, field, field name, feature, feature name, attribute",
    "type": "data type, dtype, variable type, column type, field type",
    "min": "minimum, min value, minimum value, lowest",
    "max": "maximum, max value, maximum value, highest",
    "mean": "average, avg",
    "std": "sd, std dev, standard deviation",
    "levels": "values, allowed values, possible values, valid values, categories",
    "weights": "frequencies, counts",
    "special": "special values, special codes",
    "missing": "missing share, share missing, missing rate, nullable",
    "format": "date format",
    "description": "label, meaning, definition, note, notes, comment, comments, unit, units, source, example",
}
TYPES = {
    "real": "float, float32, float64, double, decimal, number, numeric, continuous",
    "integer": "int, int32, int64, bigint, smallint, whole number, count",
    "categorical": "category, nominal, ordinal, factor, enum, text, string, str, char, character, varchar, object",
    "boolean": "bool, logical, binary, flag",
    "date": "datetime, timestamp",
    "constant": "fixed",
    "identifier": "id, key, free text",
}
NUMBER_KEYS = ("min", "max", "mean", "std", "special")
KEYS = {
    "real": NUMBER_KEYS,
    "integer": NUMBER_KEYS,
    "categorical": ("levels", "weights"),
    "boolean": ("mean",),
    "date": ("min", "max", "format"),
    "constant": ("levels",),
    "identifier": (),
}
NOT_APPLICABLE = ("", "-", "\N{EN DASH}", "\N{EM DASH}", "n/a")


def _spellings(table: dict[str, str]) -> dict[str, str]:
    return {fold(word): key for key, others in table.items() for word in (key, *others.split(", "))}


HEADING_OF, TYPE_OF = _spellings(HEADINGS), _spellings(TYPES)


def template() -> str:
    """A dictionary to fill in, as CSV."""
    return resources.files("copista_plugins.tables.describe").joinpath("template.csv").read_text(encoding="utf-8")


def read_dictionary(path: str | os.PathLike[str], *, drop: Collection[str] = ()) -> dict[str, dict[str, Any]]:
    """What `Space.from_dict` takes. Every fault in the file is reported at once, with its row."""
    grid = read_grid(Path(path), list(HEADING_OF))
    cells = grid.cells.rename(columns=_headings(grid))
    check_dropped(grid.source, cells["name"].str.strip().tolist(), drop)
    numbers = NumberReader(grid, by_cell=True)
    specs: dict[str, dict[str, Any]] = {}
    rows: dict[str, object] = {}
    faults: list[str] = []
    for row, written in cells[[key for key in HEADINGS if key in cells and key != "description"]].iterrows():
        entry = {str(key): text.strip() for key, text in written.items() if not _is_blank(str(key), text.strip())}
        if not entry or entry.get("name") in drop:
            continue
        name = entry.pop("name", "")
        found = [] if name else ["name: is empty"]
        if name and rows.setdefault(name, row) != row:
            found.append(f"name: is on row {rows[name]} too")
        try:
            specs[name] = _column(name, entry, grid, numbers)
            Space.from_dict({"it": specs[name]})
        except InputError as error:
            found += [re.sub(r"^columns\.it[.:] ?", "", fault) for fault in error.faults]
        faults += [f'{grid.source}, row {row} ("{name}"): {fault}' for fault in found]
    if faults or not specs:
        raise InputError.of(faults or [f"{grid.source} describes no column. It needs one row for each."])
    return specs


def _is_blank(key: str, text: str) -> bool:
    """Whether a cell says nothing. R writes NA in an empty cell, but that could also be a name or a level."""
    if text.lower() in NOT_APPLICABLE:
        return True
    if key == "missing":  # here NULL means that values can be missing
        return text in ("NA", "NaN")
    return key not in ("name", "levels") and (text in MISSING_WORDS or bool(re.fullmatch(ERROR_CELL, text)))


def _headings(grid: Grid) -> dict[str, str]:
    meant = {str(text): HEADING_OF.get(fold(re.sub(r"\(.*\)", "", str(text)))) for text in grid.cells}
    faults = []
    for key in HEADINGS:
        rivals = [text for text, meaning in meant.items() if meaning == key]
        if not rivals and key in ("name", "type"):
            faults.append(f'{grid.source} has no "{key}" heading. See: copista space --template')
        if len(rivals) > 1 and key != "description":
            faults.append(f'{grid.source}: the headings {listed(rivals)} all mean "{key}". Keep one.')
    if faults:
        raise InputError.of(faults)
    for text in (text for text, meaning in meant.items() if meaning is None):
        grid.note(f'the heading "{text}" means nothing here, and its cells were not read.{suggestion(text, HEADINGS)}')
    return {text: meaning for text, meaning in meant.items() if meaning}


def _type(entry: dict[str, str]) -> str:
    written = entry.pop("type", "")
    kind = TYPE_OF.get(fold(re.sub(r"\(.*\)", "", written)))
    if kind is None:
        raise InputError(f'type: must be one of {", ".join(TYPES)}; got "{written}".{suggestion(written, TYPES)}')
    if kind == "categorical" and "levels" not in entry:
        raise InputError('levels: list them, as in "clerk | cook". For names or free text, the type is "identifier".')
    # Y and N, or a few numeric codes, are what the original takes, whatever the dictionary calls their type.
    if kind in ("boolean", "integer", "real") and "levels" in entry and not {"min", "max"} & set(entry):
        levels = entries.levels(entry["levels"])
        if kind == "boolean" and all(isinstance(level, bool) for level in levels):
            del entry["levels"]
        elif kind == "boolean" or not any(isinstance(level, str) for level in levels):
            return "categorical"
    return kind


def _column(name: str, entry: dict[str, str], grid: Grid, numbers: NumberReader) -> dict[str, Any]:
    declared = TYPE_OF.get(fold(entry.get("type", "")))
    kind = _type(entry)
    readers: dict[str, Callable[[str], Any]] = {
        "min": lambda text: entries.number(text, numbers, whole=kind == "integer"),
        "max": lambda text: entries.number(text, numbers, whole=kind == "integer"),
        "mean": lambda text: (entries.fraction if kind == "boolean" else entries.number)(text, numbers),
        "std": lambda text: entries.number(text, numbers),
        "special": lambda text: [entries.number(item, numbers) for item in entries.number_items(text)],
        "weights": lambda text: [entries.fraction(item, numbers) for item in entries.number_items(text)],
        "levels": entries.levels,
        "format": entries.date_format,
        "missing": lambda text: entries.missing_share(text, numbers),
    }
    if unused := [key for key in entry if key not in (*KEYS[kind], "missing")]:
        grid.note(f'"{name}" is of type {kind}, so its {listed(unused)} went unused.')
    ends: dict[str, str] = {end: entry.pop(end) for end in ("min", "max") if end in entry} if kind == "date" else {}

    spec: dict[str, Any] = {"type": kind}
    faults = []
    for key in (key for key in entry if key not in unused):
        try:
            spec[key] = readers[key](entry[key])
        except InputError as error:
            faults.append(f"{key}: {error}")
    try:
        spec |= entries.date_range(ends, spec["format"] if "%" in spec.get("format", "") else None) if ends else {}
    except InputError as error:
        faults.append(f"min and max: {error}")
    if kind == "constant" and len(spec.get("levels", ())) > 1:
        faults.append("levels: a constant has only one")
    if faults:
        raise InputError.of(faults)

    if kind == "identifier":
        grid.note(f'"{name}" is an identifier: the original will get "{PLACEHOLDER}". Drop it if it is no input.')
        spec |= {"type": "constant", "value": PLACEHOLDER}
    elif kind == "constant" and (only := spec.pop("levels", None)):
        spec["value"] = only[0]
    elif kind == "categorical" and declared != "categorical":
        spec["dtype"] = "plain"
    return spec
