"""Fitting a formula's constants, and judging the fit.

The original is exact up to its rounding, so a formula that is right in one region is exactly right there. The errors
are therefore modelled as a mixture of normal distributions of very different widths. A fit then holds on to the rows
that it has right, and the others stand out.
"""

from functools import cached_property

import attrs
import numpy as np
from scipy.linalg import lapack

from copista.plugin import Array
from copista_plugins.formulas.nodes import Column, Curve, Function, Gate, Node, Power, Switch, Table
from copista_plugins.formulas.sample import Sample
from copista_plugins.formulas.trees import Tape

# What each part adds to a formula's cost, in nats. A constant must buy about log(rows) to be more than chance.
CONSTANT_COST = 7.0
_CUT_COST, _NODE_COST, _FUNCTION_COST, _LINE_COST = 4.0, 2.0, 8.0, 3.0

_MISS = 1.6  # tolerances. Least squares leaves errors a little above the tolerance, even with the right formula.
_BINS_PER_OCTAVE, _OCTAVES = 4, 48
_LEAST_SHARE, _LEAST_NARROW_SHARE = 1e-4, 0.04  # of the rows, for a wide and for a narrow part of the mixture
_TAIL = 4.0  # the degrees of freedom of the loss within one step of a fit

_LOG_ERRORS = np.arange(-_OCTAVES, _OCTAVES, 1 / _BINS_PER_OCTAVE)
_LOG_WIDTHS = np.arange(-_OCTAVES, _OCTAVES + 1, 2.0)
_DENSITIES = np.exp(-0.5 * 4.0 ** (_LOG_ERRORS[:, None] - _LOG_WIDTHS)) / 2.0**_LOG_WIDTHS


class Effort:
    """A count of the arithmetic that a search has done. A clock would keep a run from being resumed exactly."""

    def __init__(self) -> None:
        self.spent = 0.0
        """In about seconds on one core."""

    def note(self, tape: Tape, sample: Sample, steps: float = 1.0) -> None:
        """Count some steps of a fit."""
        constants, rows = len(tape.constants), len(sample)
        self.spent += steps * (
            4e-4 + len(tape.nodes) * (1.2e-5 + 6e-9 * rows) + rows * constants * (4e-9 + constants * 4e-11)
        )


@attrs.frozen(eq=False)
class Noise:
    """The mixture that describes some residuals."""

    weights: Array
    """One over each row's variance. It is 0 for a row that is rightly beyond the floor or the cap."""
    surprise: float
    """The negative log likelihood of the residuals, which is 0 if they are all within the tolerance."""

    @classmethod
    def of(cls, sample: Sample, residuals: Array) -> "Noise":
        tolerance = sample.ending.tolerance
        counted = ~sample.is_limited | (residuals != 0)
        weights = np.zeros(len(sample))
        if not counted.any():
            return cls(weights, 0.0)
        errors, sizes = np.maximum(np.abs(residuals[counted]), tolerance), sample.sizes[counted]
        units = np.hypot(1.48 * _quantile((errors - tolerance) / sizes, 0.5) * sizes, tolerance)
        logs = np.log2(errors / units).clip(1 - _OCTAVES, _OCTAVES - 3)
        bins = np.rint((logs + _OCTAVES) * _BINS_PER_OCTAVE).astype(np.intp)
        used = slice(bins.min(), bins.max() + 1)
        parts = (logs.min() - 1 <= _LOG_WIDTHS) & (logs.max() + 2 >= _LOG_WIDTHS)
        densities, log_widths = _DENSITIES[used][:, parts], _LOG_WIDTHS[parts]
        shares = _mixture(np.bincount(bins - used.start) / len(bins), densities, log_widths)
        density = densities @ shares + 1e-300
        precision = densities @ (shares / 4.0**log_widths) / density
        weights[counted] = np.minimum(precision[bins - used.start] / units**2, tolerance**-2)
        surprises = np.interp(logs, _LOG_ERRORS[used], -np.log(density)) + np.log(units / tolerance) - 0.5
        return cls(weights, max(float(surprises.sum()), 0.0))


def _quantile(values: Array, share: float) -> float:
    at = int(share * (len(values) - 1))
    return float(np.partition(values, at)[at])


def _mixture(histogram: Array, densities: Array, log_widths: Array) -> Array:
    """The share of each width, by expectation-maximisation. Narrow parts that only a few rows support are dropped."""
    shares = 2.0 ** -np.abs(log_widths)
    for _ in range(12):
        shares = shares * ((histogram / (densities @ shares + 1e-300)) @ densities)
    is_chance = (log_widths < 0) & (shares < _LEAST_NARROW_SHARE)
    shares = np.where(is_chance, 0, np.maximum(shares, _LEAST_SHARE))
    for _ in range(3):
        shares = shares * ((histogram / (densities @ shares + 1e-300)) @ densities)
    return np.asarray(shares)


def loose_weights(sample: Sample, residuals: Array, narrowing: float = 1.0) -> Array:
    """Weights under which the rows that a formula misses count about as much as those that it has right."""
    errors = np.abs(residuals)
    is_missed = errors > _MISS * sample.ending.tolerance
    level = _quantile((errors / sample.sizes)[is_missed], 0.75) / narrowing if is_missed.any() else 0.0
    variances = (level * sample.sizes) ** 2 + errors**2 / _TAIL + sample.ending.tolerance**2
    return np.asarray((~sample.is_limited | (residuals != 0)) / variances)


