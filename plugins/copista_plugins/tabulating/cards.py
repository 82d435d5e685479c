"""Trees that read one column each, as the scorecard that they are."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import attrs
import numpy as np

from copista import Space
from copista.forms import Trees
from copista.plugin import Array
from copista.programs import Apply, ByBand, Call, Expression, Number, Part, Program, Step, joined
from copista_plugins.tabulating.sums import Sums

_FINEST_POINT = 2.0**-12


def as_cards(program: Program, space: Space, labels: Sequence[Any]) -> Program:
    """The program with a sum of tables for each such form. Where one total decides, the label is a band of it.

    Points count towards the later of two sorted `labels`.
    """

    @cache
    def card(apply: Apply) -> Sums | None:
        return Sums.of_form(apply, space) if isinstance(apply.form, Trees) else None

    def banded(node: Expression) -> Expression:
        match node:
            case Call("argmax", (Part(apply), *_) as parts) if (sums := card(apply)) and parts == apply.parts():
                return _bands_of_total(sums, labels) or node
        return node

    @cache
    def total(node: Part) -> Expression:
        if not (sums := card(node.apply)):
            return node
        tables = sums.tables(np.eye(len(sums.base))[node.index])
        return Step("points", joined("+", [Number(sums.base[node.index]), *tables]))

    values = Program(attrs.evolve(output, log_scores=()) for output in program.outputs)
    return values.rewritten(banded).rewritten(lambda node: total(node) if isinstance(node, Part) else node)


def point_size(lines: Array) -> float | None:
    """The greatest power of two, up to 1, of which all the values are whole multiples."""
    point = 1.0
    while point >= _FINEST_POINT and np.any(lines % point):
        point /= 2
    return point if point >= _FINEST_POINT else None


def bands_of(sums: Sums, labels: Sequence[Any]) -> list[int] | None:
    """The classes from low totals to high ones, if one total decides among them.

    A fitted card keeps whole points times a power of two, and gives class k of its bands k times the total.
    """
    lines, base = sums.lines, sums.base
    is_whole = sums.is_card and point_size(lines) is not None
    if len(base) == 2 == len(labels):
        bands = sorted(range(2), key=lambda at: (isinstance(labels[at], str), labels[at]))
        rises = lines[:, bands[1]] - lines[:, bands[0]]
        has_none_above_zero = is_whole and rises.max(initial=0) <= 0 and rises.min(initial=0) < 0
        return bands[::-1] if has_none_above_zero else bands
    if len(base) < 2 or not is_whole:
        return None
    bands = np.argsort(np.abs(lines).sum(axis=0), kind="stable").tolist()
    steps, cuts = np.diff(lines[:, bands], axis=1), -np.diff(base[bands])
    return bands if np.all(steps == steps[:, :1]) and np.all(np.diff(cuts) > 0) else None


def _bands_of_total(sums: Sums, labels: Sequence[Any]) -> Expression | None:
    base, bands, point = sums.base, bands_of(sums, labels), point_size(sums.lines)
    if not bands or not point:
        return None
    # In a tie, the first class wins.
    pairs = zip(bands, bands[1:], (-np.diff(base[bands]) / point).tolist(), strict=False)
    cuts = [math.ceil(cut) if upper < lower else math.floor(cut) + 1 for lower, upper, cut in pairs]
    each = np.eye(len(base))
    tables = sums.tables((each[bands[1]] - each[bands[0]]) / point)
    if not tables or np.any(np.diff(cuts) <= 0):
        return None
    return ByBand(Step("points", joined("+", tables)), cuts, bands)
