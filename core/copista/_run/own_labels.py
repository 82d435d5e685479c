"""In a run on scores, let the oracle check the rule that makes labels of them against the original's own labels."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from typing import Any, TypeAlias

import attrs
import numpy as np

from copista._base.arrays import Points
from copista._contracts.oracle import LabelCheck
from copista._run.caller import Caller
from copista._run.journal import OWN_LABELS, AnsweredBatch, Journal
from copista._run.ledger import Ledger
from copista._run.plan import Plan
from copista._run.replies import Reply

_Calling: TypeAlias = Callable[[Plan], AbstractContextManager[Caller | None]]


class LabelChecker:
    """Each label costs a query, and is kept in the journal."""

    def __init__(self, plan: Plan, ledger: Ledger, journal: Journal, calling: _Calling) -> None:
        self._plan, self._ledger, self._journal, self._calling = plan, ledger, journal, calling
        self._labels: dict[int, Any] = {}

    def check(self, most: int, is_last: bool) -> None:
        """Make the ledger follow the rule that the oracle finds with up to `most` queries, if it finds one."""
        oracle, seen = self._plan.oracle, self._ledger.training
        seen = seen[~seen.real]  # a real row's scores may be from a log, or depend on cells that its point lacks
        if oracle is None or seen.original_scores is None or not len(seen):
            return
        limit = self._ledger.spent + (min(most, self._ledger.unspent) if oracle.own_labels else 0)
        for_labels = attrs.evolve(
            self._plan, oracle=oracle.own_labels, decision=None, learn_from="labels", extensions=()
        )
        with ExitStack() as stack:
            caller = cache(lambda: stack.enter_context(self._calling(for_labels)))

            def ask(rows: Sequence[int]) -> None:
                if new := [row for row in dict.fromkeys(rows) if row not in self._labels][: limit - self._ledger.spent]:
                    labels = self._asked(seen.points[new], caller).values()
                    self._labels.update({row: one for row, one in zip(new, labels, strict=True) if one is not None})

            names = self._ledger.labeller.score_names
            known: dict[str, Any] = {"scores": seen.original_scores, "names": names, "labels": self._labels}
            found = oracle.own_decision(
                LabelCheck(**known, ask=ask, most=most, is_last=is_last, warn=self._ledger.warn)
            )
        if found:
            self._journal.note_decision(found)
            self._ledger.follow(found)

    def _asked(self, points: Points, caller: Callable[[], Any]) -> Reply:
        parts = [(batch.positions, batch.reply) for batch in self._journal.recall(points, OWN_LABELS)]
        lacking = np.setdiff1d(np.arange(len(points)), [row for rows, _ in parts for row in rows])
        for at, reply in caller().call(len(lacking), lambda span: self._plan.space.decode(points[lacking[span]])):
            rows = lacking[at]
            parts.append((rows, reply))
            self._journal.record(
                AnsweredBatch(
                    of=len(points), positions=rows, purpose=OWN_LABELS, real=False, points=points[rows], reply=reply
                )
            )
        self._ledger.spent += len(points)
        return Reply.joined(parts, len(points))
