"""The recoverer of an original in which a condition chooses between two cards, or two linear models."""

from collections.abc import Iterator
from typing import Any, ClassVar

import attrs
import numpy as np
from scipy.special import expit

from copista.plugin import Array, Labelled, Points, Recoverer, Recovery, Run
from copista.programs import If, Output, Program, Programmed
from copista_plugins.composite.parts import CopiedPart, joined_evidence
from copista_plugins.loops.recovering import Recovering
from copista_plugins.structure.conditions import Among, Condition, Side, Vocabulary
from copista_plugins.structure.copies import CopyBuilder
from copista_plugins.structure.draws import Draws
from copista_plugins.structure.recoverer import Structure, obstacle_in, valid_answers
from copista_plugins.structure.rule_list import Rule, RuleList
from copista_plugins.structure.sums import MOST_WEIGHTS, Slope, Sums, card_features, linear_features

_LEAST_QUERIES, _LEAST_ANSWERS, _MOST_ANSWERS = 3_000, 1_000, 6_000
_FITTED = 4  # conditions, of those that promise the most
_LEAST_SHARE = 0.05  # of the answers, in a segment
_REASSIGNMENTS = 2
_MOST_LOSS = 0.65  # as a share of the loss of one sum for all rows
_RIDGE, _NEWTON_STEPS = 0.02, 12


