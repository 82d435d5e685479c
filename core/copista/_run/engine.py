"""Drive a run from its plan to its result."""

import importlib.metadata
import platform
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from copista._base.arrays import Array
from copista._base.errors import CopistaError, CopistaWarning, InputError, OracleError
from copista._folder.journal import Judged
from copista._folder.leg import Leg
from copista._forms.fitted import Fitted
from copista._model.model import Model
from copista._registry.arguments import Progress
from copista._registry.plugins import name_of, registry
from copista._run.caller import Caller, Meter
from copista._run.checks import check_log, recheck
from copista._run.conditioning import conditioned
from copista._run.evaluation import Compared
from copista._run.fitting import Candidate
from copista._run.index import fingerprints
from copista._run.judging import Judge, judging_size
from copista._run.ledger import Ledger, Purpose
from copista._run.parity import Groups, Price
from copista._run.plan import Plan
from copista._run.result import Result, Rung
from copista._run.rows import Evidence
from copista._run.run import Generators, Run, Step
from copista._run.workers import workers_for

PROBE = 8
_MOST_PROBES = 8
_MOST_IDLE_STEPS = 100


def execute(plan: Plan) -> Result:
    meter = Meter(plan.max_calls)
    with calling(plan, meter) as caller:
        return Engine(plan, caller, meter, Leg()).result()


@contextmanager
def calling(plan: Plan, meter: Meter) -> Iterator[Caller | None]:
    """Open the original, and then limit the threads, so that the libraries which it loads are limited too."""
    if plan.oracle is None:
        with threadpool_limits(plan.threads):
            yield None
        return
    with workers_for(plan.oracle, plan.executor) as workers, threadpool_limits(plan.threads):
        yield Caller(workers, plan.oracle.manners, plan.decision, plan.batch_size, plan.skip_rejected, meter)


