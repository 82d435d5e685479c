"""Decide what the answers of a folder's earlier segments are used for now."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from copista._base.arrays import Points
from copista._run.fingerprints import fingerprints
from copista._run.journal import AnsweredBatch, EarlierSegments, JudgingSet
from copista._run.ledger import Ledger
from copista._run.replies import Reply


def stored_judging(earlier: EarlierSegments, columns: int) -> JudgingSet:
    """The points that judged an earlier copy or, if no run got so far, the validation points."""
    if earlier.judging:
        return earlier.judging
    held = [batch.points for batch in earlier.batches if batch.purpose == "validation"]
    return JudgingSet(source="validation", points=np.concatenate([np.empty((0, columns)), *held]))


def inherit(ledger: Ledger, earlier: EarlierSegments, synthetic: Points, real: Points, trains_on_all: bool) -> None:
    """Earlier answers train this run, except for those that are to judge it: the `synthetic` and the `real` points.

    Validation points stay validation points, unless the run `trains_on_all`.
    """
    judging = {False: fingerprints(synthetic), True: fingerprints(real)}
    batches = [batch for batch in earlier.batches if batch.purpose != "check"]
    batches.sort(key=lambda batch: batch.purpose == "validation")  # last, as only a class that training lacks is moved
    set_aside = []
    for (was, is_real), group in groupby(batches, lambda batch: (batch.purpose, batch.real)):
        points, reply = joined([(batch.points, batch.reply) for batch in group])
        # A synthetic point that was paid for in training, and drawn again in judging, stays in training.
        judges = np.isin(fingerprints(points), judging[is_real]) & (is_real or was != "training")
        set_aside.append((points[judges], reply[judges]))
        validates = was == "validation" and not trains_on_all
        ledger.enter(points[~judges], reply[~judges], "validation" if validates else "training", is_real)
    if set_aside:
        ledger.set_aside(*joined(set_aside))


def joined(parts: Sequence[tuple[Points, Reply]]) -> tuple[Points, Reply]:
    """Several sets of points with their answers, one after another."""
    ends = np.cumsum([len(points) for points, _ in parts])
    placed = [(np.arange(end - len(reply), end), reply) for end, (_, reply) in zip(ends, parts, strict=True)]
    return np.concatenate([points for points, _ in parts]), Reply.joined(placed, int(ends[-1]))


def answers_to_table(earlier: EarlierSegments, table: str) -> tuple[Points, Reply] | None:
    """The answers to the real rows with this digest, in their order, if an earlier segment got them all."""
    if not (batches := [batch for batch in earlier.batches if batch.table == table]):
        return None
    positions, firsts = np.unique(np.concatenate([batch.positions for batch in batches]), return_index=True)
    points, reply = joined([(batch.points, batch.reply) for batch in batches])
    return (points[firsts], reply[firsts]) if len(positions) == batches[0].of else None


def answers_of(batches: Sequence[AnsweredBatch], checks: bool = False) -> tuple[Points, Reply] | None:
    """All the first answers in these batches or, with `checks`, all those to rows that were asked again."""
    chosen = [(batch.points, batch.reply) for batch in batches if (batch.purpose == "check") == checks]
    return joined(chosen) if chosen else None
