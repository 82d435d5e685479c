"""The recoverer of formulas."""

from typing import ClassVar

import attrs
import numpy as np

from copista.features import percent
from copista.plugin import Array, Recoverer, Recovery, Run
from copista.programs import Expression, Output, Program, ProgrammedRegressor, Step, call
from copista_plugins.formulas.rounds import Finding, Rounds
from copista_plugins.formulas.sample import Ending
from copista_plugins.formulas.survey import Survey, inputs_of
from copista_plugins.probing import AnswerLog, is_answered

_LEAST_QUERIES, _QUERIES_PER_COLUMN = 800, 100
_MOST_COLUMNS = 80
_NEGLIGIBLE = 1e-4  # a worst error, in standard deviations of the answers, that no ordinary copy will beat
_FIRST_DRAWS, _FIRST_SHARE = 500, 0.1
_SCANNED_ROWS, _SCAN_SHARE = 3, 0.2  # of the budget


@attrs.frozen
class Formula(Recoverer):
    """Searches a grammar of sums, products, tables, brackets and limits for a formula that gives every answer."""

    order: ClassVar[float] = 40

    def suits(self, run: Run) -> bool:
        needed = max(_LEAST_QUERIES, _QUERIES_PER_COLUMN * len(run.space.columns))
        return run.remaining >= needed and _obstacle_in(run) is None

    def recover(self, run: Run) -> Recovery:
        if obstacle := _obstacle_in(run):
            return Recovery(reason=obstacle)
        budget, log = run.remaining, AnswerLog.of(run)
        rows = run.reference.draw(min(_FIRST_DRAWS, int(_FIRST_SHARE * budget)), run.rng)
        answers = log.ask(rows)
        rows, answers = rows[is_answered(answers)], answers[is_answered(answers)]
        if len(np.unique(answers[:, -1])) < 2:
            return Recovery(reason="all of its draws got one score")
        if answers.shape[1] == 2 and _total_of(answers) is None:
            return Recovery(reason="it works on one score")

        ending, survey = Ending.of(answers[:, -1], answers[:, -1]), Survey(inputs_of(run))
        inside = rows[(ending.floor < answers[:, -1]) & (answers[:, -1] < ending.cap)]
        starts = inside if len(inside) else rows
        if obstacle := survey.first_look(log, starts[0], ending.step):
            return Recovery(reason=obstacle)
        for start in starts[:_SCANNED_ROWS]:
            if run.remaining > (1 - _FIRST_SHARE - _SCAN_SHARE) * budget:
                survey.extend(log, start[None], ending.step)
        survey.find_units(log, ending.step)
        finding = Rounds(run, log, survey, rows).find()
        survey.share(run.facts)
        if finding is None:
            return Recovery(reason="no short formula came close")
        return _recovery(run, finding, log)


def _obstacle_in(run: Run) -> str | None:
    if (scores := run.seen.original_scores) is None or scores.shape[1] > 2:
        return "it works on one score"
    if run.target and "programs" not in run.target.supports:
        return "the target cannot hold a formula"
    if len(run.space.columns) > _MOST_COLUMNS:
        return f"it takes at most {_MOST_COLUMNS} columns"
    return None if run.remaining >= _LEAST_QUERIES else f"it needs at least {_LEAST_QUERIES} queries"


def _total_of(answers: Array) -> float | None:
    """What two scores always add up to, as probabilities do to 1 and margins to 0."""
    return next((total for total in (1.0, 0.0) if np.allclose(answers.sum(axis=1), total, atol=1e-6)), None)


def _recovery(run: Run, finding: Finding, log: AnswerLog) -> Recovery:
    formula, outcome = finding.formula, finding.outcome
    values: list[Expression] = [Step("score", formula.expression)]
    if log.answers.shape[1] == 2:
        values.insert(0, call("-", _total_of(log.answers), values[0]))
    ending = formula.fit.sample.ending
    errors = np.abs(formula.predict(log.points) - log.answers)[:, -1]
    differing = np.mean(~(errors <= ending.tolerance))
    if outcome:
        details = outcome.details("formula", run.space, run.labels)
        details["evidence"]["tolerance"] = float(ending.step + 10 * ending.tolerance)
        if differing:
            details["notes"].insert(1, f"On {percent(differing)} of all the answers, it is one rounding step off.")
    else:
        note = f"It is an approximation: it differs from {percent(differing)} of the answers that it was shown."
        details = {"family": "formula", "notes": [note], "approximate": True}
    copy = ProgrammedRegressor(Program([Output("score", "number", values)]), details=details, cutoffs=run.cutoffs)
    if outcome:
        return Recovery(copy=copy, reason=outcome.reason("formula"))
    if errors.max() < _NEGLIGIBLE * log.answers[:, -1].std():
        return Recovery(copy=copy, reason="a formula all but gave every answer")
    return Recovery(copy=copy, is_final=False, reason="no formula gave every answer")