class Engine:
    """Runs one leg. Until `result` is called it sends nothing."""

    def __init__(self, plan: Plan, caller: Caller | None, meter: Meter, leg: Leg) -> None:
        self.plan, self.caller, self.meter, self.leg = plan, caller, meter, leg
        self.generators = Generators(plan.seed, leg.number)
        self.rows, held_out = plan.rows, plan.test_rows
        if not len(plan.test_rows):
            self.rows, held_out = plan.rows.split(plan.split[1], Generators(plan.split[0])("rows"))
        reference = plan.reference.build(Evidence(plan.space, self.rows.points, self.generators("reference")))
        self.reference = conditioned(reference, plan.space, self.generators("constraints"))
        self.ledger = ledger = Ledger(caller, plan.space, plan.budget, self.notify, leg, plan.decision)
        self.run = Run(plan, ledger, self.reference, self.rows.points, self.generators, self.notify)
        self.judge = Judge(plan, ledger, held_out)

        unlabelled = 0 if self.judge.holds_log else len(held_out)
        self.rechecks = min(plan.budget // 100, 20)
        off_list = sum(len(paid.points) for paid in leg.inherited if paid.real or paid.purpose == "check")
        self.lists = plan.lists_space and plan.space.count + len(plan.test_rows) + off_list <= plan.budget
        ledger.reserved = 0 if self.lists else judging_size(plan.budget) + unlabelled + self.rechecks
        listed = leg.judged is not None and leg.judged.exact and not len(plan.test_rows)
        exhausted = leg.judged is not None and not (self.lists or ledger.remaining)
        self.is_spent = bool(leg.number) and (caller is None or listed or exhausted)
        """Whether this leg lives on the answers of earlier ones."""
        self.stored = self.stored_judging() if self.is_spent else None

    def notify(self, stage: str, queries: int) -> None:
        progress = Progress(stage, queries, self.plan.budget)
        registry().manager.hook.copista_progress(progress=progress)
        if self.plan.progress:
            self.plan.progress(progress)

    def result(self) -> Result:
        plan, run = self.plan, self.run
        candidate = self.fit()
        if plan.exclude and not candidate._task.final:  # the loop ended on the guide, which reads every column
            candidate = self.note(run.fit())
        copy, classes = candidate.copy.finished(), self.ledger.classes.labels[: candidate._task.classes]
        self.notify("judging", self.ledger.spent)
        judged = self.stored if self.is_spent else self.fresh_judging()
        evaluation = self.judge.evaluate(run._view.widened(copy), judged)
        self.leg.finish(None if self.is_spent else judged)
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
            rejected=self.ledger.rejected,
            calls=self.meter.calls,
            fidelity=evaluation.synthetic.fidelity(),
            real_fidelity=model.real_fidelity,
            floor=run._blinded.floor(evaluation.synthetic) if run._blinded else None,
            real_floor=run._blinded.floor(evaluation.real) if run._blinded and evaluation.real else None,
            parity=self.price(evaluation.real or evaluation.synthetic),
            scores={name_of(metric): metric.score(evaluation) for metric in plan.metrics},
            details=copy.details if isinstance(copy, Fitted) else {},
            stopped=run._stopped or "finished",
            history=tuple(run.history),
            ladder=tuple(sorted(ladder, key=lambda rung: rung.size)),
            seconds=run._seconds,
            rows=len(plan.rows),
            reused=self.is_spent,
        )

    def price(self, compared: Compared) -> Price | None:
        parity, run = self.plan.parity, self.run
        if not (parity and run._unconstrained and len(compared.points)):
            return None
        unconstrained = run._view.widened(run._unconstrained.copy).predict(compared.points)
        return Price.of(parity.column, Groups.of(run.space, parity.column, self.rows.points), compared, unconstrained)

    def fit(self) -> Candidate:
        ledger, run = self.ledger, self.run
        if self.rows.labels is not None and not self.lists:
            ledger.enter(self.rows.points, self.rows.labels)
        logged = run.seen
        self.inherit()
        if self.lists:
            listing = self.plan.space._listing()
            ledger.query(listing[:PROBE])
            ledger.query(listing)
            self.require_answers()
            run.stop("every row")
            return self.note(run.fit())
        if not ledger.remaining:
            return self.drive()
        earlier = len(run.seen)
        self.probe()
        probe = run.seen[earlier:]
        recheck(ledger, probe[: min(self.rechecks, ledger.remaining)][::-1], can_stop=True)
        check_log(ledger, logged[: min(self.plan.budget // 20, 100, ledger.remaining)])
        if not len(logged):
            ledger.query(self.rows.points, most=ledger.remaining // 4, real=True)
        candidate = self.drive()
        # Points at the boundary would show rounding in the original, so those asked again are the earliest.
        earliest = probe + run.validation + run.seen[earlier + len(probe) :][: self.rechecks]
        recheck(ledger, earliest[: self.rechecks], can_stop=False)
        return candidate

    def probe(self) -> None:
        """A few rows go first, so that a wrong set-up costs next to nothing."""
        for _ in range(_MOST_PROBES):
            points = self.reference.draw(min(PROBE, self.plan.budget // 4), self.generators("probe"))
            if len(self.ledger.query(points)):
                break
        self.require_answers()

    def require_answers(self) -> None:
        if len(self.run.seen):
            return
        if self.caller and self.ledger.rejected:
            raise OracleError(
                f"the original rejected all {self.ledger.rejected} rows. The last: {self.caller.rejection}"
            )
        raise InputError("space.constraints: no row keeps them all")

    def inherit(self) -> None:
        """Earlier legs' answers train this one, but for validation points and those that are to judge it."""
        ledger, plan = self.ledger, self.plan
        judging = fingerprints(self.stored.points if self.stored else plan.rows.points[:0])
        held_out = fingerprints(self.judge.held_out.points)
        trains_on_all = self.lists or bool(self.stored and self.stored.exact)

        def use(was: str, real: bool, prints: Array) -> tuple[Purpose, Array]:
            # A synthetic point that was paid for in training, and drawn again in judging, stays in training.
            aside = np.isin(prints, held_out if real else judging) & (real or was != "training")
            return "validation" if was == "validation" and not trains_on_all else "training", aside

        ledger.inherit(use)
        if self.is_spent:
            ledger.budget = ledger.spent
        if self.leg.number and (cost := ledger.cost(plan.test_rows.points)) > ledger.budget - ledger.spent:
            raise InputError(
                f"test_rows: {cost:,} of them are new to the folder: give the original and a larger budget"
            )

    def stored_judging(self) -> Judged:
        """The points that judged an earlier leg or, if none got so far, its validation points."""
        if self.leg.judged:
            where = self.leg.judged.measured_on.replace("fresh synthetic points", "stored synthetic points")
            return Judged(points=self.leg.judged.points, measured_on=where, exact=self.leg.judged.exact)
        held = [paid.points for paid in self.leg.inherited if paid.purpose == "validation"]
        points = np.concatenate([self.plan.rows.points[:0], *held])
        return Judged(points=points, measured_on="synthetic points that the unfinished run had held out", exact=False)

    def fresh_judging(self) -> Judged | None:
        if self.caller is None:
            return None
        if self.lists:
            return Judged(points=self.plan.rows.points[:0], measured_on="", exact=True)
        draws = self.reference.draw(judging_size(self.plan.budget), self.generators("judging"))
        return Judged(
            points=draws, measured_on=f"fresh synthetic points drawn {self.reference.description}", exact=False
        )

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


def _versions() -> dict[str, Any]:
    versions = {"python": platform.python_version()}
    for package in ("copista", "numpy", "pandas", "scikit-learn", "torch", "xgboost"):
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    return versions
