"""The recoverer of rules that stand before a model."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

import attrs
import numpy as np

from copista.features import percent
from copista.plugin import Array, Points, Recoverer, Recovery, Run
from copista.programs import Expression, If, Output, Program, Programmed, ProgrammedRegressor
from copista_plugins.composite.gate_search import GateSearch
from copista_plugins.composite.parts import CopiedPart, joined_evidence
from copista_plugins.loops.recovering import Recovering, recoverers_besides
from copista_plugins.probing import NO_ANSWER, AnswerLog, Case, Outcome, are_same, is_answered, looks_chosen
from copista_plugins.probing.answers import answers_of
from copista_plugins.structure.copies import expressions_of
from copista_plugins.structure.edges import EdgeFinder
from copista_plugins.structure.evidence import pairs_for
from copista_plugins.structure.learner import Claim
from copista_plugins.structure.recoverer import edge_finder, obstacle_in, valid_answers
from copista_plugins.structure.rule_list import RuleList

_LEAST_QUERIES = 3_000
_MOST_COLUMNS, _MOST_CLASSES = 100, 12
_FIRST_DRAWS = 400
_LEAST_REPEATS, _MOST_FIXED = 4, 4  # of one score among the draws, for it to be a rule's; and how many there may be
_STARTS = 200
_CERTAIN = 32.0


@attrs.frozen
class Gate(Recoverer):
    """Finds the rules that hold whatever the other columns are. The rows that they leave get a run of their own."""

    order: ClassVar[float] = 60

    def suits(self, run: Run) -> bool:
        is_small = len(run.space.columns) <= _MOST_COLUMNS and len(run.labels) <= _MOST_CLASSES
        return run.remaining >= _LEAST_QUERIES and is_small and not _obstacle_in(run)

    def recover(self, run: Run) -> Recovery:
        if obstacle := _obstacle_in(run):
            return Recovery(reason=obstacle)
        draws = run.reference.draw(min(_FIRST_DRAWS, run.remaining // 20), run.rng)
        fixed = None if run.learn_from == "labels" else _repeated(answers_of(run, draws))
        if fixed is not None and not len(fixed):
            return Recovery(reason="")
        log = AnswerLog(run.space, lambda points: _codes(answers_of(run, points), fixed))
        known = valid_answers(run)
        log.add(known.points, _codes(known.labels if known.original_scores is None else known.original_scores, fixed))
        log.ask(draws)
        finder = edge_finder(run)
        search = GateSearch(run, log, finder, None if fixed is None else len(fixed))
        gate = search.search()
        rules = gate.rules

        def is_left(points: Points) -> Array:
            return np.asarray(rules.firing(points).argmax(axis=0) == len(rules.rules))

        share = 1 - float(is_left(run.reference.draw(5_000, run.rng)).mean())
        if not rules.rules or share > 0.99:
            return Recovery(reason="no rule held whatever the other columns were")
        conditions = expressions_of([rule.conditions for rule in rules.rules], finder.draws)
        outcome = Outcome(targeted=sum(one.tests for one in gate.found))
        outcome.mistakes += [(log.points[at], log.answers[at]) for at in gate.exceptions()]
        _add_cases(outcome, rules, log, finder, run, fixed)
        finder.vocabulary.share(run.facts)
        rest = run.within(is_left)
        candidate = rest.complete(Recovering(recoverers_besides(self, rest)))
        part = CopiedPart.of(candidate.copy, rest, candidate.task.labels)
        copy = (
            _of_labels(run, conditions, rules, part)
            if fixed is None
            else _of_scores(run, conditions, fixed[rules.labels[:-1]], part)
        )
        reason = "its parts passed their tests" if part.is_confirmed else "budget"
        return Recovery(copy=attrs.evolve(copy, details=_details(run, rules, outcome, share, part)), reason=reason)


def _obstacle_in(run: Run) -> str | None:
    return (
        "the target cannot hold rules before a model"
        if run.target and "programs" not in run.target.supports
        else obstacle_in(run)
    )


def _repeated(scores: Array) -> Array:
    """The scores that unrelated rows share, if most rows do not. A score that a person has fixed is a round one."""
    distinct, counts = np.unique(scores[is_answered(scores)], axis=0, return_counts=True)
    least = max(_LEAST_REPEATS, 4 * np.quantile(counts, 0.9)) if len(counts) else 0
    counts = counts * np.array([looks_chosen(round(one, 9)) for one in distinct[:, -1].tolist()], dtype=int)
    return np.asarray(distinct[np.argsort(-counts, kind="stable")][: min(np.sum(counts >= least), _MOST_FIXED)])


def _codes(answers: Array, fixed: Array | None) -> Array:
    """Labels as they are. For scores, the position among the fixed ones, or the number of those."""
    if fixed is None:
        return answers
    codes = np.column_stack([*(are_same(answers, one) for one in fixed), np.ones(len(answers))]).argmax(axis=1)
    return np.where(is_answered(answers), codes, NO_ANSWER)


def _add_cases(
    outcome: Outcome, rules: RuleList, log: AnswerLog, finder: EdgeFinder, run: Run, fixed: Array | None
) -> None:
    """For each condition, a pair of rows on either side of it. Outside a rule, the model may give the same label."""
    for position, rule in enumerate(rules.rules):
        others = log.points[(log.answers != rule.label) & (rules.predict(log.points) == NO_ANSWER)]
        for at, condition in enumerate(rule.conditions):
            starts = finder.draws.inside(rule.without(at).conditions, _STARTS)
            is_own = np.isin(np.arange(starts.shape[1]), [c for one in rule.conditions for c in one.quantity.columns])
            starts = np.where(is_own, starts, others[run.rng.integers(len(others), size=len(starts))])
            claims = [
                Claim(condition, some, partial(rules.is_decided_by, position)) for some in np.array_split(starts, 4)
            ]
            pairs = pairs_for(claims, rules.predict, finder.draws, run.rows)
            for words, pair in pairs:
                if (
                    len(pair)
                    and (labels := log.ask(pair))[0] == rule.label
                    and labels[1] not in (rule.label, NO_ANSWER)
                ):
                    outcome.cases.append(Case(words, pair, labels if fixed is None else answers_of(run, pair)))
                    break
            else:
                outcome.unpaired.append(pairs[0][0])


def _of_labels(run: Run, conditions: Sequence[Expression], rules: RuleList, part: CopiedPart) -> Programmed:
    codes, labels = rules.labels[:-1], run.labels
    log_scores = [
        If(conditions, np.where(codes == at, 0, -_CERTAIN), own) for at, own in enumerate(part.log_scores(labels))
    ]
    label = If(conditions, codes, part.code(labels))
    return Programmed(Program([Output("label", "label", [label], log_scores=log_scores)]), len(labels))


def _of_scores(run: Run, conditions: Sequence[Expression], fixed: Array, part: CopiedPart) -> ProgrammedRegressor:
    values = [If(conditions, own, rest) for own, rest in zip(fixed.T, part.scores(), strict=True)]
    return ProgrammedRegressor(Program([Output("score", "number", values)]), cutoffs=run.cutoffs)


def _details(run: Run, rules: RuleList, outcome: Outcome, share: float, part: CopiedPart) -> dict[str, Any]:
    count = f"{len(rules.rules)} rule{'s' * (len(rules.rules) > 1)}"
    form = (
        f"{count} before a {part.family}" if "evidence" in part.details else f"{count} before a model ({part.family})"
    )
    note = (
        f"The rules decide {percent(share)} of the synthetic points. Each has a sharp edge, and together they have "
        f"agreed with the original on {outcome.targeted:,} rows, most of them chosen to show them wrong. "
        + f"They get {len(outcome.mistakes):,} answers wrong, so an earlier rule is missing. " * bool(outcome.mistakes)
        + "The rest of this paragraph is about the rows that they leave."
    )
    own = outcome.details(form, run.space, run.labels)
    evidence = joined_evidence(form, [own, part.details], part.is_confirmed and not outcome.mistakes)
    evidence["hidden_share"] = part.details["evidence"]["hidden_share"] if part.is_confirmed else 1.0
    return {
        "family": form,
        "notes": [note, *part.details.get("notes", ())],
        "evidence": evidence,
        "rules": len(rules.rules),
    }
