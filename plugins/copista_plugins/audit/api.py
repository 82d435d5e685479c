"""`copista.audit`."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from copista import InputError, Space
from copista.features import Classes
from copista.plugin import Labels, Points, Score
from copista_plugins.audit.arguments import AuditPlan, plan_audit
from copista_plugins.audit.findings import Audit, Group, Protected
from copista_plugins.audit.grouping import Grouping
from copista_plugins.audit.leakage import leakage
from copista_plugins.compare.answers import answers_of_copy
from copista_plugins.compare.asking import OpenOriginal, SideAnswers, opened_original
from copista_plugins.compare.logs import respelled
from copista_plugins.compare.rows import ComparedRows
from copista_plugins.compare.score_rule import ScoreRule
from copista_plugins.compare.seeds import generator_for
from copista_plugins.compare.sides import LogSide, OriginalSide

_BANDS, _MOST_GROUPS = 4, 12
_FINE_BANDS, _MOST_LEVELS = 10, 100


def audit(
    original: Any,
    copy: Any,
    space: Space | Mapping[str, Any] | str | PathLike[str] | None = None,
    *,
    rows: Any,
    labels: Any = None,
    protected: Sequence[str] = (),
    positive: Any = None,
    budget: int | None = None,
    seed: int = 0,
    batch_size: int | None = None,
) -> Audit:
    """Find what a copy can still tell of protected columns, and how it and its original treat each group.

    Args:
        original: As `copista.copy` takes it; the name of a column of `rows` that logs its decisions or scores; those
            answers themselves; or None, to audit the copy alone.
        copy: A copy, the path of one, or its run's folder. It must give labels, not a plain number.
        space: The original's inputs. It is needed to ask the original about columns that the copy excluded, unless
            `copy` is a folder.
        rows: Real rows, as a frame or a file, with the protected columns.
        labels: Their true labels, or the name of the column that holds them.
        protected: The columns to audit. The default is those that the copy excluded.
        positive: The label that counts as selected. The default is the later of two sorted labels.
        budget: The most rows to send to the original. A row costs one query, and one more for each protected column.
            If that is too many, a sample of the rows is audited.
        seed: Fixes every random choice.
        batch_size: The most rows in one call to the original.

    Raises:
        InputError: Before any query.
        OracleError: If the original fails, or does not give one label for each row.
    """
    settings = {"protected": protected, "budget": budget, "seed": seed, "batch_size": batch_size}
    plan = plan_audit(
        original=original, copy=copy, space=space, rows=rows, labels=labels, positive=positive, settings=settings
    )
    opening: Any = nullcontext()
    if isinstance(plan.original, OriginalSide):
        opening = opened_original(plan.original.oracle, plan.model.learned_from == "scores", plan.options.batch_size)
    with opening as opened:
        return _Auditor(plan, opened).audit()


class _Auditor:
    """Holds the audited rows, and each model's class codes for them."""

    def __init__(self, plan: AuditPlan, original: OpenOriginal | None) -> None:
        self.plan, self.original, options = plan, original, plan.options
        self.classes = Classes(plan.model.labels)
        most = options.budget // (1 + len(options.protected)) if options.budget and original else None
        sides = [side for side in (plan.original, plan.truth) if side]
        self.rows = ComparedRows.of_table(plan.table, plan.space, sides, most, generator_for("rows", options.seed))

        self.ours = self.copy_says(self.rows.table)
        log = plan.original if isinstance(plan.original, LogSide) else None
        self.theirs = self.logged(log) if log else self.original_says(self.rows.points)
        self.truth = self.logged(plan.truth) if plan.truth else None

    def audit(self) -> Audit:
        plan = self.plan
        read = {name: self.grouping(name, _FINE_BANDS, _MOST_LEVELS).codes for name in plan.model.space.names}
        columns = {name: self.findings(name, read) for name in plan.options.protected}
        queries = self.original.queries if self.original else 0
        return Audit(
            columns=columns, rows=len(self.rows), positive=plan.positive, queries=queries, seed=plan.options.seed
        )

    def findings(self, name: str, read: Mapping[str, Labels]) -> Protected:
        """`read` has each row's group in each of the columns that the copy reads."""
        grouping = self.grouping(name, _BANDS, _MOST_GROUPS)
        others = {other: codes for other, codes in read.items() if other != name}
        original_flips, copy_flips = self.flips(name, grouping)
        return Protected(
            name=name,
            excluded=name not in read,
            leakage=leakage(self.plan.space, self.rows.points, grouping.codes, others, self.generator("leakage", name)),
            groups=tuple(self.group(grouping, code) for code in range(len(grouping.names))),
            original_flips=original_flips,
            copy_flips=copy_flips,
        )

    def generator(self, role: str, name: str) -> np.random.Generator:
        options = self.plan.options
        return generator_for(role, options.seed, use=1 + options.protected.index(name))

    def grouping(self, name: str, bands: int, most: int) -> Grouping:
        return Grouping.of(self.plan.space, self.rows.points, name, bands, most)

    def group(self, grouping: Grouping, code: int) -> Group:
        from copista_plugins.audit.rates import rates  # it needs the extra, whose absence is reported before this

        member = grouping.codes == code
        truth = None if self.truth is None else self.truth[member]
        positive = self.plan.model.labels.index(self.plan.positive)
        original = None if self.theirs is None else rates(self.theirs[member], truth, positive)
        copy = rates(self.ours[member], truth, positive)
        return Group(name=grouping.names[code], size=int(member.sum()), original=original, copy=copy)

    def flips(self, name: str, grouping: Grouping) -> tuple[Score | None, Score | None]:
        """How often the original's and the copy's decisions change when a row takes another group's value."""
        if len(grouping.names) < 2:
            return None, None
        donors, at = grouping.donors(self.generator("flips", name)), self.plan.space.names.index(name)
        points, table = self.rows.points.copy(), self.rows.table.copy()
        points[:, at] = points[donors, at]
        table[name] = table[name].array[donors]
        allowed = self.plan.space.allows(points)
        if not allowed.any():
            return None, None
        theirs = self.original_says(points[allowed])
        original = None if theirs is None or self.theirs is None else _changed_share(self.theirs[allowed], theirs)
        return original, _changed_share(self.ours[allowed], self.copy_says(table[allowed]))

    def copy_says(self, table: pd.DataFrame) -> Labels:
        answers = answers_of_copy(self.plan.model, table, quietly=True)
        return self.codes(answers.with_undecided(answers.undecided))

    def original_says(self, points: Points) -> Labels | None:
        if self.original is None:
            return None
        inputs = self.plan.inputs
        return self.codes(self.original.answers(inputs.decode(points[:, : len(inputs.columns)])))

    def logged(self, log: LogSide) -> Labels:
        answers = SideAnswers(log.labels, log.scores)[self.rows.index]
        if answers.labels is not None:
            answers = SideAnswers(respelled(answers.labels, self.plan.model.labels))
        return self.codes(answers)

    def codes(self, answers: SideAnswers) -> Labels:
        """Scores that have no rule of their own are cut by the copy's."""
        labels = answers.cut_by(ScoreRule.of_copy(self.plan.model)).labels
        if labels is None:
            raise InputError("original: gives scores, and the copy has no rule that turns them into labels")
        return self.classes.codes(labels)


def _changed_share(before: Labels, after: Labels) -> Score:
    return Score.share(int(np.sum(before != after)), len(after), "real rows, each given another group's value")
