"""`copista.audit`."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from copista import Space
from copista.features import Classes, Generators, ask_labels
from copista.plugin import Array, Labels, Oracle, Points, Score, imported
from copista_plugins.audit.case import Case
from copista_plugins.audit.findings import Audit, Group, Protected
from copista_plugins.audit.grouping import Grouping
from copista_plugins.audit.leakage import leakage
from copista_plugins.compare.ground import Ground
from copista_plugins.compare.sides import Log, Original, respelled

_PROBE = 8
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
        original: As `copista.copy` takes it; the name of a column of `rows` that logs its decisions; those decisions;
            or None, to audit the copy alone.
        copy: A copy, the path of one, or its run's folder.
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
    case = Case.of(locals())
    with ExitStack() as stack:
        auditor = _Auditor(case)
        if isinstance(case.original, Original):
            auditor.oracle = stack.enter_context(case.original.oracle.opened())
        return auditor.audit()


class _Auditor:
    def __init__(self, case: Case) -> None:
        self.case, self.generators, self.queries = case, Generators(case.seed), 0
        self.oracle: Oracle | None = None
        self.classes = Classes()
        self.classes.codes(np.array(case.model.labels, dtype=object))
        asks = isinstance(case.original, Original)
        most = case.budget // (1 + len(case.protected)) if case.budget and asks else None
        sides = [side for side in (case.original, case.truth) if side]
        ground = Ground.of_table(case.table, case.space, sides, most, self.generators("rows"))
        self.index, self.points = ground.index, ground.points

    def audit(self) -> Audit:
        case = self.case
        ours = self.copy_says(self.points)
        theirs = self.logged(case.original) if isinstance(case.original, Log) else self.original_says(self.points)
        truth = self.logged(case.truth) if case.truth else None
        fine = {name: self.grouping(name, _FINE_BANDS, _MOST_LEVELS).codes for name in case.model.space.names}
        columns = {name: self.findings(name, fine, ours, theirs, truth) for name in case.protected}
        return Audit(columns=columns, rows=len(ours), positive=case.positive, queries=self.queries, seed=case.seed)

    def findings(
        self, name: str, fine: Mapping[str, Labels], ours: Labels, theirs: Labels | None, truth: Labels | None
    ) -> Protected:
        case, grouping = self.case, self.grouping(name, _BANDS, _MOST_GROUPS)
        rates, positive = imported("copista_plugins.audit.rates:rates"), case.model.labels.index(case.positive)

        def group(code: int) -> Group:
            member = grouping.codes == code
            due = None if truth is None else truth[member]
            original = None if theirs is None else rates(theirs[member], due, positive)
            copy = rates(ours[member], due, positive)
            return Group(name=grouping.names[code], size=int(member.sum()), original=original, copy=copy)

        others = {other: codes for other, codes in fine.items() if other != name}
        rows, changed = self.changed(name, grouping)
        return Protected(
            name=name,
            excluded=name not in fine,
            leakage=leakage(case.space, self.points, grouping.codes, others, self.generators("leakage")),
            groups=tuple(map(group, range(len(grouping.names)))),
            original_flips=None if theirs is None else _flips(theirs[rows], self.original_says(changed)),
            copy_flips=_flips(ours[rows], self.copy_says(changed)),
        )

    def grouping(self, name: str, bands: int, most: int) -> Grouping:
        return Grouping.of(self.case.space, self.points, name, bands, most)

    def changed(self, name: str, grouping: Grouping) -> tuple[Array, Points]:
        """The rows that can take another group's value without breaking a constraint, and each with that value."""
        points, at = self.points.copy(), self.case.space.names.index(name)
        if len(grouping.names) < 2:
            return np.arange(0), points[:0]
        points[:, at] = points[grouping.strangers(self.generators("flips")), at]
        rows = np.flatnonzero(self.case.space.allows(points))
        return rows, points[rows]

    def copy_says(self, points: Points) -> Labels:
        model, space = self.case.model, self.case.space
        own = points[:, [space.names.index(name) for name in model.space.names]]
        for at, column in enumerate(model.space.columns):
            if (given := space.columns[space.names.index(column.name)]) != column:  # a level's code may differ
                own[:, at] = column._encode(pd.Series(given._decode(own[:, at])))
        return model._copy.predict(own) if len(points) else np.arange(0)

    def original_says(self, points: Points) -> Labels | None:
        if self.oracle is None or not len(points):
            return None
        frame = self.case.space.decode(points)[self.case.inputs]
        parts = [frame] if self.queries else [frame[:_PROBE], frame[_PROBE:]]  # a wrong set-up costs next to nothing
        self.queries += len(frame)
        said = [ask_labels(self.oracle, part, self.case.batch_size) for part in parts if len(part)]
        return self.classes.codes(np.concatenate(said))

    def logged(self, log: Log) -> Labels:
        return self.classes.codes(respelled(log.labels[self.index], self.case.model.labels))


def _flips(before: Labels, after: Labels | None) -> Score | None:
    if after is None or not len(after):
        return None
    return Score.share(int(np.sum(before != after)), len(after), "real rows, each given another group's value")
