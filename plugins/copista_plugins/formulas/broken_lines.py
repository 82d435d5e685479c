"""Trace the answer along one column as joined straight lines, as a tax with many brackets is."""

from itertools import pairwise

import attrs
import numpy as np

from copista.plugin import Array
from copista_plugins.formulas.grids import Axis, Grid, Input
from copista_plugins.formulas.nodes import Column, Curve, Node, Table, add, constant
from copista_plugins.formulas.sample import Ending
from copista_plugins.formulas.survey import cut_between
from copista_plugins.probing import Probe, with_value

_FIRST_POINTS, _MOST_POINTS = 14, 350
_FINEST = 2e-6  # of a real column's range
_SLACK = 5  # tolerances, by which a point may be off a line. Several parts of a sum may each have been rounded.
_MARGIN = 0.02  # of a piece. Lines that meet so near to its end say little about the rest of it.
_UNEVEN = 6  # how many times longer a piece may be than the neighbour that shows it to be straight


@attrs.frozen(eq=False)
class Trace:
    """The answers along a column, in straight runs. Those at the floor or the cap are left out."""

    input: Input
    runs: list[Array]
    """Each as a row of values and a row of answers."""

    def formula(self) -> Node:
        """A curve whose knots are where neighbouring lines meet, and a table for the jumps where they do not."""
        lines = [np.polyfit(run[0], run[1], 1) for run in self.runs]
        rises, knots, cuts, jumps = [], [], [], [lines[0][1]]
        for (before, after), (left, right) in zip(pairwise(lines), pairwise(self.runs), strict=True):
            (rise, shift), low, high = after - before, left[0, -1], right[0, 0]
            knot = -shift / rise if rise else np.inf
            if not left[0].mean() < knot < right[0].mean():
                cuts.append(knot := cut_between(self.input, low, high))
                jumps.append(jumps[-1] + rise * knot + shift)
            rises.append(rise)
            knots.append(knot)
        steps = Table(grid=Grid.of(Axis(self.input, tuple(cuts))), constants=jumps) if cuts else constant(jumps[0])
        return add(steps, Curve.of(Column(input=self.input), lines[0][0], rises, knots))

    @property
    def values(self) -> Array:
        """A few values of the column from each run, which hold its line in place."""
        return np.concatenate([run[0, np.linspace(0, run.shape[1] - 1, 4).round().astype(int)] for run in self.runs])


def trace(input: Input, row: Array, ending: Ending) -> Probe[Trace | None]:
    """None if the answer does not run in a few straight lines."""
    finest, slack = input.step or _FINEST * (input.high - input.low), _SLACK * ending.tolerance
    shares = np.linspace(0, 1, _FIRST_POINTS)
    new, known = input.low + (input.high - input.low) * (shares + shares**3) / 2, np.empty((2, 0))
    while len(new := np.setdiff1d(np.round(new / finest) * finest if input.step else new, known[0])):
        answers = (yield with_value(np.tile(row, (len(new), 1)), input.position, new))[:, -1]
        known = np.hstack([known, [new, answers]])
        known = known[:, np.argsort(known[0])]
        if np.isnan(answers).any() or not 3 <= known.shape[1] <= _MOST_POINTS:
            return None
        new = _questions(known[0], known[1], finest, slack)
    runs = _runs(known[:, (ending.floor < known[1]) & (known[1] < ending.cap)], slack)
    return Trace(input, runs) if runs else None


def _questions(values: Array, answers: Array, finest: float, slack: float) -> Array:
    """Divide each piece that is in line with neither neighbour: where their lines meet, or else in the middle."""
    widths = np.diff(values)
    slopes, before, after = np.diff(answers) / widths, widths[:-1], widths[1:]
    is_in_line = np.abs(np.diff(slopes)) * before * after / (before + after) <= slack
    is_straight = np.r_[is_in_line & (before <= _UNEVEN * after), False]
    is_straight |= np.r_[False, is_in_line & (after <= _UNEVEN * before)]
    questions = []
    for at in np.flatnonzero(~is_straight & (widths > 1.25 * finest)):
        share = np.nan
        if 0 < at < len(widths) - 1 and is_straight[at - 1] and is_straight[at + 1]:
            share = (slopes[at] - slopes[at + 1]) / ((slopes[at - 1] - slopes[at + 1]) or np.inf)
        if 0 < share < 1:
            questions += [values[at] + share * widths[at] + side * finest for side in (-0.5, 0.5)]
        if not _MARGIN < share < 1 - _MARGIN:
            questions.append(values[at] + widths[at] / 2)
    return np.asarray(np.clip(questions, values[0], values[-1]))


def _runs(known: Array, slack: float) -> list[Array]:
    """The longest stretches of three points or more that lie on a line."""
    runs, start = [], 0
    while start < known.shape[1] - 2:
        end = start + 2
        while end < known.shape[1] and _is_line(known[:, start : end + 1], slack):
            end += 1
        is_run = end - start > 2 and np.diff(known[0, start:end]).max() < 0.999 * np.ptp(known[0, start:end])
        runs += [known[:, start:end]] * int(is_run)
        start = end if is_run else start + 1
    return runs


def _is_line(points: Array, slack: float) -> bool:
    return bool(np.abs(np.interp(points[0], *points[:, [0, -1]]) - points[1]).max() <= slack)
