"""A card as an expression: a table for each column, a line for each ramp, and the bands of their total."""

from collections.abc import Sequence

import numpy as np

from copista.programs import ByBand, ByLevel, Cell, Expression, If, Number, Round, Step, call, joined
from copista_plugins.structure.conditions import Among, Condition, Vocabulary
from copista_plugins.structure.copies import expressions_of, tables_of
from copista_plugins.structure.draws import Draws
from copista_plugins.structure.subtotals import Subtotal
from copista_plugins.structure.sums import Ramp, Slope, Sums, Where

_DECIMALS = 8  # so that the last digit of a sum does not decide whether it reaches a cut-off


def lines_of(form: Sums, vocabulary: Vocabulary, side: bool | None = None) -> list[tuple[Condition, float]]:
    """The conditions that have points: in every row, or on one side of a subtotal's condition.

    The levels of a column that have the same points make one line.
    """
    lines: dict[object, tuple[Condition, float]] = {}
    for one, points in zip(form.features, form.weights[:, 0].tolist(), strict=True):
        feature, own_side = (one.feature, one.side) if isinstance(one, Where) else (one, None)
        if feature is None or isinstance(feature, Slope) or own_side is not side or not points:
            continue
        is_level = isinstance(feature, Among) and feature.quantity.columns[0] in vocabulary.leveled
        key = (feature.quantity, points) if is_level else feature
        if isinstance(feature, Among) and isinstance(earlier := lines.get(key, [None])[0], Among):
            feature = Among(feature.quantity, earlier.values | feature.values)
        lines[key] = feature, points
    return sorted(lines.values(), key=lambda line: line[0].quantity.columns)


def card_code(form: Sums, subtotal: Subtotal | None, draws: Draws, codes: Sequence[int]) -> Expression:
    """It gives the one of `codes` that stands at the position of a row's class."""
    weights = list(zip(form.features, form.weights[:, 0].tolist(), strict=True))
    lines, terms = lines_of(form, draws.vocabulary), [_line(*pair) for pair in weights if _is_rising(*pair)]
    is_whole = not terms and not np.any(form.weights % 1)
    if subtotal:
        added = [line for line in lines if line[0].quantity.columns[0] in subtotal.columns]
        added = [line for line in added if not line[0].quantity.is_derived]
        lines, step = [line for line in lines if line not in added], Step("subtotal", _sum(tables_of(added, draws)))
        threshold = np.ceil(subtotal.threshold) if is_whole else subtotal.threshold
        conditions: list[Expression] = [call("<" if subtotal.is_below else ">=", step, threshold)]
        conditions += expressions_of([[subtotal.also]], draws) if subtotal.also else []
        met, unmet = (tables_of(lines_of(form, draws.vocabulary, side), draws) for side in (True, False))
        met += [Number(weight) for one, weight in weights if isinstance(one, Where) and not one.feature and weight]
        terms += [step, Step("conditional points", If([joined("and", conditions)], [_sum(met)], _sum(unmet)))]
    bands = np.argsort(form.loadings[:, 0])
    cuts = -np.diff(form.constants[bands]).round(_DECIMALS)
    cuts = np.ceil(cuts) if is_whole else cuts
    is_reached = np.minimum.accumulate(np.r_[cuts[1:], np.inf][::-1])[::-1] > cuts
    total = Step("points", _sum([*tables_of(lines, draws), *terms]))
    total = total if is_whole else Step("rounded points", Round(total, 10.0**-_DECIMALS))
    return ByBand(total, cuts[is_reached], [codes[band] for band in bands[np.r_[True, is_reached]]])


def _is_rising(feature: object, rise: float) -> bool:
    return isinstance(feature, Ramp) and bool(rise)


def _line(ramp: object, rise: float) -> Expression:
    assert isinstance(ramp, Ramp)
    cell, special = Cell(ramp.quantity.columns[0]), ramp.column.line.special
    rising = (cell - ramp.low) * float(f"{rise / ramp.scale:.12g}")
    line = ByBand(cell, [ramp.low, ramp.high], [0, rising, float(f"{rise:.12g}")], 0)
    return ByLevel(cell, special, [0] * len(special), line) if special else line


def _sum(terms: list[Expression]) -> Expression:
    return joined("+", terms) if terms else Number(0)
