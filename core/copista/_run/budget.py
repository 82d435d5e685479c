"""The one place where a run's budget is divided."""

from typing import Self

import attrs

from copista._run.journal import EarlierSegments
from copista._run.plan import Plan

PROBE = 8
"""The rows of the first call, which is small so that a wrong set-up costs next to nothing."""


@attrs.frozen(kw_only=True)
class Budget:
    """How many queries each part of a run may take. The loop has whatever the others leave."""

    total: int
    """The most queries, those of the folder's earlier segments included."""
    lists_space: bool
    """Whether every possible row is asked. Nothing is then set aside, since those rows also judge the copy."""
    is_spent: bool
    """Whether the run lives on the answers of earlier segments, and makes no query."""
    probe: int
    judging: int
    """Synthetic points that judge the copy."""
    held_out: int
    """Real rows that judge the copy, and that the original must label."""
    rechecks: int
    """Rows that are asked again, after the probe and at the end, to see whether the original repeats itself."""
    noise_checks: int
    """Further rows that are asked twice if it does not, to tell a little noise from answers that cannot be copied."""
    log_checks: int
    """Rows of a log that are asked, to see that the log is this original's."""

    label_checks: int
    """Scored rows whose own labels are asked for, early in the run and again at its end."""

    @classmethod
    def divided(cls, plan: Plan, held_out: int, earlier: EarlierSegments) -> Self:
        total = plan.budget
        # A repair from a log adds few queries to a large folder. Shares of the whole would leave it none to spend.
        basis = total - earlier.queries if plan.test_rows.has_answers else total
        off_list = sum(len(batch.points) for batch in earlier.batches if batch.real or batch.purpose == "check")
        budget = cls(
            total=total,
            lists_space=plan.lists_space and plan.space.count + plan.unlabelled_test_rows + off_list <= total,
            is_spent=False,
            probe=min(PROBE, basis // 4),
            # A tenth of a small budget, falling to a twentieth.
            judging=max(min(basis // 10, 300), min(basis // 20, 20_000)),
            held_out=held_out,
            rechecks=min(basis // 100, 20),
            noise_checks=min(basis // 10, 100),
            log_checks=min(basis // 20, 100),
            label_checks=min(basis // 20, max(basis // 200, 12), 24) if plan.oracle and plan.oracle.own_labels else 0,
        )
        if not earlier.count:
            return budget
        was_listed = earlier.judging is not None and earlier.judging.exact and not plan.unlabelled_test_rows
        has_room = budget.lists_space or total - budget.reserved > earlier.queries
        if plan.oracle is None or was_listed or (earlier.judging is not None and not has_room):
            return attrs.evolve(budget, total=earlier.queries, is_spent=True)
        return budget

    @property
    def reserved(self) -> int:
        """The queries that are kept for the end."""
        return 0 if self.lists_space else self.judging + self.held_out + self.rechecks + self.label_checks

    @staticmethod
    def for_real_rows(remaining: int) -> int:
        """The most of the user's unlabelled rows that are labelled for training, before the loop begins."""
        return remaining // 4
