"""Find a workbook's input cells, and draft a column for each from its validation rule."""

import datetime
from typing import Any

from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.datetime import from_excel

from copista_plugins.oracles.excel.book import Book, Place

_TYPES = {"whole": "integer", "decimal": "real", "date": "date"}


def validated_cells(book: Book) -> dict[str, Place]:
    """The single cells that have a validation rule. Each is named by its defined name, or the text on its left."""
    names = {}
    for scope in (book.formulas, *book.formulas.worksheets):
        for name, definition in scope.defined_names.items():
            if len(places := {book.first_of_merged(one) for one in (book.area(definition.attr_text) or [])[:50]}) == 1:
                names[places.pop()] = name
    cells: dict[str, Place] = {}
    for place in sorted(_rules(book)):
        left = (book.value(place._replace(column=column)) for column in range(place.column - 1, 0, -1))
        label = next((text.strip().rstrip(":") for text in left if isinstance(text, str) and text.strip()), "")
        if not book.formula(place) and (name := names.get(place, label)):
            cells[str(place) if name in cells else name] = place
    return cells


def draft_column(book: Book, place: Place) -> dict[str, Any]:
    """A number whose rule has no limits, or that has no rule, gets no range."""
    rule, value = _rules(book).get(place), book.value(place)
    if rule is not None and rule.type == "list":
        levels = list(dict.fromkeys(one for one in _values(book, rule.formula1, place) if one not in (None, "")))
        if levels and all(isinstance(level, bool) for level in levels):
            return {"type": "boolean"}
        return {"type": "categorical", "levels": levels} if levels else {"type": "categorical"}
    if rule is None or rule.type not in _TYPES:
        kind = "date" if isinstance(value, datetime.date) or is_date_format(book.cell(place).number_format) else "real"
        return {"type": {bool: "boolean", str: "categorical"}.get(type(value), kind)}
    operator = rule.operator or "between"
    keys = {"between": ("min", "max"), "greate": ("min",), "lessTh": ("max",)}.get(
        operator if operator == "between" else operator[:6], ()
    )
    column: dict[str, Any] = {"type": _TYPES[rule.type]}
    for key, formula in zip(keys, (rule.formula1, rule.formula2), strict=False):
        limit = next(iter(_values(book, formula, place)), None)
        if isinstance(limit, int | float):
            limit += {"greaterThan": 1, "lessThan": -1}.get(operator, 0) * (rule.type != "decimal")
            limit = from_excel(limit, book.formulas.epoch) if rule.type == "date" else limit
        if isinstance(limit, int | float | datetime.datetime):
            column[key] = limit.date() if isinstance(limit, datetime.datetime) else limit
    return column


def _rules(book: Book) -> dict[Place, Any]:
    """A rule for a long range belongs to a table of rows, and not to a form."""
    rules: dict[Place, Any] = {}
    for sheet in book.formulas.worksheets:
        for rule in sheet.data_validations.dataValidation:
            for cells in rule.sqref.ranges:
                if cells.size["rows"] * cells.size["columns"] <= 8:
                    rules |= {book.first_of_merged(Place(sheet.title, *at)): rule for at in cells.cells}
    return rules


def _values(book: Book, formula: str | None, place: Place) -> list[Any]:
    """Those of a rule's list or limit, which is typed out or refers to cells."""
    text = (formula or "").removeprefix("=")
    if (cells := book.area(book.definition(text, place.sheet) or text, place.sheet)) is not None:
        return [book.value(one) for one in cells]
    if "(" in text and not text.startswith('"'):
        return []
    items = [item.strip() for item in text.removeprefix('"').removesuffix('"').replace('""', '"').split(",")]
    return items if book.cell(place).number_format == "@" else [_as_typed(item) for item in items]


def _as_typed(text: str) -> Any:
    """What Excel makes of text that is typed into a cell."""
    if text.upper() in ("TRUE", "FALSE"):
        return text.upper() == "TRUE"
    try:
        number = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return text
    return int(number) if number.is_integer() else number
