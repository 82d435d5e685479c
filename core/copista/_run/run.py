"""What a loop is given."""

import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from copista._base.arrays import Array, Points
from copista._base.errors import InputError
from copista._base.labelled import Labelled
from copista._contracts.components import resolve
from copista._contracts.interfaces import Distribution, Sampler
from copista._forms.fitted import Copy, Fitted
from copista._run.blinding import Blinded, with_every_class
from copista._run.exclusion import View
from copista._run.fitting import Candidate, Search, Task, class_weights
from copista._run.ledger import Ledger
from copista._run.parity import constrained
from copista._run.plan import Plan
from copista._run.sampling import Round
from copista._space.space import Space

_REHEARSED = 50


class Generators:
    """A fresh generator for each use of each role, so that one role's draws never shift another's."""

    def __init__(self, seed: int, leg: int = 0) -> None:
        self._seed = seed
        self._leg = [leg] if leg else []  # a later leg must not draw the points of an earlier one
        self._uses: Counter[str] = Counter()

    def __call__(self, role: str) -> np.random.Generator:
        self._uses[role] += 1
        return np.random.default_rng([self._seed, zlib.crc32(role.encode()), self._uses[role], *self._leg])


@attrs.frozen(kw_only=True)
class Step:
    """One entry of a run's history."""

    queries: int
    points: int
    """How many labelled points the copy was fitted to."""
    validation_error: float
    """NaN where there were no validation points. It steered the run, so it flatters the copy a little."""
    seconds: float


class Run:
    """A run in progress. A loop spends its budget with `sample` and `hold_out`, and calls `fit`."""

    def __init__(
        self,
        plan: Plan,
        ledger: Ledger,
        reference: Distribution,
        rows: Points,
        generators: Generators,
        notify: Callable[[str, int], None],
    ) -> None:
        self._plan, self._ledger, self._rows, self._generators, self._notify = plan, ledger, rows, generators, notify
        self._view = View(plan.space, plan.exclude)
        self._states: defaultdict[Any, dict[Any, Any]] = defaultdict(dict)
        self._started = time.monotonic()
        self._latest: Candidate | None = None
        self._blinded: Blinded | None = None
        self._unconstrained: Candidate | None = None
        self._tried: list[Candidate] = []
        self._stopped: str | None = None
        self.space: Space = plan.space
        self.reference: Distribution = reference
        self.objective: str = plan.objective
        self.rng: np.random.Generator = generators("loop")
        self.state: dict[Any, Any] = {}
        """The loop's own, kept from step to step."""
        self.history: list[Step] = []
        """One entry for each step so far."""

    @property
    def remaining(self) -> int:
        """The queries that the loop may still spend. Those that will judge the copy are set aside already."""
        return self._ledger.remaining

    @property
    def seen(self) -> Labelled:
        """The training points, in the order in which they were labelled."""
        return self._ledger.training.content

    @property
    def validation(self) -> Labelled:
        return self._ledger.validation.content

    @property
    def copy(self) -> Copy | None:
        """The latest copy, once there is one that tells two classes apart. Under `exclude` it is the guide."""
        if self._latest is None or self._latest._task.classes < 2:
            return None
        return self._latest.copy

    def is_past(self, seconds: float) -> bool:
        """Whether the run has lasted this long. A loop that reads any other clock cannot be resumed exactly."""
        now = self._ledger.leg.clock(self._seconds)
        self._started -= max(now - self._seconds, 0)  # a resumed run is as old as it was
        return now >= seconds

    def sample(self, size: int, sampler: Sampler | None = None) -> int:
        """Add up to `size` training points, chosen by the run's sampler or by another. Returns how many were new."""
        before = self._ledger.spent
        sampler = sampler or self._plan.sampler
        Round(
            size=min(size, self.remaining),
            space=self.space,
            reference=self.reference,
            rows=self._rows,
            copy=self.copy,
            objective=self.objective,
            threads=self._plan.threads,
            rng=self._generators("sampler"),
            state=self._states["sampler", type(sampler)],
            ledger=self._ledger,
        ).spend(sampler)
        return self._ledger.spent - before

    def hold_out(self, size: int) -> None:
        """Add `size` draws from the reference to the validation points."""
        if size := min(size, self.remaining):
            self._ledger.query(self.reference.draw(size, self._generators("validation")), "validation")

    def fit(self, *, final: bool = True, only: Array | None = None, anchor: float = 0.0) -> Candidate:
        """Fit the hypothesis under the capacity controller, to `seen` or to the positions `only` of it.

        A fit that is not `final` only guides the next round. `anchor` pulls the copy towards the last one.
        Under `exclude`, such a fit gives the guide, which reads every column, and `only` and `anchor` are ignored.
        """
        self._notify("fitting", self._ledger.spent)
        plan, data = self._plan, self.seen
        if only is not None and not plan.exclude:  # with one point of each class, which every hypothesis counts on
            data = data[np.union1d(only, np.unique(data.labels, return_index=True)[1]).astype(np.intp)]
        task = Task(
            data=data,
            validation=self.validation,
            labels=tuple(self._ledger.classes.labels),
            space=self.space,
            reference=self.reference,
            rows=self._rows,
            objective=self.objective,
            anchor=anchor,
            final=final,
            budget=len(self.seen) + self.remaining,
            forms=plan.target.forms if plan.target else None,
            threads=plan.threads,
            rng=self._generators("hypothesis"),
            state=self._states["hypothesis"],
        )
        if task.classes < 2:
            self._latest = Candidate(Fitted.constant(), task)
        elif plan.exclude:
            return self._fit_without_excluded(task)
        else:
            self._latest = self._selected(task, self._states["capacity"], self._states["copies", task.classes])
        return self._latest

    def _selected(self, task: Task, state: dict[Any, Any], copies: dict[Any, Any]) -> Candidate:
        search = Search(state, self._plan.hypothesis, _weighted(task), copies)
        candidate = self._plan.capacity.select(search)
        self._tried = list(search._tried.values())
        return candidate

    def _fit_without_excluded(self, task: Task) -> Candidate:
        """The guide for the next round or, in a final fit, the copy of its votes."""
        plan, view = self._plan, self._view
        if plan.parity and task.classes > 2:
            raise InputError(f"parity: needs an original with two classes, and this one has given {task.classes}")
        if self._latest is None and not task.final:  # a setting that the hypothesis refuses must not wait for the end
            few = with_every_class(task.data[:_REHEARSED], task.data)
            plan.hypothesis.fit(view.task(attrs.evolve(task, data=few, state={})))
        whole = _weighted(attrs.evolve(task, forms=None, anchor=0.0))
        self._latest = Search({}, resolve("hypothesis", "auto"), whole, self._states["copies", task.classes]).fit()
        if not task.final:
            return self._latest

        def fit(taught: Task) -> Candidate:
            return self._selected(view.task(attrs.evolve(taught, anchor=0.0, state={})), {}, {})

        self._blinded = Blinded.of(self._latest.copy, view, task)
        self._unconstrained = fit(attrs.evolve(task, data=self._blinded.relabelled(task.data)))
        if plan.parity:
            return constrained(plan.parity, self._blinded, task, self._unconstrained, fit)
        return self._unconstrained

    def stop(self, reason: str) -> None:
        """Make this step the last. The result gives the reason: "budget", "time", "target", "plateau" or your own."""
        self._stopped = reason

    @property
    def _seconds(self) -> float:
        return time.monotonic() - self._started


def _weighted(task: Task) -> Task:
    if task.objective != "balanced":
        return task
    return attrs.evolve(task, data=attrs.evolve(task.data, weights=class_weights(task.data.labels)))
