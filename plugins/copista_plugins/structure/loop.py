"""The loop that looks for a short form, and otherwise makes an ordinary copy."""

from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

import attrs
import numpy as np

from copista.features import percent
from copista.plugin import Candidate, Labelled, Labels, Leveled, Loop, Points, Run, resolve
from copista_plugins.structure.answers import NO_ANSWER, AnswerLog, differ
from copista_plugins.structure.conditions import Quantity, Vocabulary
from copista_plugins.structure.draws import Draws
from copista_plugins.structure.edges import EdgeFinder
from copista_plugins.structure.search import Finding, Limits, Search
from copista_plugins.training.cores import one_blas_thread

_LEAST_QUERIES = 600
_MOST_LEVELS = 2_000  # in all the columns together
_MOST_KNOWN = 3_000  # earlier answers that the search fits; a finished form is checked against the rest
_FIRST_SHARE = 0.1  # of the budget, which the alternating loop spends on plain draws in any case
_DRAWS = 600
_ENOUGH_OF_A_CLASS = 20


@attrs.frozen
class Structure(Loop):
    """Tests whether the original is a rule list, a tree, a points card or a linear model, and recovers it if so.

    If not, the run goes on as the alternating loop, and the answers so far train its copy.
    """

    defaults: ClassVar[Mapping[str, str]] = {"sampler": "adaptive"}

    @one_blas_thread()
    def step(self, run: Run) -> Candidate | None:
        """The first step is the whole search."""
        if "ordinary" not in run.state:
            budget, drawn = run.remaining, 0
            if _can_search(run):
                finding, drawn = _search(run)
                if finding:
                    return _finished(run, finding)
            first = max(_FIRST_SHARE * budget - drawn, 1) / max(run.remaining, 1)
            run.state["ordinary"] = resolve("loop", {"name": "alternating", "first": min(first, _FIRST_SHARE)})
        ordinary: Loop = run.state["ordinary"]
        return ordinary.step(run)


def _can_search(run: Run) -> bool:
    levels = sum(len(column.values) for column in run.space.columns if isinstance(column, Leveled))
    return run.learn_from == "labels" and not run.exclude and run.remaining >= _LEAST_QUERIES and levels <= _MOST_LEVELS


def _search(run: Run) -> tuple[Finding | None, int]:
    """The finding, and how many queries went on plain draws."""
    known = run.seen + run.validation
    known = known[np.flatnonzero(~differ(run.space.snap(known.points), known.points).any(axis=1))]
    log = AnswerLog(run.space, partial(_labels, run))
    some = known[np.sort(run.rng.permutation(len(known))[:_MOST_KNOWN])]
    log.add(some.points, some.labels)

    before = run.remaining
    draws = _first_draws(run, log)
    drawn = before - run.remaining
    if len(np.unique(draws.labels)) < 2:
        return None, drawn

    vocabulary = Vocabulary(run.space)
    may_derive = run.target is None or "derived columns" in run.target.supports
    declared = [Quantity(name, expression) for name, expression in run.derived.items()]
    finder = EdgeFinder(Draws(vocabulary, run.rng), declared if may_derive else None)
    limits = Limits(
        reference=run.reference,
        remaining=lambda: run.remaining,
        forms=("linear", "trees") if run.forms is None else run.forms,
        known=known,
        real_rows=run.rows,
    )
    finding = Search(log, finder, draws, limits).find()
    if thresholds := vocabulary.thresholds():
        run.hints["thresholds"] = thresholds
    return finding, drawn


def _labels(run: Run, points: Points) -> Labels:
    answers = run.query(points)
    labels = np.full(len(points), NO_ANSWER, dtype=np.intp)
    labels[answers.index] = answers.labels
    return labels


def _first_draws(run: Run, log: AnswerLog) -> Labelled:
    """A few hundred draws from the reference, and more if nearly all of them get one label."""
    most = int(_FIRST_SHARE * run.remaining)
    points = run.reference.draw(min(_DRAWS, most), run.rng)
    labels = log.ask(points)
    while len(points) < most:
        counts = np.bincount(labels[labels != NO_ANSWER], minlength=1)
        if counts.sum() - counts.max() >= _ENOUGH_OF_A_CLASS:
            break
        points = np.concatenate([points, run.reference.draw(min(len(points), most - len(points)), run.rng)])
        labels = log.ask(points)
    return Labelled(points[labels != NO_ANSWER], labels[labels != NO_ANSWER])


def _finished(run: Run, finding: Finding) -> Candidate:
    learner, outcome = finding.learner, finding.outcome
    evidence: dict[str, Any] = {
        "form": learner.name,
        "confirmed": outcome.is_passed,
        "fresh_tests": outcome.fresh,
        "targeted_tests": outcome.targeted,
        "hidden_share": outcome.hidden_share,
        "pairs": [pair.to_dict(run.space, run.labels) for pair in outcome.pairs],
        "unpaired": outcome.unpaired,
    }
    details = {"family": learner.name, "notes": _notes(finding, run.remaining), "evidence": evidence}
    run.stop(f"a {learner.name} passed its tests" if outcome.is_passed else "budget")
    return run.candidate(attrs.evolve(learner.copy(len(run.labels)), details=details))


def _notes(finding: Finding, remaining: int) -> list[str]:
    name, outcome = finding.learner.name, finding.outcome
    if not outcome.is_passed:
        return [
            f"The budget ended before this {name} had passed its tests, so take it as an approximation.",
            "Some of its parts may be wrong, and the original may have others. A larger budget would tell.",
        ]
    return [
        f"Since its last correction, it has agreed with the original on {outcome.fresh:,} fresh draws and on "
        f"{outcome.targeted:,} rows chosen to show it wrong.",
        f"That is evidence, not proof: a rule that decides under {percent(outcome.hidden_share)} of such draws could "
        "still be hidden.",
        f"{remaining:,} queries of the budget are left.",
    ]
