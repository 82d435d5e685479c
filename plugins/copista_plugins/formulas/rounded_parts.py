"""Find a part of a formula that the original rounds before it goes on, such as a premium before its tax.

Such a part leaves residuals that repeat like the teeth of a saw as the part grows. A periodogram finds their period,
which is the rounding's step. The part's rounded values can then be read from the answers, and fitted by themselves.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations, islice

import attrs
import numpy as np
from scipy import fft

from copista import Space
from copista.plugin import Array
from copista.programs import Step
from copista_plugins.formulas.fitting import Effort, Fit, fitted
from copista_plugins.formulas.nodes import Column, Node, Product, Settled, Sum, add, constant, is_constant, weighted
from copista_plugins.formulas.rounding import finished
from copista_plugins.formulas.sample import Ending, Sample
from copista_plugins.formulas.tidying import flattened
from copista_plugins.formulas.trees import evaluated, replaced
from copista_plugins.probing import simplest
from copista_plugins.probing.round_numbers import digits

_MOST_PARTS, _MOST_TRIED, _MOST_CHILDREN = 60, 3, 5
_LEAST_VALUES = 100  # distinct values of a part
_STEPS = (0.4, 1.4)  # the range of a step, as a multiple of the one that would explain all of the residuals
_BINS = 2**19
_LEAST_POWER = 40  # of a peak. Noise gives about the logarithm of the number of bins.
_LEAST_GAIN = 0.3  # nats a row
_UNSURE = 0.4  # of a step: a value that is further from a multiple may have been rounded either way


@attrs.frozen(eq=False)
class _Part:
    node: Node
    effects: Array
    """The derivative of the formula by the part, in each row."""
    put: Callable[[Node], Node]
    """The formula with another node in the part's place."""


def with_rounded_part(fit: Fit, space: Space, effort: Effort) -> Fit | None:
    """A fit in which one part is rounded, if that brings it clearly closer."""
    peaks = [(peak, part) for part in islice(_parts(fit), _MOST_PARTS) if (peak := _peak(fit, part))]
    for (_, frequency, phase), part in sorted(peaks, key=lambda pair: -pair[0][0])[:_MOST_TRIED]:
        rounded = fitted(flattened(_rounded(fit, part, frequency, phase, space, effort)), fit.sample, effort)
        gain = (fit.noise.surprise - rounded.noise.surprise) / len(fit.sample)
        if gain > _LEAST_GAIN or inexact_share(rounded) < inexact_share(fit) / 2:
            return rounded
    return None


def inexact_share(fit: Fit) -> float:
    """The share of the rows that are further off than the answer's own rounding can explain."""
    return float(np.mean(np.abs(fit.residuals) > 1.05 * fit.sample.ending.tolerance))


def _parts(fit: Fit) -> Iterator[_Part]:
    """Each node, and each group of the terms of a sum or the factors of a product. A group takes their constant."""
    gradients = fit.tape.derivatives(fit.sample, fit.tape.constants, fit.values, 1.0 * ~fit.sample.is_limited)[0]

    def put(node: Node, others: list[Node], new: Node) -> Node:
        return replaced(fit.root, {node: node.but(children=[*others, new]) if others else new})

    for node in reversed(fit.tape.nodes):
        if node.children:
            yield _Part(node, gradients[node], partial(put, node, []))
        varying = [child for child in node.children if not is_constant(child)]
        if isinstance(node, Sum | Product) and len(varying) <= _MOST_CHILDREN:
            for outside in (list(some) for size in range(1, len(varying)) for some in combinations(varying, size)):
                if len(inside := [child for child in node.children if child not in outside]) > 1:
                    factor = np.prod([fit.values[one] for one in outside], axis=0) if isinstance(node, Product) else 1
                    yield _Part(node.but(children=inside), gradients[node] * factor, partial(put, node, outside))


def _peak(fit: Fit, part: _Part) -> tuple[float, float, float] | None:
    """The power, frequency and phase of the residuals' clearest period. `frequency * part + phase` counts steps."""
    counted = part.effects != 0
    values, effects, residuals = (
        evaluated(part.node, fit.sample)[counted],
        part.effects[counted],
        fit.residuals[counted],
    )
    if len(np.unique(values)) < _LEAST_VALUES or not (full := 4 * np.median(np.abs(residuals / effects))) > 0:
        return None
    signal = np.clip(residuals / effects, -full, full)
    width = _STEPS[0] * full / 3
    bins = (values - values.min()) / width
    is_near = bins < _BINS
    size = fft.next_fast_len(2 * int(bins[is_near].max()) + 100)
    spectrum = np.abs(fft.rfft(np.bincount(np.rint(bins[is_near]).astype(np.intp), signal[is_near]), size))
    frequencies = fft.rfftfreq(size, width)
    best = int(np.where(frequencies * full > 1 / _STEPS[1], spectrum, 0)[: size // 3].argmax())
    if spectrum[best] ** 2 < _LEAST_POWER * np.sum(signal[is_near] ** 2):
        return None
    finer = frequencies[best] + frequencies[1] * np.linspace(-1, 1, 201)
    sums = np.exp(-2j * np.pi * np.outer(finer, values)) @ signal
    best = int(np.abs(sums).argmax())
    return abs(sums[best]) ** 2 / np.sum(signal**2), finer[best], np.angle(sums[best] / 1j) / (2 * np.pi)


def _rounded(fit: Fit, part: _Part, frequency: float, phase: float, space: Space, effort: Effort) -> Node:
    """The formula with the part finished by itself, with its own constants and its own way to round."""
    counting, counted = add(constant(phase), weighted(frequency, part.node)), part.effects != 0
    sample, effects = fit.sample[counted], part.effects[counted] / frequency
    exact = evaluated(counting, sample)
    # The answer shows which way a value near a half went, unless its own rounding hides that.
    shown = exact + fit.residuals[counted] / effects
    is_shown = (np.abs(exact - np.rint(exact)) > _UNSURE) & (np.abs(shown - np.floor(exact) - 0.5) > 0.25)
    counts = np.where(is_shown, np.floor(exact) + (shown > np.floor(exact) + 0.5), np.rint(exact))

    step = _likely_step(Fit(counting, sample), float(np.median(np.abs(effects))))
    own = Sample(sample.points, counts * step, Ending(step=step, tolerance=step / 2))
    formula = finished(fitted(flattened(weighted(step, counting)), own, effort), space, effort, name="amount")
    settled = Settled(expression=Step("rounded amount", formula.expression), source=formula.fit.root)
    return part.put(add(constant(-phase / frequency), weighted(1 / (frequency * step), settled)))


def _likely_step(counting: Fit, effect: float) -> float:
    """The answers show only the count of steps, and not their size.

    It is likely to be one that makes a column count once, or else the power of ten nearest to a step's effect.
    """
    tape, sample = counting.tape, counting.sample
    gradients = tape.derivatives(sample, tape.constants, counting.values, np.ones(len(sample)))[0]
    slopes = [np.abs(gradients[node]).max() for node in tape.nodes if isinstance(node, Column)]
    steps = [simplest(0.999 / slope, 1.001 / slope) for slope in slopes if 0 < slope < 1]
    return next((step for step in steps if digits(step) == 1), 10.0 ** round(np.log10(effect)))
