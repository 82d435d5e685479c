"""A run's plan: its settings, with every component built and every default chosen."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, Literal

import attrs

from copista._base.settings import setting
from copista._contracts.capacity import CapacityController
from copista._contracts.components import described
from copista._contracts.exporter import Exporter
from copista._contracts.extension import Extension
from copista._contracts.fitter import Fitter
from copista._contracts.hypothesis import CopyHypothesis
from copista._contracts.loop import Loop
from copista._contracts.metric import Metric
from copista._contracts.oracle import Decision, Oracle
from copista._contracts.reference import Reference
from copista._contracts.sampler import Sampler
from copista._registry.arguments import Progress, Settings
from copista._registry.plugins import implementations, name_of
from copista._run.fitter import HypothesisFitter
from copista._run.generators import Generators
from copista._run.rows import Rows
from copista._space.space import Space


@attrs.frozen(kw_only=True)
class Options:
    """The settings that can be checked each by itself."""

    budget: int = setting(help="the most rows to send to the original", least=0)
    seed: int | None = setting(None, help="fixes every random choice", least=0)
    learn_from: Literal["labels", "scores"] = "labels"
    outputs: dict[str, Literal["label", "number", "set"]] | None = None
    objective: Literal["overall", "balanced"] = "overall"
    batch_size: int | None = setting(None, help="the most rows in one call", least=1)
    max_calls: int | None = setting(None, help="the most attempts to reach the original", least=0)
    skip_rejected: bool = False
    threads: int | None = setting(None, help="cores to use", least=1)
    metrics: tuple[Metric, ...] = ()
    target: Exporter | None = None
    folder: Path | None = None


@attrs.frozen(kw_only=True, eq=False)
class Plan(Options):
    settings: Settings
    """As the user gave them, but with the space as a `Space`."""
    seed: int
    threads: int
    batch_size: int
    oracle: Oracle | None
    decision: Decision | None
    executor: Executor | str | None
    space: Space
    reference: Reference
    loop: Loop
    sampler: Sampler
    hypothesis: CopyHypothesis
    capacity: CapacityController
    extensions: tuple[Extension, ...]
    rows: Rows
    test_rows: Rows
    progress: Callable[[Progress], None] | None
    split: tuple[int, int] | None = None
    """A folder's earlier way to divide these rows: the seed, and the most of them to label for judging."""
    kept_log: Rows | None = None
    """Answered rows that a plugin keeps in the folder. They only train."""

    @property
    def lists_space(self) -> bool:
        """Whether the budget pays for every possible row."""
        return (
            self.oracle is not None and not self.outputs and self.space.count + self.unlabelled_test_rows <= self.budget
        )

    @property
    def unlabelled_test_rows(self) -> int:
        """How many of the test rows would cost a query."""
        return 0 if self.test_rows.has_answers else len(self.test_rows)

    @property
    def judges_on_log(self) -> bool:
        """Whether the real rows that judge the copy come with the original's answers."""
        return (self.test_rows if len(self.test_rows) else self.rows).has_answers

    @property
    def affordable_test_rows(self) -> int:
        """All of them if they take up to half of the budget, and otherwise as many as take a quarter."""
        fit = self.unlabelled_test_rows <= self.budget / 2 or self.lists_space
        return len(self.test_rows) if fit else self.budget // 4

    @property
    def row_split(self) -> tuple[int, int]:
        return self.split or (self.seed, self.budget - int(self.space.count) if self.lists_space else self.budget // 10)

    def divided_rows(self) -> tuple[Rows, Rows]:
        """The real rows that the run may learn from, and those that judge the copy."""
        seed, affordable = self.row_split
        rng = Generators(seed)("rows")
        if not len(self.test_rows):
            return self.rows.split(affordable, rng)
        if self.affordable_test_rows == len(self.test_rows):
            return self.rows, self.test_rows
        return self.rows, self.test_rows[rng.permutation(len(self.test_rows))[: self.affordable_test_rows]]

    def new_fitters(self) -> tuple[HypothesisFitter, Fitter]:
        """The fitter of the hypothesis, and what the plugins have wrapped around it."""
        fitter: Fitter
        inner = fitter = HypothesisFitter(self.hypothesis, self.capacity, self.space)
        for wrap in implementations("copista_fitter"):
            fitter = wrap(fitter=fitter, settings=self.settings, rows=self.divided_rows()[0].points) or fitter
        return inner, fitter

    def stored_settings(self) -> Mapping[str, Any]:
        """What a saved copy keeps of the plan. Of the oracle, whose settings may be private, that is the name."""
        names = ["budget", "seed", "objective", "reference", "loop", "sampler", "hypothesis", "capacity"]
        names += [name for name in ("target", "metrics", "skip_rejected", "outputs") if getattr(self, name)]
        names += ["learn_from"] if self.learn_from != "labels" else []
        decision = {"decision": described(attrs.asdict(self.decision))} if self.decision else {}
        kept = {name: described(getattr(self, name)) for name in names}
        for extension in self.extensions:
            kept |= extension.settings
        return {"oracle": self.oracle and name_of(self.oracle), **decision, **kept, **self.new_fitters()[1].settings}
