"""The run that a loop is given. `copista.plugin.Run` says what each method does."""

import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any, Literal

import attrs
import numpy as np

from copista._base.arrays import Array, Points
from copista._base.errors import CopistaError
from copista._base.labelled import Answers, Labelled
from copista._contracts.capacity import Candidate, check_copy
from copista._contracts.exporter import exportable_forms
from copista._contracts.facts import Facts
from copista._contracts.fields import Fields
from copista._contracts.fitter import Fitter
from copista._contracts.hypothesis import Task
from copista._contracts.loop import Loop, Run, Step
from copista._contracts.reference import Distribution, Feedback
from copista._contracts.sampler import Round, Sampler, checked_points
from copista._forms.cutoffs import Cutoffs
from copista._forms.fitted import Copy, Fitted
from copista._registry.plugins import name_of
from copista._run.conditioning import kept_inside
from copista._run.generators import Generators
from copista._run.journal import Journal
from copista._run.ledger_view import LedgerView, OutputView, RegionSpace, RegionView
from copista._run.plan import Plan
from copista._space.space import Space

_GROWTH = 1.5  # of the answers, after which the reference is revised again
_MOST_IDLE_STEPS = 100


class LiveRun(Run):
    def __init__(
        self,
        plan: Plan,
        *,
        ledger: LedgerView,
        fitter: Fitter,
        reference: Distribution,
        rows: Points,
        generators: Generators,
        journal: Journal,
        notify: Callable[[str, int], None],
    ) -> None:
        self._plan, self._ledger, self._fitter = plan, ledger, fitter
        self._generators, self._journal, self._notify = generators, journal, notify
        self._states: defaultdict[Any, dict[Any, Any]] = defaultdict(dict)
        self._started = time.monotonic()
        self._copy: Copy | None = None
        self.space, self.reference, self.rows = plan.space, reference, rows
        self._first_reference, self._revised_at = reference, 0
        self.derived = plan.space._derived_expressions()
        self.objective, self.learn_from, self.outputs = plan.objective, plan.learn_from, plan.outputs or {}
        self.exclude = tuple(name for name in plan.space.names if name not in fitter.space.names)
        self.target, self.forms = plan.target, exportable_forms(plan.target) if plan.target else None
        self.threads, self.rng = plan.threads, generators("loop")
        self.state, self.facts, self.notes, self.history = {}, Facts(), [], []
        self.stopped: str | None = None
        """The reason that the loop gave for stopping."""
        self.is_own_copy = False
        """Whether the last step's copy was handed in by the loop, and not fitted by the hypothesis."""
        self._handed_in: Candidate | None = None

    @property
    def remaining(self) -> int:
        return self._ledger.remaining

    @property
    def seen(self) -> Labelled:
        return self._ledger.training

    @property
    def validation(self) -> Labelled:
        return self._ledger.validation

    @property
    def labels(self) -> tuple[Any, ...]:
        return self._ledger.labels

    @property
    def cutoffs(self) -> Cutoffs:
        return self._ledger.cutoffs

    @property
    def copy(self) -> Copy | None:
        return self._copy

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def is_past(self, seconds: float) -> bool:
        now = self._journal.clock(self.seconds)
        self._started -= max(now - self.seconds, 0)  # a resumed run is as old as it was
        return now >= seconds

    def sample(self, size: int, sampler: Sampler | None = None) -> int:
        before = self._ledger.spent
        sampler = sampler or self._plan.sampler
        Round(
            size=min(size, self.remaining),
            space=self.space,
            reference=self.reference,
            rows=self.rows,
            copy=self.copy,
            objective=self.objective,
            learn_from=self.learn_from,
            threads=self.threads,
            rng=self._generators("sampler"),
            state=self._states["sampler", type(sampler)],
            ledger=self._ledger,
        ).spend(sampler)
        return self._ledger.spent - before

    def query(self, points: Points) -> Answers:
        return self._ledger.query(checked_points(points, self.space, "query was given"))

    def is_known(self, points: Points) -> Array:
        return self._ledger.is_known(points)

    def hold_out(self, size: int) -> None:
        if size := min(size, self.remaining):
            self._ledger.query(self.reference.draw(size, self._generators("validation")), "validation")

    def fit(self, *, final: bool = True, only: Array | None = None, anchor: float = 0.0) -> Candidate:
        self._notify("fitting", self._ledger.spent)
        data = self.seen
        if only is not None:  # with one point of each class, which every hypothesis counts on
            data = data[np.union1d(only, np.unique(data.labels, return_index=True)[1]).astype(np.intp)]
        task = attrs.evolve(self._task(self._generators("hypothesis")), data=data, anchor=anchor, final=final)
        if task.classes < 2 and task.learn_from == "labels":
            return Candidate(Fitted.constant(), task)
        candidate = self._fitter.fit(task)
        self._copy = self._fitter.guide(candidate) if task.classes > 1 else None
        self._revise_reference()
        return candidate

    def candidate(self, copy: Copy) -> Candidate:
        # Not final, so that a fitter which leaves columns out still has the last word.
        task = attrs.evolve(self._task(self.rng), final=False)
        check_copy(copy, task, "run.candidate was given")
        self._copy = copy if task.classes > 1 and not self.outputs else None
        self._revise_reference()
        self._handed_in = Candidate(copy, task)
        return self._handed_in

    def stop(self, reason: str) -> None:
        self.stopped = reason

    def within(self, region: Callable[[Points], Array] | None = None, queries: int | None = None) -> Run:
        space, reference = self.space, self._first_reference
        if region:
            space = RegionSpace.of(space, region)
            reference = kept_inside(reference, space, self._generators("region"))
        plan = attrs.evolve(self._plan, extensions=()) if region else self._plan  # what they know is of all traffic
        ledger = RegionView(self._ledger, space, self.remaining if queries is None else queries)
        return self._part(plan, ledger, space, reference, self.rows[region(self.rows)] if region else self.rows)

    def of_output(self, read: Callable[[Fields], Any], learn_from: Literal["labels", "scores"]) -> Run:
        plan = attrs.evolve(self._plan, extensions=(), outputs=None, learn_from=learn_from)
        ledger = RegionView(OutputView(self._ledger, read, learn_from == "scores"), self.space, self.remaining)
        return self._part(plan, ledger, self.space, self._first_reference, self.rows)

    def _part(self, plan: Plan, ledger: LedgerView, space: Space, reference: Distribution, rows: Points) -> Run:
        shared: Any = {"generators": self._generators, "journal": self._journal, "notify": self._notify}
        part = LiveRun(plan, ledger=ledger, fitter=self._fitter, reference=reference, rows=rows, **shared)
        part.space, part.facts, part.notes = space, self.facts, self.notes
        return part

    def complete(self, loop: Loop) -> Candidate:
        candidate, idle = None, 0
        while self.stopped is None and idle < _MOST_IDLE_STEPS:
            before = self._ledger.spent
            if (latest := loop.step(self)) is None:
                break
            candidate = self.note(latest)
            idle = idle + 1 if self._ledger.spent == before else 0
        if candidate is None:
            raise CopistaError(f'the loop "{name_of(loop)}" ended without a copy')
        return candidate

    def note(self, candidate: Candidate) -> Candidate:
        """Add a step to the history."""
        points, error = len(candidate.task.data), np.nan if self.outputs else candidate.validation_error
        step = Step(queries=self._ledger.spent, points=points, validation_error=error, seconds=self.seconds)
        self.history.append(step)
        self.is_own_copy = candidate is self._handed_in
        return candidate

    def feedback(self, copy: Copy, labels: tuple[Any, ...], role: str) -> Feedback:
        """What is known of the traffic, with this copy standing in for the original."""
        named = labels if self.cutoffs.decides else ()
        feedback = Feedback(copy=copy, classes=len(labels), labels=named, rng=self._generators(role))
        for extension in self._plan.extensions:
            feedback = extension.informed(feedback)
        return feedback

    def _revise_reference(self) -> None:
        """Each time from the start, so that an early copy's mistakes leave no trace."""
        if self._copy is not None and len(self.seen) >= _GROWTH * self._revised_at:
            self.reference = self._first_reference.revised(self.feedback(self._copy, self.labels, "revision"))
            self._revised_at = len(self.seen)

    def _task(self, rng: np.random.Generator) -> Task:
        return Task(
            data=self.seen,
            validation=self.validation,
            labels=self.labels,
            space=self._plan.space,
            reference=self.reference,
            rows=self.rows,
            objective=self.objective,
            learn_from=self.learn_from,
            cutoffs=self.cutoffs,
            budget=len(self.seen) + self.remaining,
            forms=self.forms,
            facts=self.facts,
            threads=self.threads,
            rng=rng,
            state=self._states["fitter"],
        )
