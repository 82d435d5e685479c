"""The recoverer of an original in which a condition chooses between two cards, or two linear models."""

from typing import Any, ClassVar

import attrs
import numpy as np

from copista.plugin import Labelled, Recoverer, Recovery, Run
from copista.programs import If, Output, Program, Programmed
from copista_plugins.composite.parts import CopiedPart, joined_evidence
from copista_plugins.loops.recovering import Recovering
from copista_plugins.structure.conditions import Condition, Vocabulary
from copista_plugins.structure.copies import expressions_of
from copista_plugins.structure.draws import Draws
from copista_plugins.structure.recoverer import Structure, obstacle_in, valid_answers
from copista_plugins.structure.regression import Regression
from copista_plugins.structure.segments import best_segment
from copista_plugins.structure.sums import MOST_WEIGHTS, Slope, card_features, linear_features, table_of

_LEAST_QUERIES, _LEAST_ANSWERS, _MOST_ANSWERS = 3_000, 1_000, 6_000
_LEAST_LOSS = 0.03  # of one sum, for each answer
_MOST_LOSS = 0.65  # of two sums, as a share of that of one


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
        conditions = expressions_of([[condition]], Draws(vocabulary, run.rng))
        first, second = (part.log_scores(run.labels) for part in parts)
        label = If(conditions, [parts[0].code(run.labels)], parts[1].code(run.labels))
        log_scores = [If(conditions, [one], other) for one, other in zip(first, second, strict=True)]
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
    table, ranks = table_of(features, data.points), (data.labels != np.bincount(data.labels).argmax()).astype(np.intp)
    if (loss := Regression.fitted(table, ranks, 2).losses(table, ranks).sum()) < _LEAST_LOSS * len(data):
        return None
    condition, of_two = best_segment(vocabulary, data.points, table, ranks)
    return condition if of_two < _MOST_LOSS * loss else None
