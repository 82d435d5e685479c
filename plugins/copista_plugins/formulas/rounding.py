"""Find how the original rounds, and give the formula its constants and its last steps."""

import itertools
from typing import Any

import attrs
import numpy as np

from copista import Space
from copista.plugin import Array, Points
from copista.programs import Expression, Round, Step, call, evaluate
from copista_plugins.formulas.constants import length, with_round_constants
from copista_plugins.formulas.fitting import Effort, Fit, fitted
from copista_plugins.formulas.lowering import Lowering
from copista_plugins.formulas.nodes import TINY, Extreme, Function, Node, Power, add, constant
from copista_plugins.formulas.products import as_product
from copista_plugins.formulas.pruning import pruned
from copista_plugins.formulas.sample import Ending, Sample
from copista_plugins.formulas.tidying import flattened
from copista_plugins.formulas.trees import rebuilt

_MODES: dict[float, tuple[Any, ...]] = {0.0: ("half up", "half even", "half away"), 0.5: ("down",), -0.5: ("up",)}
"""The ways to round, by how many steps the number behind an answer lies above it on average."""
_DECIMAL_SLACK = 1e-9


@attrs.frozen(eq=False)
class Finished:
    """A formula as the copy will compute it."""

    fit: Fit
    expression: Expression

    def predict(self, points: Points) -> Array:
        return evaluate(self.expression, points)[:, None]


def finished(fit: Fit, space: Space, effort: Effort, is_exact: bool = True, name: str = "unrounded") -> Finished:
    """With the rounding that gives the most answers, from the shortest constants. If not `is_exact`, they stay.

    `name` is that of the step before the rounding.
    """
    sample, step = fit.sample, fit.sample.ending.step
    if not is_exact:
        return _with_ending(fit, sample, space, _MODES[0], name)[0]
    options: list[tuple[float, int, Finished]] = []
    for turn, (offset, modes) in enumerate(_MODES.items() if step else [(0.0, _MODES[0])]):
        shift = offset * step
        ending = attrs.evolve(sample.ending, floor=sample.ending.floor + shift, cap=sample.ending.cap + shift)
        shifted = Sample(sample.points, sample.answers + shift, ending)
        start = fitted(flattened(add(constant(shift), fit.root)), shifted, effort) if shift else fit
        short = pruned(start, effort, merges_cells=True)
        for form in filter(None, (short.root, as_product(short.root))):
            rounded = with_round_constants(short if form is short.root else Fit(form, shifted), effort)
            one, wrong = _with_ending(rounded, sample, space, modes, name)
            options.append((length(rounded) + 200 * wrong / len(sample) + turn / 3, len(options), one))
        if (
            wrong < len(sample) / 50
            and length(rounded) <= 3 * len(rounded.tape.constants)
            and step < np.ptp(sample.answers) / 5_000
        ):
            break  # a fine step is nearly always to the nearest
    return min(options)[-1]


def _with_ending(fit: Fit, sample: Sample, space: Space, modes: tuple[Any, ...], name: str) -> tuple[Finished, int]:
    """The best of these ways to round, and how many answers it gets wrong."""
    root = _defined_everywhere(fit)
    value = _limited(Lowering(root, space).expressions[root], sample.ending, sample.points)
    options: list[Expression] = [value]
    if step := sample.ending.step:
        unrounded = value if isinstance(value, Step) else Step(name, value)
        options = [Round(unrounded, step, mode, slack) for slack, mode in itertools.product((_DECIMAL_SLACK, 0), modes)]
    wrong = [
        int(np.sum(~(np.abs(evaluate(one, sample.points) - sample.answers) <= sample.ending.tolerance)))
        for one in options
    ]
    return Finished(fit, options[int(np.argmin(wrong))]), min(wrong)


def _defined_everywhere(fit: Fit) -> Node:
    """The search keeps the argument of a logarithm or a power above 0. Where the formula relies on that, it says so."""

    def limited(old: Node, node: Node) -> Node:
        needs_positive = isinstance(old, Power) or (isinstance(old, Function) and old.name == "log")
        if not needs_positive or (least := fit.values[old.children[0]].min()) > 0:
            return node
        if least == 0 and isinstance(old, Power) and old.constants[0] > 0:
            return node
        return node.but(children=[Extreme(children=[*node.children, constant(TINY)], is_greatest=True)])

    return rebuilt(fit.root, limited)


def _limited(value: Expression, ending: Ending, points: Points) -> Expression:
    """The lowest or highest answer is a limit only if the formula would go past it."""
    values = evaluate(value, points)
    is_floored, is_capped = (values < ending.floor - ending.step).any(), (values > ending.cap + ending.step).any()
    if not (is_floored or is_capped):
        return value
    value = value if isinstance(value, Step) else Step("before limits", value)
    value = call("max", value, ending.floor) if is_floored else value
    return call("min", value, ending.cap) if is_capped else value
