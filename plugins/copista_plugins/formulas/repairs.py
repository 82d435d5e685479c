"""Corrections that no derivative would suggest: the place of a cut, and a cell that has no effect as it stands."""

from collections.abc import Iterator

import numpy as np

from copista.plugin import Array
from copista_plugins.formulas.fitting import Effort, Fit
from copista_plugins.formulas.nodes import Extreme, Node, Switch, Table
from copista_plugins.formulas.survey import Survey, cut_between
from copista_plugins.formulas.trees import evaluated, replaced, walk

_LEAST_GAIN = 2.0  # nats


def _surprises(fit: Fit, residuals: Array) -> Array:
    """A cost for each row, which grows slowly once the row is wrong."""
    tolerance = fit.sample.ending.tolerance
    scales = np.maximum(np.median(np.abs(fit.residuals) / fit.sample.sizes) * fit.sample.sizes, tolerance)
    return np.asarray(np.log(np.hypot(np.maximum(np.abs(residuals) - tolerance, 0), scales)))


def _gains(fit: Fit, node: Node, other: Node, effort: Effort) -> Array:
    """For each row, how much better the formula is with another node in the place of one."""
    effort.note(fit.tape, fit.sample, 0.2)
    residuals = fit.sample.residuals(evaluated(replaced(fit.root, {node: other}), fit.sample))
    return np.asarray(np.nan_to_num(_surprises(fit, fit.residuals) - _surprises(fit, residuals), nan=-1e3))


def cuts_of(root: Node) -> Iterator[tuple[Table | Switch, int, int]]:
    """Each cut of a formula: its node, the position of its axis, and its own position."""
    for node in walk(root):
        if isinstance(node, Table | Switch):
            for at, axis in enumerate(node.grid.axes):
                yield from ((node, at, cut) for cut in range(len(axis.cuts)))


def with_moved_cuts(fit: Fit, survey: Survey, effort: Effort) -> Fit:
    """The fit with each cut where the sample puts it, but for those whose place is known."""
    for turn, _ in enumerate(list(cuts_of(fit.root))):
        node, at, cut = list(cuts_of(fit.root))[turn]
        axis = node.grid.axes[at]
        known, here = survey.cuts.get(axis.input, set()), axis.cuts[cut]
        if here in known:
            continue
        lowest, highest = [-np.inf, *axis.cuts, np.inf][cut : cut + 3 : 2]
        values = fit.sample.values(axis.input)
        rows = np.flatnonzero((values >= lowest) & (values < highest))
        rows = rows[np.argsort(values[rows], kind="stable")]
        if not fit.is_missed[rows].any():
            continue
        as_lower, as_upper = (
            _gains(fit, node, node.but(grid=node.grid.with_cut(at, cut, end)), effort)[rows]
            for end in (highest, lowest)
        )
        gains = np.cumsum(as_lower - as_upper)[:-1] + as_upper.sum()
        gains[np.diff(values[rows]) == 0] = -np.inf
        if len(gains) and gains.max() > _LEAST_GAIN:
            best = np.flatnonzero(gains > gains.max() - 1e-6)
            low, high = values[rows[best[0]]], values[rows[best[-1] + 1]]
            new = next((one for one in sorted(known) if low < one <= high), None) or cut_between(axis.input, low, high)
            fit = Fit(replaced(fit.root, {node: node.but(grid=node.grid.with_cut(at, cut, new))}), fit.sample)
    return fit


def with_revived_cells(fit: Fit, effort: Effort) -> Fit:
    """The fit with other values tried in each table within a least or a greatest. All its cells are tried at once."""
    for turn in range(len(fit.tape.nodes)):
        node = fit.tape.nodes[turn]
        is_hidden = any(isinstance(one, Extreme) and node in walk(one) for one in fit.tape.nodes)
        if not (isinstance(node, Table) and node.grid.axes and is_hidden):
            continue
        cells, best, constants = fit.sample.cells(node.grid), np.full(node.grid.count, _LEAST_GAIN), node.constants
        trials = [np.full(len(constants), value) for value in np.quantile(constants, [0, 0.25, 0.5, 0.75, 1])]
        trials += [constants * factor for factor in (0.5, 0.8, 0.93, 1.07, 1.25, 2)]
        for trial in trials:
            gains = np.bincount(cells, _gains(fit, node, node.but(constants=trial), effort), len(best))
            constants, best = np.where(gains > best, trial, constants), np.maximum(gains, best)
        if best.max() > _LEAST_GAIN:
            fit = Fit(replaced(fit.root, {node: node.but(constants=constants)}), fit.sample)
    return fit
