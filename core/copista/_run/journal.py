"""What a run needs of its folder: the answers of earlier runs, and a place to record its own.

A *segment* is a stretch of a folder's history under one plan; the stored key for it is "leg". A segment that was cut
short is resumed by running it again from its start, with the recorded answers standing in for the original.
"""

from collections.abc import Sequence
from typing import Literal

import attrs

from copista._base.arrays import Array, Points
from copista._contracts.oracle import Decision
from copista._run.replies import Reply

OWN_LABELS = "own labels"
"""The purpose of a query, in a run on scores, for the labels that the original gives beside them."""


@attrs.frozen(kw_only=True, eq=False)
class AnsweredBatch:
    """One call's rows, with their answers."""

    of: int
    """How many rows there were in the query that the call was part of."""
    positions: Array
    """Where these rows lay among them."""
    purpose: str
    """"training", "validation" or "judging"; or "check", for rows that were asked again."""
    real: bool
    points: Points
    reply: Reply
    table: str = ""
    """If the original got real rows that say more than their points do: a digest of the whole query."""


@attrs.frozen(kw_only=True, eq=False)
class JudgingSet:
    """The synthetic points that judge a copy, repeats included."""

    source: Literal["fresh", "stored", "validation", "every row"]
    """Drawn for this copy; drawn for an earlier one; held out by a run that never finished; or the whole space."""
    points: Points
    """There is none for "every row"."""
    reference: str = ""
    """The description of the distribution from which they were drawn."""

    @property
    def exact(self) -> bool:
        return self.source == "every row"

    def measured_on(self, size: int) -> str:
        """What a figure says that it was measured on, when `size` of the points were answered."""
        if self.source == "every row":
            return f"all {size:,} possible rows, each counted once"
        if self.source == "validation":
            return "synthetic points that the unfinished run had held out"
        return f"{self.source} synthetic points drawn {self.reference}"


@attrs.frozen(kw_only=True, eq=False)
class EarlierSegments:
    """What the folder held before this segment began."""

    count: int = 0
    batches: Sequence[AnsweredBatch] = ()
    judging: JudgingSet | None = None
    """The points that last judged a copy."""
    own_labels: int = 0
    """The queries for own labels, which are not among `batches`."""
    own_decision: Decision | None = None
    """The rule that those labels were found to follow."""

    @property
    def queries(self) -> int:
        return sum(len(batch.points) for batch in self.batches) + self.own_labels


class Journal:
    """The journal of a run that has no folder: it recalls nothing and records nothing."""

    earlier = EarlierSegments()

    def recall(self, points: Points, purpose: str) -> Sequence[AnsweredBatch]:
        """Begin a query, and give the parts of it that were paid for before the run was cut short."""
        return ()

    def record(self, batch: AnsweredBatch) -> None:
        """Keep an answered part of the query that was last begun."""

    def note_decision(self, decision: Decision) -> None:
        """Keep the rule that the original's own labels were found to follow."""

    def clock(self, seconds: float) -> float:
        """The time that a loop reads: what it read at this point before the run was cut short, or else `seconds`."""
        return seconds

    def finish(self, judging: JudgingSet | None, real_rows: Array) -> None:
        """Note what judged the copy: new synthetic points, if any, and the fingerprints of the real rows."""