@attrs.frozen
class Segments(Recoverer):
    """Reads the answers that earlier searches have left. It asks nothing unless two sums fit far better than one."""

    order: ClassVar[float] = 70

    def suits(self, run: Run) -> bool:
        return run.remaining >= _LEAST_QUERIES and not _obstacle_in(run)

    def recover(self, run: Run) -> Recovery:
        if obstacle := _obstacle_in(run):
            return Recovery(reason=obstacle)
        vocabulary = Vocabulary.of_facts(run.space, run.facts)
        if (condition := _best_condition(vocabulary, valid_answers(run)[-_MOST_ANSWERS:])) is None:
            return Recovery(reason="")
        parts = []
        for side, queries in ((condition, run.remaining // 2), (vocabulary.opposite(condition), None)):
            part = run.within(side.holds, queries)
            candidate = part.complete(Recovering((Structure(only_sums=True),)))
            parts.append(CopiedPart.of(candidate.copy, part, candidate.task.labels))
        fitted = CopyBuilder([condition], Draws(vocabulary, run.rng), 2).rule_list(
            RuleList((Rule((condition,), 0),), 1)
        )
        (choice,) = fitted.lowered(run.space).outputs[0].values
        assert isinstance(choice, If)
        first, second = (part.log_scores(run.labels) for part in parts)
        label = If(choice.conditions, [parts[0].code(run.labels)], parts[1].code(run.labels))
        log_scores = [If(choice.conditions, [one], other) for one, other in zip(first, second, strict=True)]
        program = Program([Output("label", "label", [label], log_scores=log_scores)])
        is_confirmed = all(part.is_confirmed for part in parts)
        copy = Programmed(program, len(run.labels), _details(parts, is_confirmed))
        return Recovery(copy=copy, reason="both segments passed their tests" if is_confirmed else "budget")


def _obstacle_in(run: Run) -> str | None:
    if run.learn_from != "labels":
        return "it works on labels"
    return (
        "the target cannot hold segments" if run.target and "programs" not in run.target.supports else obstacle_in(run)
    )


def _details(parts: list[CopiedPart], is_confirmed: bool) -> dict[str, Any]:
    form = f"{parts[0].family} for one segment and a {parts[1].family} for the other"
    notes = [
        f"{title} segment: {' '.join(notes)}"
        for title, part in zip(("First", "Second"), parts, strict=True)
        if (notes := part.details.get("notes"))
    ]
    return {
        "family": form,
        "notes": notes,
        "evidence": joined_evidence(form, [one.details for one in parts], is_confirmed),
    }


def _best_condition(vocabulary: Vocabulary, data: Labelled) -> Condition | None:
    """The answers are taken as the commonest label against the others."""
    slopes = [feature for feature in linear_features(vocabulary) if isinstance(feature, Slope)]
    features = (*card_features(vocabulary), *slopes)
    if len(data) < _LEAST_ANSWERS or len(features) > MOST_WEIGHTS:
        return None
    table = np.column_stack([Sums(features, np.zeros((1, 1)), np.zeros(1)).table(data.points), np.ones(len(data))])
    targets = (data.labels == np.bincount(data.labels).argmax()).astype(float)
    loss, chances = _regression(table, targets)
    # How much the weights would gain by differing in some rows is judged from the gradient there (a score test).
    curvatures = chances * (1 - chances) + 0.01
    root = np.linalg.cholesky(table.T @ (table * curvatures[:, None]) + np.eye(table.shape[1]))
    gradients = np.linalg.solve(root, (table * (targets - chances)[:, None]).T).T

    def promise(condition: Condition) -> float:
        inside = condition.holds(data.points)
        share = curvatures[inside].sum() / curvatures.sum()
        is_large = _LEAST_SHARE < inside.mean() < 1 - _LEAST_SHARE
        return float(np.square(gradients[inside].sum(axis=0)).sum() / (share * (1 - share))) if is_large else 0.0

    def loss_of(condition: Condition) -> float:
        inside = condition.holds(data.points)
        return sum(_regression(table[rows], targets[rows])[0] for rows in (inside, ~inside))

    promising = sorted(_candidates(vocabulary, data, gradients), key=promise, reverse=True)[:_FITTED]
    losses = {condition: loss_of(condition) for condition in promising if promise(condition)}
    best = min(losses, key=losses.__getitem__, default=None)
    if isinstance(best, Among) and best.quantity.columns[0] in vocabulary.leveled:
        for _ in range(_REASSIGNMENTS):
            best = _reassigned(best, vocabulary, data.points, table, targets)
        losses[best] = loss_of(best)
    is_imperfect = loss > 0.03 * len(data)
    return best if best and is_imperfect and losses[best] < _MOST_LOSS * loss else None


def _reassigned(condition: Among, vocabulary: Vocabulary, points: Points, table: Array, targets: Array) -> Among:
    """Each level goes to the side whose weights suit its rows best. Both sides are fitted without half of the rows."""
    inside, (position,) = condition.holds(points), condition.quantity.columns
    is_fitted, losses = np.arange(len(points)) % 2 == 0, np.zeros((2, len(points)))
    for half in (is_fitted, ~is_fitted):
        for own, side in zip(losses, (inside, ~inside), strict=True):
            scores = table[~half] @ _weights(table[side & half], targets[side & half])
            own[~half] = np.minimum(np.logaddexp(0, scores) - targets[~half] * scores, 3)
    rows = {
        value: Among(condition.quantity, frozenset([value])).holds(points) for value in vocabulary.singles(position)
    }
    values = frozenset(value for value, own in rows.items() if losses[0, own].sum() < losses[1, own].sum())
    return Among(condition.quantity, values) if 0 < len(values) < len(rows) else condition


def _candidates(vocabulary: Vocabulary, data: Labelled, gradients: Array) -> Iterator[Condition]:
    """Each condition on a number, and the sets of levels whose gradients point the same way."""
    yield from (
        one for one in vocabulary.number_conditions() if (one.below if isinstance(one, Side) else not one.negated)
    )
    for position in vocabulary.leveled:
        quantity, values = vocabulary.columns[position], vocabulary.singles(position)
        members = np.array([Among(quantity, frozenset([value])).holds(data.points) for value in values], dtype=float)
        sums = members @ gradients
        order = np.argsort(sums @ np.linalg.svd(sums, full_matrices=False)[2][0] / (members.sum(axis=1) + 5))
        yield from (Among(quantity, frozenset(values[at] for at in order[:count])) for count in range(1, len(values)))


def _regression(table: Array, targets: Array) -> tuple[float, Array]:
    """The log loss of a logistic regression, and its chances."""
    scores = table @ _weights(table, targets)
    return float(np.sum(np.logaddexp(0, scores) - targets * scores)), expit(scores)


def _weights(table: Array, targets: Array) -> Array:
    weights, identity = np.zeros(table.shape[1]), np.eye(table.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = expit(table @ weights)
        curvature = table.T @ (table * (chances * (1 - chances) + 1e-3)[:, None]) + _RIDGE * identity
        weights += np.linalg.solve(curvature, table.T @ (targets - chances) - _RIDGE * weights)
    return weights
