"""The formulas from which a search starts: one effect for each input that matters, joined in each of a few ways."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from copista_plugins.formulas.grids import Input
from copista_plugins.formulas.nodes import (
    Extreme,
    Function,
    Node,
    Table,
    add,
    apply,
    constant,
    filled,
    multiply,
    weighted,
)
from copista_plugins.formulas.sample import Sample
from copista_plugins.formulas.survey import Survey
from copista_plugins.formulas.terms import column_node
from copista_plugins.formulas.trees import evaluated, walk

_CERTAINTIES = (1.0, 100.0)  # a probability, and a percentage
_INVERSES: dict[str, Callable[[Any], Any]] = {
    "logistic": lambda share: np.log(share / (1 - share)),
    "hazard": lambda share: np.log(-np.log1p(-share)),
}


def starts(sample: Sample, survey: Survey) -> Iterator[Node]:
    """Each has yet to be fitted."""
    answers = sample.answers[~sample.is_limited] if (~sample.is_limited).any() else sample.answers
    usual = float(np.median(answers))
    inputs = [input for input in survey.relevant if len(np.unique(sample.values(input))) > 1]
    sloped = [input for input in inputs if input in survey.sloped]
    grids = [survey.grids[input] for input in inputs if input not in sloped]

    def lines() -> list[Node]:
        return [weighted(0, column_node(input, sample)) for input in sloped]

    def effects(with_logarithms: bool) -> list[Node]:
        positive = [input for input in sloped if input.low > 0 and with_logarithms]
        logarithms = [weighted(0, apply("log", column_node(input, sample))) for input in positive]
        return [*(filled(grid, 0) for grid in grids), *lines(), *logarithms]

    yield add(constant(usual), *effects(False))
    if len(inputs) > 1:
        factors = [*(filled(grid, 1) for grid in grids), *(add(constant(1), line) for line in lines())]
        yield add(constant(0), multiply(constant(usual), *factors))
        for is_greatest in (False, True):
            yield Extreme(
                children=[_envelope(sample, survey, input, is_greatest) for input in inputs], is_greatest=is_greatest
            )
    if answers.min() < 0 or not sloped or usual <= 0:
        return
    yield apply("exp", add(constant(np.log(usual)), *effects(True)))
    if (top := next((top for top in _CERTAINTIES if usual < top >= sample.answers.max()), None)) is not None:
        for name, inverse in _INVERSES.items():
            yield weighted(top, apply(name, add(constant(inverse(usual / top)), *effects(True))))


def _envelope(sample: Sample, survey: Survey, input: Input, is_below: bool) -> Node:
    """A table or a line in one input that runs along the lowest answers, or along the highest."""
    share = 0.05 if is_below else 0.95
    if input not in survey.sloped:
        grid = survey.grids[input]
        cells = [sample.answers[rows] if rows.any() else sample.answers for rows in sample.indicators(grid)]
        return Table(grid=grid, constants=[np.quantile(answers, share) for answers in cells])
    column = column_node(input, sample)
    values = column.value(sample, column.constants, ())
    bands = [band for band in np.array_split(np.argsort(values), 8) if len(band)]
    centres, edges = (
        [np.median(values[band]) for band in bands],
        [np.quantile(sample.answers[band], share) for band in bands],
    )
    slope, intercept = np.linalg.lstsq(np.c_[centres, np.ones(len(bands))], edges)[0]
    return add(constant(intercept), weighted(slope, column))


def with_other_links(root: Node, sample: Sample) -> Iterator[Node]:
    """The formula with its outermost link exchanged. Links differ little, so a wrong one often wins early."""
    link = next((node for node in reversed(walk(root)) if isinstance(node, Function) and node.name != "log"), None)
    top = next((top for top in _CERTAINTIES if top >= sample.answers.max()), None)
    if link is not None and top is not None and sample.answers.min() >= 0:
        inner = evaluated(link.children[0], sample)
        for name, inverse in _INVERSES.items():
            if name != link.name:
                shift = np.median(inverse(np.clip(sample.answers / top, 1e-4, 1 - 1e-4)) - inner)
                yield weighted(top, apply(name, add(constant(shift), link.children[0])))
