"""Choose the real rows on which the validator's tables are measured. The copy must not have learned from them."""

from typing import Any

import attrs
import numpy as np
import pandas as pd

from copista import InputError
from copista.features import Faults, RecordedAnswers
from copista.plugin import Array, Points
from copista_plugins.compare.answers import PairedAnswers
from copista_plugins.compare.logs import read_log
from copista_plugins.compare.rows import ComparedRows
from copista_plugins.compare.sides import CopySide
from copista_plugins.compare.table import Table
from copista_plugins.report.record import FinishedRun
from copista_plugins.shadow.log import is_among
from copista_plugins.shadow.rounds import Rounds


@attrs.frozen(kw_only=True, eq=False)
class RealRows:
    """The latest real traffic that the report knows of."""

    traffic: tuple[Points, str] | None = None
    """Rows from after the run, and what they are. Their stability is measured."""
    answers: PairedAnswers | None = None
    """The original's and the copy's, on rows that the copy did not learn from."""
    bad: Array | None = None
    """For each of those rows: 1 for a bad outcome, 0 for a good one, and NaN where it is not known."""
    left_out: int = 0
    """Rows of the user's table that the copy may have learned from."""


def real_rows(run: FinishedRun, rows: Any, answers: Any, outcomes: Any) -> RealRows:
    """The user's table if it has answers; else the log of the last shadow round; else the run's held-out rows."""
    faults = Faults()
    if rows is None and answers is not None:
        faults.add("answers: needs rows, the table that they belong to")
    if answers is None and outcomes is not None:
        faults.add("outcomes: needs rows and answers, so that both models can be set beside them")
    table = None
    with faults.under("rows"):
        table = None if rows is None else Table.of(rows, run.space)
    faults.raise_any()
    if table is not None and answers is not None:
        return _of_table(run, table, answers, outcomes)
    stored = _of_last_round(run) or RealRows(answers=paired_with_copy(run, run.real_judging))
    if table is None or not all(name in map(str, table.frame.columns) for name in run.space.names):
        return stored
    return attrs.evolve(stored, traffic=(run.space.encode(table.frame), "rows of the table"))


def paired_with_copy(run: FinishedRun, recorded: RecordedAnswers | None) -> PairedAnswers | None:
    """Answers that a folder holds, with the copy's for the same points."""
    return PairedAnswers.of_recorded(recorded, run.space, run.model) if recorded else None


def _of_last_round(run: FinishedRun) -> RealRows | None:
    rounds = Rounds(run.folder)
    if not (finished := rounds.finished()):
        return None
    last = finished[-1]
    log, what = last.log(), f"rows of the log of shadow round {last.number}"
    unseen = log[log.usable & ~is_among(log.points, _learned(run))]
    if not len(unseen):
        return RealRows(traffic=(log.points, what))
    recorded = unseen.recorded(what if len(unseen) == log.usable.sum() else f"held-out {what}")
    return RealRows(traffic=(log.points, what), answers=paired_with_copy(run, recorded))


def _of_table(run: FinishedRun, table: Table, answers: Any, outcomes: Any) -> RealRows:
    faults, copy, bad = Faults(), CopySide("the copy", run.model), None
    with faults.under("answers"):
        log = attrs.evolve(read_log(answers, table, copy), name="the original")
    with faults.under("outcomes"):
        bad = None if outcomes is None else _bad_flags(outcomes, table)
    faults.raise_any()
    rows = ComparedRows.of_table(table.frame, run.space, [log, copy], None, np.random.default_rng(run.seed))
    paired = PairedAnswers.collect([log, copy], rows)
    unseen, traffic = ~is_among(rows.points, _learned(run)), (rows.points, rows.measured_on)
    if not unseen.any():
        raise InputError("rows: the copy may have learned from every one of them, so they cannot judge it")
    if not unseen.all():
        paired = paired.only(unseen, "rows of the table that the copy did not learn from")
    bad = None if bad is None else bad[paired.rows.index]
    return RealRows(traffic=traffic, answers=paired, bad=bad, left_out=int(np.sum(~unseen)))


def _learned(run: FinishedRun) -> Points:
    """The real rows that the copy may have learned from, as far as the folder knows them."""
    points, answers = run.answered
    own = points[answers.real.to_numpy()]
    if run.real_judging:
        own = own[~is_among(own, run.real_judging.points)]
    logged = [log.points] if (log := run.journal.log()) else []
    return np.concatenate([own, *logged, *Rounds(run.folder).learned()])


def _bad_flags(outcomes: Any, table: Table) -> Array:
    if isinstance(outcomes, str):
        table.check_has(outcomes)
        outcomes = table.typed([outcomes])[outcomes]
    cells = np.array(outcomes, dtype=object)
    if cells.shape != (len(table),):
        raise InputError(f"needs one outcome for each of {len(table):,} rows; got an array of shape {cells.shape}")
    known = ~pd.isna(cells)
    if others := [cell for cell in pd.unique(cells[known]) if cell not in (0, 1)]:
        raise InputError(
            f"must be 1 or True for a bad outcome, 0 or False for a good one, or missing; got {others[0]!r:.80}"
        )
    return np.where(known, cells, np.nan).astype(float)
