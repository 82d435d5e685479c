"""Ask about known rows again, to find an original that is noisy or has changed, and a log that came from another."""

from typing import Self

import attrs
import numpy as np

from copista._base.arrays import Array
from copista._base.errors import OracleError
from copista._base.labelled import Labelled
from copista._base.words import percent
from copista._contracts.oracle import Decision
from copista._run.earlier import answers_of
from copista._run.fingerprints import UNKNOWN, FingerprintIndex, fingerprints
from copista._run.journal import EarlierSegments
from copista._run.ledger import Ledger
from copista._run.replies import Reply
from copista._run.rows import Rows

MOST_DIFFERING = 0.25
"""An original that gives another answer to this share of the rows, when it is asked again, cannot be copied."""
_SURE_AFTER = 4  # rows that all got another answer
_SCORE_TOLERANCE = 0.02  # of the scores' standard deviation: less may be rounding, as when a log keeps few digits


@attrs.frozen
class Rechecks:
    """How often the original gave another answer when it was asked about a row again."""

    asked: int = 0
    differing: int = 0

    @classmethod
    def _recorded(cls, earlier: EarlierSegments, decision: Decision | None, by_scores: bool) -> Self:
        """Those of a folder's earlier segments."""
        batches = [batch for batch in earlier.batches if not batch.table]
        first, again = answers_of(batches), answers_of(batches, checks=True)
        if first is None or again is None:
            return cls()
        index = FingerprintIndex()
        index.add(fingerprints(first[0]), np.arange(len(first[0])))
        rows = index.get(fingerprints(again[0]))  # the rows of a log were not asked before
        old, new = first[1][rows[rows != UNKNOWN]], again[1][rows != UNKNOWN]
        if by_scores and first[1].scores is not None:
            differ = ~new.accepted | _scores_differ(old.scores, new.scores, first[1].scores)
        else:
            differ = old.decided(decision).values() != new.decided(decision).values()
        return cls(len(old), int(differ.sum()))

    @property
    def noise(self) -> float:
        """If the differences are noise: about the share of answers that it changes, which no copy can get right."""
        return self.differing / self.asked / 2 if self.asked else 0.0

    def __add__(self, other: Self) -> Self:
        return type(self)(self.asked + other.asked, self.differing + other.differing)

    def __str__(self) -> str:
        return f"asked again about {self.asked:,} rows, it gave another answer to {self.differing:,}"


def recheck(ledger: Ledger, known: Labelled) -> Rechecks:
    if not len(known):
        return Rechecks()
    return Rechecks(len(known), int(_differing(ledger, known, ledger.ask(known.points))[0].sum()))


def is_beyond_doubt(rechecks: Rechecks) -> bool:
    """Whether a handful of rows already show that the answers do not depend on the row alone."""
    return rechecks.differing == rechecks.asked >= _SURE_AFTER


def refuse_if_too_noisy(rechecks: Rechecks) -> None:
    if rechecks.differing > 1 and rechecks.differing >= MOST_DIFFERING * rechecks.asked:
        raise OracleError(
            f"the original changed its mind: {rechecks}. A copy needs answers that depend on the row alone: fix the "
            "original's seed, switch off dropout, and see that it does not scale or encode each batch by itself."
        )


def finding(rechecks: Rechecks, last: Rechecks) -> str | None:
    """What the result says of all the `rechecks`, of which `last` were made at the end of the run."""
    if not rechecks.differing:
        return None
    lead = f"the original changed its mind: {rechecks}."
    if last.differing > 1 and last.differing >= 2 * MOST_DIFFERING * last.asked:
        return (
            f"{lead} It seems to have been replaced during the run, so the copy has learned from two different "
            "models. Copy it again, in a new folder."
        )
    return (
        f"{lead} If that is noise, it changes about {percent(rechecks.noise)} of the answers, and no copy can have a "
        "lower error than that. If the original was replaced during the run, copy it again, in a new folder."
    )


def check_log(ledger: Ledger, logged: Labelled, rows: Rows) -> None:
    if not len(logged):
        return
    reply = ledger.ask(logged.points, frame=rows.frame_for(logged.points))
    differ, now = _differing(ledger, logged, reply)
    if not len(differ := np.flatnonzero(differ & reply.accepted)):
        return
    then = _shown(ledger, logged)
    found = (
        f"asked again about {len(logged)} logged rows, the original gave another answer to {len(differ)} "
        f"(such as {now[differ[0]]!r} where the log has {then[differ[0]]!r})."
    )
    if len(differ) > len(logged) / 10:
        raise OracleError(
            f"{found} The log is not this original's: it may hold outcomes in place of decisions, or come from "
            "another version. To use its rows alone, leave out the answers."
        )
    ledger.warn(f"{found} The copy will learn the log's answers where they differ.")


def _differing(ledger: Ledger, known: Labelled, reply: Reply) -> tuple[Array, list[object]]:
    """Which rows got another answer in this reply, and each new answer as a message shows it."""
    labels, scores = ledger.labeller.labelled(reply)
    shown = _shown(ledger, Labelled(known.points, np.maximum(labels, 0), original_scores=scores))
    if known.original_scores is None:
        return labels != known.labels, shown
    return ~reply.accepted | _scores_differ(known.original_scores, scores, ledger.training.original_scores), shown


def _scores_differ(old: Array | None, new: Array | None, every: Array | None) -> Array | bool:
    if old is None or new is None or every is None:
        return True
    tolerance = _SCORE_TOLERANCE * np.nanstd(every, axis=0).max()
    return np.asarray(~np.isclose(old, new, rtol=1e-4, atol=max(tolerance, 1e-5)).all(axis=1))


def _shown(ledger: Ledger, answers: Labelled) -> list[object]:
    if answers.original_scores is None:
        return [ledger.labeller.classes.labels[code] for code in answers.labels]
    return [row[0] if len(row) == 1 else row for row in answers.original_scores.tolist()]
