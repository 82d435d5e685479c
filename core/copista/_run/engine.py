"""Drive a run from its plan to its result."""

import importlib.metadata
import platform
import warnings
from contextlib import nullcontext, suppress
from typing import Any

import attrs
import numpy as np
from threadpoolctl import threadpool_limits

from copista._arrays import Points
from copista._errors import CopistaError, CopistaWarning
from copista._forms.fitted import Copy, Fitted
from copista._hooks import Progress
from copista._labelled import Labelled
from copista._model import Model
from copista._oracle import Oracle
from copista._registry import name_of, registry
from copista._result import Result, Rung
from copista._run.caller import Caller
from copista._run.checks import check_log, recheck
from copista._run.evaluation import Compared, Evaluation
from copista._run.fitting import Candidate
from copista._run.ledger import Ledger
from copista._run.plan import Plan
from copista._run.rows import Evidence, Rows
from copista._run.run import Generators, Run, Step

_PROBE = 8
_MOST_IDLE_STEPS = 100


def execute(plan: Plan) -> Result:
    with plan.oracle.opened() if plan.oracle else nullcontext() as oracle, threadpool_limits(plan.threads):
        return _Engine(plan, oracle).result()


def judging_size(budget: int) -> int:
    """A tenth of a small budget, falling to a twentieth, and never over 20,000."""
    return max(min(budget // 10, 300), min(budget // 20, 20_000))


class _Engine:
    def __init__(self, plan: Plan, oracle: Oracle | None) -> None:
        self.plan, self.generators = plan, Generators(plan.seed)
        self.rows, self.held_out = plan.rows, plan.test_rows
        if not len(plan.test_rows):
            spare = plan.budget - int(plan.space.count) if plan.lists_space else plan.budget // 10
            self.rows, self.held_out = plan.rows.split(spare, self.generators("rows"))
        self.reference = plan.reference.build(Evidence(plan.space, self.rows.points, self.generators("reference")))
        caller = Caller(oracle, plan.space, plan.batch_size) if oracle else None
        self.ledger = Ledger(caller, plan.space, plan.budget, self.notify)
        self.run = Run(plan, self.ledger, self.reference, self.rows.points, self.generators, self.notify)

    def notify(self, stage: str, queries: int) -> None:
        progress = Progress(stage, queries, self.plan.budget)
        registry().manager.hook.copista_progress(progress=progress)
        if self.plan.progress:
            self.plan.progress(progress)

    def result(self) -> Result:
        plan, run = self.plan, self.run
        candidate = self.fit_listed() if plan.lists_space else self.fit_sampled()
        copy, classes = candidate.copy.finished(), self.ledger.classes.labels[: candidate._task.classes]
        self.notify("judging", self.ledger.spent)
        evaluation = self.evaluate(run._view.widened(copy))
        if len(self.ledger.classes) == 1:
            warnings.warn(
                f"THE ORIGINAL GAVE ONE CLASS ONLY, {classes[0]!r}, to every row. The copy is a constant, and its "
                "error says nothing. The space is probably wrong: check its ranges, units and level names, or give "
                "some real rows.",
                CopistaWarning,
                stacklevel=4,
            )
        model = Model(
            space=run._view.space,
            copy=copy,
            labels=tuple(classes),
            fidelity=evaluation.synthetic.fidelity(),
            real_fidelity=evaluation.real.fidelity() if evaluation.real else None,
            provenance={"settings": plan.settings(), "queries": self.ledger.spent, "versions": _versions()},
        )
        ladder = [Rung.of(tried) for tried in run._tried] if len(run._tried) > 1 else []
        return Result(
            model=model,
            queries=self.ledger.spent,
            fidelity=evaluation.synthetic.fidelity(),
            real_fidelity=model.real_fidelity,
            scores={name_of(metric): metric.score(evaluation) for metric in plan.metrics},
            details=copy.details if isinstance(copy, Fitted) else {},
            stopped=run._stopped or "finished",
            history=tuple(run.history),
            ladder=tuple(sorted(ladder, key=lambda rung: rung.size)),
            seconds=run._seconds,
            rows=len(plan.rows),
        )

    def fit_listed(self) -> Candidate:
        listing = self.plan.space._listing()
        self.ledger.query(listing[:_PROBE])
        self.ledger.query(listing)
        self.run.stop("every row")
        return self.note(self.run.fit())

    def fit_sampled(self) -> Candidate:
        plan, ledger, run = self.plan, self.ledger, self.run
        rechecks = min(plan.budget // 100, 20)
        unlabelled = 0 if self.holds_log else len(self.held_out)
        ledger.reserved = judging_size(plan.budget) + unlabelled + rechecks
        if self.rows.labels is not None:
            ledger.enter(self.rows.points, self.rows.labels)
        logged = run.seen
        # A few rows go first, so that a wrong set-up costs next to nothing.
        ledger.query(self.reference.draw(min(_PROBE, plan.budget // 4), self.generators("probe")))
        probe = run.seen[len(logged) :]
        recheck(ledger, probe[:rechecks][::-1], can_stop=True)
        check_log(ledger, logged[: min(plan.budget // 20, 100)])
        if not len(logged):
            ledger.query(self.rows.points[: ledger.remaining // 4], real=True)
        candidate = self.drive()
        # Points at the boundary would show rounding in the original, so those asked again are the earliest.
        recheck(ledger, (probe + run.validation + run.seen[len(logged) + len(probe) :][:rechecks])[:rechecks], False)
        return candidate

    def drive(self) -> Candidate:
        run, candidate, idle = self.run, None, 0
        while run._stopped is None and idle < _MOST_IDLE_STEPS:
            before = self.ledger.spent
            if (latest := self.plan.loop.step(run)) is None:
                break
            candidate = self.note(latest)
            idle = idle + 1 if self.ledger.spent == before else 0
        if candidate is None:
            raise CopistaError(f'the loop "{name_of(self.plan.loop)}" ended without a copy')
        return candidate

    def note(self, candidate: Candidate) -> Candidate:
        points, error = len(candidate._task.data), candidate.validation_error
        step = Step(queries=self.ledger.spent, points=points, validation_error=error, seconds=self.run._seconds)
        self.run.history.append(step)
        return candidate

    @property
    def holds_log(self) -> bool:
        """Whether the held-out rows come with the original's answers."""
        return self.plan.rows.labels is not None and not len(self.plan.test_rows)

    def evaluate(self, copy: Copy) -> Evaluation:
        plan = self.plan
        real = self.compare_real(copy, self.held_out) if len(self.held_out) or not plan.oracle else None
        if plan.lists_space:
            where = f"all {int(plan.space.count):,} possible rows, each counted once"
            synthetic = attrs.evolve(self.compare(copy, self.judged(plan.space._listing()), where), exact=True)
        elif plan.oracle or real is None:
            draws = self.reference.draw(judging_size(plan.budget), self.generators("judging"))
            synthetic = self.compare(
                copy, self.judged(draws), f"fresh synthetic points drawn {self.reference.description}"
            )
        else:
            synthetic = real
        return Evaluation(space=plan.space, copy=copy, synthetic=synthetic, real=real if len(self.held_out) else None)

    def compare_real(self, copy: Copy, rows: Rows) -> Compared:
        if self.holds_log and rows.labels is not None:
            logged = Labelled(rows.points, self.ledger.classes.codes(rows.labels))
            return self.compare(copy, logged, "held-out rows of the log")
        answers = self.ledger.query(rows.points, "judging", real=True)
        where = "real test rows" if len(self.plan.test_rows) else "held-out real rows"
        compared = self.compare(copy, Labelled(answers.points, answers.labels), where)
        return attrs.evolve(compared, truth=rows[answers.index].labels)

    def judged(self, points: Points) -> Labelled:
        answers = self.ledger.query(points, "judging")
        return Labelled(answers.points, answers.labels)

    def compare(self, copy: Copy, data: Labelled, where: str) -> Compared:
        ours = copy.predict(data.points) if len(data) else np.empty(0, dtype=np.intp)
        classes = self.ledger.classes.labels
        return Compared(points=data.points, original=data.labels, copy=ours, classes=classes, measured_on=where)


def _versions() -> dict[str, Any]:
    versions = {"python": platform.python_version()}
    for package in ("copista", "numpy", "pandas", "scikit-learn", "torch", "xgboost"):
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    return versions
