"""Points with the last value on one side of a threshold, and with the first on the other."""

import math
import sys
from collections.abc import Iterator

import numpy as np

from copista import Space
from copista.forms import Trees
from copista.plugin import Array, Ordered, Points
from copista.programs import (
    Apply,
    ByBand,
    Call,
    Cell,
    Evaluator,
    Expansion,
    Expression,
    Number,
    Part,
    Program,
    nodes_of,
)

_DAY = 86_400
_MOST_TESTS = 333
_TRIED = 24  # points for each test, of which one is kept where the test makes a difference
_HALVINGS = 64
_SMALLEST = 1e-100  # stands for the double next to zero, with which a ratio would overflow or underflow
_INEXACT = ("exp", "log", "logistic", "power")
_IS_CLOSED = {"<=": True, ">": True, "<": False, ">=": False, "==": True, "!=": True}


def threshold_points(program: Program, space: Space, rng: np.random.Generator) -> Points:
    """For each of some tests, a point just below its threshold, one just above it, and one that lacks its value."""
    by_key: dict[Expression, dict[float, None]] = {}
    tests = list(_tests(program.nodes, rng))
    for at in rng.permutation(len(tests))[:_MOST_TESTS]:
        by_key.setdefault(tests[at][0], {})[tests[at][1]] = None
    parts = [node for node in program.nodes if isinstance(node, Part)]
    results = Evaluator([*(value for output in program.outputs for value in output.values), *parts])
    found = [space.draw(0, rng)]
    for key, lasts in by_key.items():
        read = sorted({node.column for node in nodes_of([key]) if isinstance(node, Cell)})
        if not (columns := [at for at in read if isinstance(space.columns[at], Ordered)]):
            continue
        below, above = _pairs(key, np.repeat(list(lasts), _TRIED), columns, space, rng)
        differs = ~np.isclose(results(below), results(above), rtol=1e-9, atol=0, equal_nan=True).all(axis=1)
        kept = _TRIED * np.arange(len(lasts)) + differs.reshape(-1, _TRIED).argmax(axis=1)
        lacking = below[kept]
        lacking[np.arange(len(kept)), rng.choice(columns, len(kept))] = np.nan
        found += [below[kept], above[kept], lacking]
    return np.concatenate(found)


def _tests(nodes: list[Expression], rng: np.random.Generator) -> Iterator[tuple[Expression, float]]:
    """What is compared, and the greatest value of it that is below the threshold."""
    for node in nodes:
        match node:
            case Apply(form=Trees() as trees):
                expansion, splits = Expansion(node), rng.permutation(np.flatnonzero(trees.left >= 0))[:_MOST_TESTS]
                tests = nodes_of(expansion.test(at) for at in splits)
                yield from _tests([test for test in tests if test.is_condition], rng)
            case Call(function, (key, Number(float(cut)))) if function in _IS_CLOSED:
                yield from _last_below(key, [cut], [_IS_CLOSED[function]])
            case ByBand(key, cuts, closed=closed):
                yield from _last_below(key, list(cuts), list(closed))


def _last_below(key: Expression, cuts: list[float], closed: list[bool]) -> Iterator[tuple[Expression, float]]:
    # Runtimes differ in the last digit of these functions, so a threshold of their result has no exact place.
    is_inexact = (isinstance(node, Part) or getattr(node, "function", "") in _INEXACT for node in nodes_of([key]))
    if not any(is_inexact):
        lasts = (
            cut if is_closed else math.nextafter(cut, -math.inf) for cut, is_closed in zip(cuts, closed, strict=True)
        )
        yield from ((key, last) for last in lasts if abs(last) < sys.float_info.max / 2)


def _pairs(key: Expression, lasts: Array, columns: list[int], space: Space, rng: np.random.Generator) -> Points:
    """For each threshold, two points that differ only in `columns`."""
    below = space.draw(len(lasts), rng)
    above, column = below.copy(), space.columns[columns[0]]
    dates = [at for at in columns if space.columns[at].type == "date"]
    if isinstance(key, Cell):
        assert isinstance(column, Ordered)
        lasts = np.floor(np.clip(lasts, column.line.low - _DAY, column.line.high + _DAY)) if dates else lasts
        for points, values in ((below, lasts), (above, lasts + 1 if dates else np.nextafter(lasts, np.inf))):
            points[:, key.column] = np.sign(values) * np.maximum(np.abs(values), _SMALLEST)
        return np.array([below, above])

    value, pool = Evaluator([key]), space.draw(20 * _TRIED, rng)
    order = np.argsort(values := value(pool)[:, 0])[: np.count_nonzero(~np.isnan(values))]
    if len(order):
        places = np.searchsorted(values[order], lasts, side="right")
        below = pool[order.take(places - 1 - rng.integers(_TRIED, size=len(lasts)), mode="clip")]
        above = below.copy()
        above[:, columns] = pool[order.take(places + rng.integers(_TRIED, size=len(lasts)), mode="clip")][:, columns]
    for _ in range(_HALVINGS):
        middle = np.where(below == above, below, below / 2 + above / 2)
        middle[:, dates] = np.floor(middle[:, dates])
        values = value(middle)
        below, above = (
            np.where(values <= lasts[:, None], middle, below),
            np.where(values > lasts[:, None], middle, above),
        )
    return np.array([below, above])
