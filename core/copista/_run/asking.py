"""Ask an original about some rows outside any run, with the retries, limits and checks that a run has."""

import warnings
from typing import Any

import pandas as pd

from copista._base.arrays import Array
from copista._base.errors import CopistaWarning
from copista._contracts.oracle import Decision, Oracle
from copista._run.caller import Caller, batch_size_for
from copista._run.replies import Reply
from copista._run.suspicions import AnswerWatcher
from copista._run.workers import own_workers


def ask_labels(oracle: Oracle, frame: pd.DataFrame, batch_size: int | None = None, outputs: Any = None) -> Array:
    """An opened oracle's label for each row of a frame, or its `Fields` with `outputs`. Each row costs one query."""
    return _asked(oracle, oracle.decision, frame, batch_size, False, outputs).values()


def ask_scores(oracle: Oracle, frame: pd.DataFrame, batch_size: int | None = None) -> tuple[Array, Array]:
    """The scores, as (rows, columns), and the labels that follow from them: None for a number that no rule cuts.

    The oracle must be the one that `oracle.scoring().opened()` gives. The frame must have a row.
    """
    reply = _asked(oracle, oracle.decision or Decision(), frame, batch_size, learns_scores=True)
    assert reply.scores is not None
    return reply.scores, reply.values()


def _asked(
    oracle: Oracle,
    decision: Decision | None,
    frame: pd.DataFrame,
    batch_size: int | None,
    learns_scores: bool,
    outputs: Any = None,
) -> Reply:
    with own_workers(oracle, oracle.manners.concurrency) as workers:
        size = batch_size_for(oracle.manners, batch_size)
        caller = Caller(workers, oracle.manners, decision, size, learns_scores=learns_scores, outputs=outputs)
        reply = Reply.joined(list(caller.call(len(frame), lambda span: frame.iloc[span])), len(frame))
    if decision and (warning := AnswerWatcher(decision).see(reply)):
        warnings.warn(warning, CopistaWarning, stacklevel=3)
    return reply.decided(decision)
