"""Make sure, before any query, that the engine calculates the answer as the workbook's own program did."""

import datetime
import functools
import math
import re
import warnings
from collections.abc import Collection, Iterator
from typing import Any

import formualizer
from openpyxl.formula import Tokenizer
from openpyxl.utils.datetime import to_excel

from copista import CopistaWarning, OracleError
from copista_plugins.oracles.excel.book import Book, Place

_CHANGING = ("NOW", "TODAY", "RAND", "RANDARRAY", "RANDBETWEEN")
_INDIRECT = ("INDIRECT", "OFFSET")
_OUTSIDE_LINK = re.compile(r"\[(\d+|[^\]]*\.xl\w*)\][^!\[\]]*!", re.IGNORECASE)


def cells_behind(book: Book, outputs: Collection[Place], inputs: Collection[Place]) -> list[Place]:
    """The cells that the outputs may depend on. A formula among them that cannot be calculated is refused."""
    reached, waiting, seen = dict.fromkeys(outputs), list(outputs), set[tuple[str, str]]()
    is_whole = False
    while waiting:
        place = waiting.pop()
        for kind, text in _parts(book, "" if place in inputs else book.formula(place) or "", place.sheet):
            if (text, place.sheet) in seen:
                continue
            seen.add((text, place.sheet))
            if obstacle := _obstacle(kind, text):
                raise OracleError(f"{book.path.name} cannot be copied, because {place} {obstacle}")
            found = book.area(text, place.sheet) if kind == "range" else None if text in _INDIRECT else []
            if found is None and not is_whole:  # a table's column, or a range that a formula finds: it may be anywhere
                found, is_whole = [one for one in book.every_formula if _can_be_calculated(book, one)], True
                reached |= dict.fromkeys(inputs)
            new = [one for one in found or [] if one not in reached]
            reached |= dict.fromkeys(new)
            waiting += new
    return list(reached)


def check_stored_values(book: Book, engine: Any, places: Collection[Place]) -> None:
    """Each formula must give the value that the file has stored for it."""
    stored = {place: value for place in places if book.formula(place) and (value := book.value(place)) is not None}
    if not stored:
        warnings.warn(
            f"{book.path.name} has no stored results, so the engine's arithmetic could not be checked against them. "
            "To store them, open the workbook in Excel or LibreOffice and save it.",
            CopistaWarning,
            stacklevel=2,
        )
    for place, value in reversed(stored.items()):  # the cells that others depend on come first
        if not _is_same(computed := engine.evaluate_cell(*place), value, book.formulas.epoch):
            raise OracleError(
                f"{book.path.name} has {value!r:.80} stored in {place}, but its formula {book.formula(place)!s:.200} "
                f"gives {computed!r:.80} here. Recalculate the workbook and save it. If the two still differ, "
                "formualizer calculates this formula in another way than Excel does, so write it with other functions."
            )


def _parts(book: Book, formula: str, sheet: str, names: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """Each function and each range in a formula, and in the defined names that it uses."""
    for token in Tokenizer(formula).items:
        if token.type == "FUNC" and token.subtype == "OPEN":
            yield "function", re.sub(r"^.*:|_xl\w+\.", "", token.value[:-1]).upper()
        elif token.subtype == "RANGE" and token.value not in names and not token.value.startswith("_xlpm."):
            definition = book.definition(token.value, sheet)
            yield from (
                _parts(book, f"={definition}", sheet, (*names, token.value)) if definition else [("range", token.value)]
            )


def _obstacle(kind: str, text: str) -> str | None:
    """Why a formula with this part cannot be calculated, if that is so."""
    if kind == "range":
        is_link = _OUTSIDE_LINK.search(text)
        return f"has a link to another workbook: {text}. Paste those cells into this one." if is_link else None
    if text in _CHANGING:
        return f"calls {text}, whose value changes. Put a value in that cell, or make it an input."
    if not _engine_has(text):
        return f"calls {text}. That is a macro, or a function that formualizer lacks. No macro is run."
    return None


def _can_be_calculated(book: Book, place: Place) -> bool:
    """One that cannot, such as today's date in a title, is refused only if a formula is seen to refer to it."""
    return not any(_obstacle(*part) for part in _parts(book, book.formula(place) or "", place.sheet))


@functools.cache
def _engine_has(function: str) -> bool:
    scratch = formualizer.Workbook()
    scratch.add_sheet("scratch")
    scratch.set_formula("scratch", 1, 1, f"={function}()")
    try:
        value: Any = scratch.evaluate_cell("scratch", 1, 1)
    except formualizer.ExcelEvaluationError as error:
        return "#NAME" not in str(error)
    return not (isinstance(value, dict) and value.get("kind") == "Name")


def _is_same(computed: Any, stored: Any, epoch: datetime.datetime) -> bool:
    if isinstance(computed, dict):
        return str(stored).startswith("#")
    times = (datetime.date, datetime.time, datetime.timedelta)
    computed, stored = (to_excel(one, epoch) if isinstance(one, times) else one for one in (computed, stored))
    if isinstance(stored, str) or isinstance(computed, str):
        return bool((computed or "") == stored)
    return math.isclose(computed or 0, stored, rel_tol=1e-9, abs_tol=1e-9)
