"""Trees that each read one column, as a PMML Scorecard: a table of points for each column."""

import itertools
import math
from collections.abc import Iterator
from typing import Self, TypeAlias

import attrs
import numpy as np

from copista.forms import Encoder, Trees
from copista.plugin import Array, Export, Leveled
from copista_plugins.exporters.conditions import comparison, membership
from copista_plugins.exporters.features import MISSING, Number, Table
from copista_plugins.exporters.pmml.fields import Fields, compared
from copista_plugins.exporters.pmml.markup import TRUE, compound, element, predicate
from copista_plugins.exporters.pmml.models import Body
from copista_plugins.exporters.trees import tree_of_node

Line: TypeAlias = tuple[str, float]
"""A predicate, and the points of the rows that meet it before any other of the column's."""

_FINEST_POINT = 2.0**-12


@attrs.frozen
class Card:
    """The lines of each column, and the points that every row gets."""

    lines: dict[str, list[Line]]
    base: float

    @classmethod
    def of(cls, export: Export, fields: Fields, mix: Array) -> Self:
        """The form's outputs, each times its entry of `mix`. The form must be one that `is_card` accepts."""
        trees = export.model.fitted.form
        assert isinstance(trees, Trees)
        tables = _Tables(export, trees, fields, mix)
        columns = _column_of_tree(export, trees)
        lines = dict(tables.of_column(position, columns == position) for position in np.unique(columns[columns >= 0]))
        unsplit = tables.points(columns < 0, 0, np.full(1, np.nan))[0] if np.any(columns < 0) else 0.0
        return cls(lines, float(trees.bias @ mix + unsplit))

    def in_whole_points(self) -> Self:
        """A fitted card keeps its points times a power of two. This undoes that, which changes no label."""
        points, unit = np.array([own for lines in self.lines.values() for _, own in lines]), 1.0
        while unit >= _FINEST_POINT and np.any(points % unit):
            unit /= 2
        if unit < _FINEST_POINT:
            return self
        lines = {name: [(test, own / unit) for test, own in lines] for name, lines in self.lines.items()}
        return attrs.evolve(self, lines=lines, base=self.base / unit)

    def body(self, reasons_for: str | None = None) -> Body:
        """With reason codes if `reasons_for` is "low" or "high". A column's reason code is its name."""
        characteristics = []
        for name, lines in self.lines.items():
            attributes = [element("Attribute", test, partialScore=own) for test, own in lines]
            best = (min if reasons_for == "high" else max)(own for _, own in lines)
            reason = {"reasonCode": name, "baselineScore": best} if reasons_for else {}
            characteristics.append(element("Characteristic", *attributes, name=name, **reason))
        settings: dict[str, object] = {"initialScore": self.base, "useReasonCodes": bool(reasons_for)}
        if reasons_for:
            settings["reasonCodeAlgorithm"] = "pointsAbove" if reasons_for == "high" else "pointsBelow"
            settings["baselineMethod"] = "min" if reasons_for == "high" else "max"
        return Body(
            "Scorecard", "regression", [element("Characteristics", *characteristics)], list(self.lines), settings
        )


def is_card(export: Export) -> bool:
    """Whether the form is a sum of trees, none of which reads more than one column."""
    trees = export.model.fitted.form
    if not isinstance(trees, Trees) or trees.link != "softmax" or not np.any(trees.left >= 0):
        return False
    splits = trees.left >= 0
    columns = _column_of_feature(export)[trees.feature[splits]]
    return np.array_equal(columns, _column_of_tree(export, trees)[tree_of_node(trees)[splits]])


def _column_of_feature(export: Export) -> Array:
    return np.array([block.column for block in export.model.fitted.encoder.blocks for _ in range(block.width)])


def _column_of_tree(export: Export, trees: Trees) -> Array:
    """The column at each tree's root; -1 for a tree of one leaf."""
    has_split = trees.left[trees.roots] >= 0
    return np.where(has_split, _column_of_feature(export)[trees.feature[trees.roots] * has_split], -1)


class _Tables:
    """Works out a column's lines, by trying a value from each range and each level on that column's trees."""

    def __init__(self, export: Export, trees: Trees, fields: Fields, mix: Array) -> None:
        self._trees, self._fields, self._mix = trees, fields, mix
        self._blocks = export.model.fitted.encoder.blocks
        self._raw, self._columns = export.raw_thresholds(), _column_of_feature(export)

    def of_column(self, position: int, chosen: Array) -> tuple[str, list[Line]]:
        """The name of a column's field, and its lines. `chosen` says which trees read it."""
        steps = [self._fields.features[feature][0] for feature in np.flatnonzero(self._columns == position)]
        source = steps[0].source
        name = self._fields.column(source)
        if isinstance(source.column, Leveled):
            assert isinstance(steps[0], Table)
            return name, self._of_levels(steps[0], position, chosen)
        special = {value for step in steps for value in (step.block.blank if isinstance(step, Number) else step.keys)}
        return name, list(self._of_numbers(name, sorted(special), position, chosen))

    def points(self, chosen: Array, position: int, values: Array) -> Array:
        """What the chosen trees give for each of these values of a column."""
        trees = self._trees
        own = tuple(attrs.evolve(block, column=0) for block in self._blocks if block.column == position)
        features = np.zeros((len(values), len(self._columns)), dtype=np.float32)
        features[:, self._columns == position] = Encoder(own).encode(values[:, None])
        part = attrs.evolve(trees, roots=trees.roots[chosen], outputs=trees.outputs[chosen], bias=0 * trees.bias)
        return np.asarray(part.scores(features) @ self._mix)

    def _of_levels(self, step: Table, position: int, chosen: Array) -> list[Line]:
        """A line for each set of levels with the same points. The last is for a missing value."""
        points = self.points(chosen, position, step.codes)
        lines = [
            (self._fields.test(membership(step, (points == own).tolist()))[1], own)
            for own in dict.fromkeys(points.tolist())
            if own != points[MISSING]
        ]
        return [*lines, (TRUE, float(points[MISSING]))]

    def _of_numbers(self, name: str, special: list[float], position: int, chosen: Array) -> Iterator[Line]:
        """A line for a missing value, one for each special value, and one for each range."""
        missing, *apart = self.points(chosen, position, np.array([np.nan, *special])).tolist()
        yield predicate(name, "isMissing"), missing
        for value, own in zip(special, apart, strict=True):
            yield predicate(name, "equal", float(value)), own

        splits = self._trees.left >= 0
        raw = self._raw[splits][self._columns[self._trees.feature[splits]] == position]
        ends = np.unique(raw[np.abs(raw) < np.finfo(float).max]).tolist()
        tried = [_ordinary(end, special) for end in (*ends, np.finfo(float).max)]
        with np.errstate(over="ignore"):
            points = self.points(chosen, position, np.array(tried)).tolist()

        lower: list[str] = []
        for end, (own, following) in zip(ends, itertools.pairwise(points), strict=True):
            if own != following:
                yield compound("and", [*lower, compared(name, comparison(0, end, True, False))]), own
                lower = [compared(name, comparison(0, end, False, False))]
        yield compound("and", lower), points[-1]


def _ordinary(value: float, special: list[float]) -> float:
    """The greatest value that is at most this one, and is not special."""
    while value in special:
        value = math.nextafter(value, -math.inf)
    return value
