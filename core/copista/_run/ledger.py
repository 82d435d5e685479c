"""The ledger: the only way to the original. It snaps points, pays once for each, and never spends past the budget."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from copista._base.arrays import Array, Points
from copista._base.errors import CopistaWarning
from copista._base.labelled import Answers, Labelled
from copista._contracts.oracle import Decision
from copista._forms.cutoffs import Cutoffs
from copista._run.budget import Budget
from copista._run.caller import Caller
from copista._run.fingerprints import UNKNOWN, FingerprintIndex, fingerprints
from copista._run.journal import AnsweredBatch, Journal
from copista._run.labelling import Labeller
from copista._run.plan import Plan
from copista._run.replies import Reply
from copista._run.rows import Rows, digest_of
from copista._run.store import AnswerStore, Purpose, taken
from copista._run.suspicions import LOOK_WITHIN, AnswerWatcher


class Ledger:
    def __init__(
        self, plan: Plan, budget: Budget, caller: Caller | None, journal: Journal, notify: Callable[[str, int], None]
    ) -> None:
        self._space, self._budget = plan.space, budget
        self._caller, self._journal, self._notify = caller, journal, notify
        self._watcher = AnswerWatcher(plan.decision)
        self._prepaid_index, self._prepaid = FingerprintIndex(), Reply.rejection(0)
        self.store = AnswerStore(len(plan.space.columns), has_classes=not plan.outputs)
        self.labeller = Labeller(plan.decision, keeps_scores=plan.learn_from == "scores")
        self.spent = journal.earlier.queries
        self.rejected = sum(int(np.sum(~batch.reply.accepted)) for batch in journal.earlier.batches)
        self.warnings: list[str] = []
        """Those that the result keeps."""

    @property
    def remaining(self) -> int:
        """The queries that are left, less those that are kept for the end."""
        return max(self._budget.total - self._budget.reserved - self.spent, 0)

    @property
    def unspent(self) -> int:
        """The queries that are left, with those that are kept for the end."""
        return self._budget.total - self.spent

    @property
    def training(self) -> Labelled:
        return self.store.training

    @property
    def validation(self) -> Labelled:
        return self.store.validation

    @property
    def labels(self) -> tuple[Any, ...]:
        return tuple(self.labeller.classes.labels)

    @property
    def cutoffs(self) -> Cutoffs:
        return self.labeller.cutoffs

    def query(
        self, points: Points, purpose: Purpose = "training", *, most: int | None = None, rows: Rows | None = None
    ) -> Answers:
        """Label points, paying for at most `most` new ones. A known point is free.

        The points of real `rows` are sent as those rows are; others are snapped first. A point is left out if it is
        past the limit, breaks a constraint or is rejected.
        """
        real = rows is not None
        points = points if real else self._space.snap(points)
        prints = fingerprints(points)
        new = self.store.first_unknown(prints)
        if self._space.constraints:
            new = new[self._space.allows(points[new])]
        prepaid = self._prepaid_index.get(prints[new])
        if (is_free := prepaid != UNKNOWN).any():
            self._keep(points[new[is_free]], prints[new[is_free]], self._prepaid[prepaid[is_free]], purpose, real)
            new = new[~is_free]
        allowed = self.unspent if purpose == "judging" else self.remaining
        if len(new := new[: allowed if most is None else min(most, allowed)]):
            new_points = taken(points, new)
            frame = None if rows is None else rows[new].frame
            self._keep(new_points, prints[new], self.ask(new_points, purpose, real, frame), purpose, real)
        answers = self.store.look_up(points, prints)
        if purpose == "validation":
            self.store.add_validation(answers, real)
        return answers

    def enter(self, points: Points, reply: Reply, purpose: Purpose, real: bool) -> None:
        """Take answers that cost nothing: those of a log, or of the folder's earlier segments."""
        prints = fingerprints(points)
        new = self.store.first_unknown(prints)
        self._keep(points[new], prints[new], reply[new], purpose, real)
        if purpose == "validation":
            self.store.add_validation(self.store.look_up(points[new], prints[new]), real)

    def set_aside(self, points: Points, reply: Reply) -> None:
        """Hold earlier answers back from training. When one of these points is queried, it is free."""
        self._prepaid_index.add(fingerprints(points), np.arange(len(points)))
        self._prepaid = reply

    def ask(
        self, points: Points, purpose: str = "check", real: bool = False, frame: pd.DataFrame | None = None
    ) -> Reply:
        """Pay for the answers to these points, known or not. They go into the journal, and not into the store.

        A `frame` is sent in place of the decoded points.
        """
        assert 0 < len(points) <= self.unspent
        parts = []
        for batch in self._batches(points, purpose, real, frame):
            parts.append((batch.positions, batch.reply))
            self.spent += len(batch.reply)
            self.rejected += int(np.sum(~batch.reply.accepted))
            self.warn(self._watcher.see(batch.reply))
            self._notify("querying", self.spent)
        return Reply.joined(parts, len(points))

    def follow(self, decision: Decision) -> None:
        """Label all scores, past and future, by another rule."""
        self.labeller = self.labeller.under(decision)
        self.store.relabel(self.labeller.relabelled)

    def is_known(self, points: Points) -> Array:
        return self.store.is_known(fingerprints(points))

    def cost(self, points: Points) -> int:
        """The queries that these real rows would take."""
        prints = fingerprints(points)
        return int(np.sum(self._prepaid_index.get(prints[self.store.first_unknown(prints)]) == UNKNOWN))

    def warn(self, message: str | None) -> None:
        """Warn now, and keep the warning for the result."""
        if message:
            self.warnings.append(message)
            warnings.warn(message, CopistaWarning, stacklevel=2)

    def close(self) -> None:
        """Give any warning that was waiting for more answers."""
        self.warn(self._watcher.warning())

    def _batches(self, points: Points, purpose: str, real: bool, frame: pd.DataFrame | None) -> Iterator[AnsweredBatch]:
        """First those that the journal recalls, and then the original's, each recorded before it is used."""
        is_lacking = np.ones(len(points), dtype=bool)
        for batch in self._journal.recall(points, purpose):
            is_lacking[batch.positions] = False
            yield batch
        lacking = np.flatnonzero(is_lacking)
        early = LOOK_WITHIN - self._watcher.rows if self._watcher.wants_early_look else 0
        query = partial(AnsweredBatch, of=len(points), purpose=purpose, real=real, table=digest_of(frame))
        for part in filter(len, (lacking[:early], lacking[early:])):
            for at, unpaid, reply in self._called(taken(points, part), None if frame is None else frame.iloc[part]):
                batch = query(positions=part[at], points=unpaid, reply=reply)
                self._journal.record(batch)
                yield batch

    def _called(self, points: Points, frame: pd.DataFrame | None) -> Iterator[tuple[Array, Points, Reply]]:
        def rows(span: slice) -> pd.DataFrame:
            return self._space.decode(points[span]) if frame is None else frame.iloc[span].reset_index(drop=True)

        assert self._caller
        for at, reply in self._caller.call(len(points), rows):
            yield at, taken(points, at), reply

    def _keep(self, points: Points, prints: Array, reply: Reply, purpose: Purpose, real: bool) -> None:
        self.store.add(points, prints, *self.labeller.labelled(reply), purpose, real)