@attrs.frozen(eq=False, slots=False)
class Fit:
    """A formula, and how well it gives the answers of a sample."""

    root: Node
    sample: Sample

    @cached_property
    def tape(self) -> Tape:
        return Tape(self.root)

    @cached_property
    def values(self) -> dict[Node, Array]:
        return self.tape.values(self.sample)

    @cached_property
    def residuals(self) -> Array:
        return _residuals(self.sample, self.values[self.root])

    @cached_property
    def noise(self) -> Noise:
        return Noise.of(self.sample, self.residuals)

    @cached_property
    def is_missed(self) -> Array:
        """The rows on which rounding cannot explain the difference."""
        return np.asarray(np.abs(self.residuals) > _MISS * self.sample.ending.tolerance)

    @property
    def misses(self) -> int:
        return int(self.is_missed.sum())

    @property
    def error(self) -> float:
        """The mean size of the residuals beyond the tolerance, as a share of a constant's."""
        answers, errors = self.sample.answers, np.abs(self.residuals) - self.sample.ending.tolerance
        return float(errors.clip(0).mean() / (np.abs(answers - answers.mean()).mean() + 1e-300))

    @cached_property
    def cost(self) -> float:
        """The length of a message that gives the formula and then the answers, in nats. Lower is better."""
        parts = CONSTANT_COST * len(self.tape.constants) + sum(map(_cost_of, self.tape.nodes))
        # A gate is meant to become a condition, and not to serve as a smooth curve.
        blurred = sum(
            np.sum(np.abs(self.values[node] - 0.5) < 0.45) for node in self.tape.nodes if isinstance(node, Gate)
        )
        return float(self.noise.surprise + parts + blurred)


def _cost_of(node: Node) -> float:
    if isinstance(node, Table | Switch):
        axes = sum(_CUT_COST * (len(axis.cuts) or 1) for axis in node.grid.axes)
        return _NODE_COST + axes + _LINE_COST * node.grid.lines * (len(node.grid.axes) > 1)
    return _FUNCTION_COST if isinstance(node, Function | Gate) else _NODE_COST


def _residuals(sample: Sample, values: Array) -> Array:
    """With a large number in place of one that has overflowed."""
    largest = sample.ending.tolerance * 1e16
    return np.asarray(np.fmax(np.fmin(sample.residuals(values), largest), -largest))


def fitted(
    root: Node, sample: Sample, effort: Effort, *, steps: int = 20, loose: int = 0, held: Array | None = None
) -> Fit:
    """The formula with better constants, by the method of Levenberg and Marquardt on reweighted squares.

    The first `loose` steps listen to the rows that the formula misses. The constants that are `held` stay as they are.
    """
    tape = Tape(root)
    constants, values = tape.constants, tape.values(sample)
    residuals, damping, narrowing = _residuals(sample, values[root]), 1e-5, 1.0
    for step in range(steps + loose):
        effort.note(tape, sample)
        is_loose = step < loose
        weights = loose_weights(sample, residuals, narrowing) if is_loose else Noise.of(sample, residuals).weights
        jacobian = tape.derivatives(sample, constants, values, np.sqrt(weights))[1]
        if held is not None:
            jacobian[held] = 0
        gram, gradient = jacobian @ jacobian.T, jacobian @ (np.sqrt(weights) * residuals)
        reach = _reach(tape, values)
        # A row beyond a limit has no weight, but a step must not bring it far back across the limit.
        weights = np.where(weights > 0, weights, _quantile(weights[weights > 0], 0.3) if weights.any() else 1.0)
        loss, gain = loss_of(weights, residuals), 0.0
        for _ in range(6):
            trial = constants + _solved(gram, gradient, damping).clip(-reach, reach)
            trial_values = tape.values(sample, trial)
            trial_residuals = _residuals(sample, trial_values[root])
            if (gain := loss - loss_of(weights, trial_residuals)) >= 0:
                constants, values, residuals = trial, trial_values, trial_residuals
                damping = max(damping / 30, 1e-13)
                break
            damping = max(damping * 30, 1e-7)
        if gain < 0.002 * loss + 0.3:
            if not is_loose:
                break
            narrowing, damping = narrowing * 4, min(damping, 1e-3)
    return Fit(tape.formula(constants), sample)


def loss_of(weights: Array, residuals: Array) -> float:
    return float(_TAIL / 2 * np.log1p(weights * residuals**2 / _TAIL).sum())


def _solved(gram: Array, gradient: Array, damping: float) -> Array:
    """The damped step. It is 0 if the equations cannot be solved."""
    scales = np.sqrt(gram.diagonal())
    scales = np.where(scales > 1e-150, scales, 1)
    matrix = gram / scales / scales[:, None] + damping * np.eye(len(gram))
    _, step, fault = lapack.dposv(matrix, gradient / scales)
    return np.zeros(len(gram)) if fault or not np.isfinite(step).all() else np.asarray(step / scales)


def _reach(tape: Tape, values: dict[Node, Array]) -> Array:
    """How far each constant may move in one step. Some have derivatives near 0, which would send them anywhere."""
    reach = np.full(len(tape.constants), np.inf)
    for node, place in tape.places.items():
        if isinstance(node, Curve):
            reach[place][node.count + 1 :] = 0.5 * values[node.children[0]].std()
        elif isinstance(node, Gate):
            reach[place] = 0.5 * values[node.children[0]].std(), 1.0
        elif isinstance(node, Power):
            reach[place] = 1.0
        elif isinstance(node, Column):
            reach[place] = (node.input.high - node.input.low) / 4
    return reach
