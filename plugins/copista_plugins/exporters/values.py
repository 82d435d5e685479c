"""A copy's columns and labels, for formats in which each has one type."""

import datetime
import itertools
import math
import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import attrs
import numpy as np
import pandas as pd

from copista import InputError, Model
from copista.plugin import Column, Leveled

Kind: TypeAlias = Literal["number", "date", "text", "numbered", "boolean"]
"""What a column holds. The last three are levels."""

_EPOCH = datetime.datetime(1970, 1, 1)


def spelled(value: Any) -> str:
    """A level or a label as text: 1.0 is "1", and True is "true"."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _as_text(values: Sequence[Any], what: str) -> tuple[str, ...]:
    texts = tuple(map(spelled, values))
    if len(set(texts)) < len(texts):
        twice = max(texts, key=texts.count)
        raise InputError(f"{what} include {twice!r} both as text and not, which only a .py export can tell apart")
    return texts


@attrs.frozen(slots=False)
class Input:
    """One column, as an export takes it."""

    column: Column
    kind: Kind

    @classmethod
    def of(cls, column: Column) -> Self:
        """One of the space's own columns."""
        if not isinstance(column, Leveled):
            return cls(column, "date" if column.type == "date" else "number")
        if all(isinstance(level, bool) for level in column.values):
            return cls(column, "boolean")
        fits_double = all(not isinstance(level, str) and not abs(level) > 2**53 for level in column.values)
        return cls(column, "numbered" if fits_double else "text")

    @property
    def name(self) -> str:
        """The column's name."""
        return self.column.name

    @property
    def zone(self) -> str | None:
        """The IANA name of the time zone whose wall clock a date is read from."""
        if (name := getattr(self.column, "timezone", None)) is None:
            return None
        tzinfo = pd.Timestamp(0, tz=name).tzinfo
        if tzinfo is None or (offset := tzinfo.utcoffset(None)) is None:
            return str(name)
        hours, rest = divmod(offset, datetime.timedelta(hours=1))
        if rest:
            raise InputError(f'column "{self.name}" needs a named time zone, such as "Asia/Kolkata"; it has "{name}"')
        return f"Etc/GMT{-hours:+d}"

    @cached_property
    def levels(self) -> tuple[Any, ...]:
        """Its levels, all as text or all as floats. A number has none, nor has a constant, whose value is not read."""
        levels = self.column.values if isinstance(self.column, Leveled) and self.column.type != "constant" else ()
        if self.kind == "text":
            return _as_text(levels, f'the levels of column "{self.name}"')
        return tuple(map(float, levels))

    @property
    def is_leveled(self) -> bool:
        """Whether a program reads it as the position of its level."""
        return self.kind not in ("number", "date")

    def texts(self, cells: Sequence[Any]) -> list[str | None]:
        """Its cells as text, with None for missing."""
        return [None if cell is None else spelled(cell) for cell in cells]

    def doubles(self, cells: Sequence[Any]) -> list[float]:
        """NaN for missing, and wall-clock seconds since 1970 for a date."""
        if self.kind == "date":
            cells = [cell and (cell.replace(tzinfo=None) - _EPOCH).total_seconds() for cell in cells]
        return [math.nan if cell is None else float(cell) for cell in cells]


def inputs(model: Model) -> list[Input]:
    """The columns that a row must have."""
    return [Input.of(column) for column in model.space.columns]


def typed_labels(labels: Sequence[Any]) -> tuple[Any, ...]:
    """The labels all as booleans, all as 64-bit integers, or else all as text."""
    if all(isinstance(label, bool) for label in labels):
        return tuple(labels)
    if all(not isinstance(label, str) and abs(label) < 2**63 for label in labels):
        return tuple(map(int, labels))
    return _as_text(labels, "the labels")


def unused(name: str, taken: Collection[str]) -> str:
    """`name`, or else the first of name_2, name_3 ... that is not taken."""
    numbered = (f"{name}_{number}" for number in itertools.count(2))
    return next(new for new in itertools.chain([name], numbered) if new not in taken)


class Names:
    """Hands out names, of which no two differ only in letter case."""

    def __init__(self, taken: Collection[str] = ()) -> None:
        self._taken = {name.lower() for name in taken}

    def free(self, name: str) -> str:
        """`name`, with a number added if it has been taken."""
        lower = unused(name.lower(), self._taken)
        self._taken.add(lower)
        return name + lower[len(name.lower()) :]

    def identifier(self, prefix: str, name: str) -> str:
        """A free name in ASCII letters, digits and _. The prefix keeps it clear of a language's keywords."""
        letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        return self.free(prefix + re.sub(r"\W+", "_", letters).strip("_"))


def no_answer(labels: Sequence[Any]) -> Any:
    """What stands for no answer in a tensor of these labels, which are of one type."""
    if isinstance(labels[0], str):
        return max(labels) + "?" if "" in labels else ""
    return np.int8(-1) if isinstance(labels[0], bool) else np.iinfo(np.int64).min


def missing_text(source: Input) -> str:
    """What stands for a missing value in a column of text."""
    return unused("<missing>", source.levels) if "" in source.levels else ""
