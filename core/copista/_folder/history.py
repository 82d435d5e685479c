"""What a folder's journal holds, segment by segment. docs/formats.md describes its records."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np

from copista._base.arrays import Array
from copista._base.documents import check_version
from copista._base.errors import InputError
from copista._contracts.oracle import Decision
from copista._folder.records import Record, read_records
from copista._run.journal import OWN_LABELS, AnsweredBatch, EarlierSegments, JudgingSet
from copista._run.replies import Reply

VERSION = 2
FILE_NAME = "journal.bin"
_BEFORE_REFERENCE = "fresh synthetic points drawn "  # in the "measured_on" of a "judged" record


def has_journal(folder: Any) -> bool:
    """Whether this is the path of a run's folder."""
    return isinstance(folder, str | os.PathLike) and Path(folder, FILE_NAME).is_file()


@attrs.define(eq=False)
class Segment:
    """A stretch of the folder's history under one plan."""

    heading: Record
    queries: defaultdict[int, list[AnsweredBatch]] = attrs.field(factory=lambda: defaultdict(list))
    """The answered parts of each query, by its number."""
    clock: list[float] = attrs.field(factory=list)
    judging: JudgingSet | None = None
    real_rows: Array | None = None
    """The fingerprints of the real rows that judged its copy. The first release did not record them."""
    own_decision: Decision | None = None
    """The rule that the original's own labels were found to follow."""

    @property
    def batches(self) -> list[AnsweredBatch]:
        return [batch for batches in self.queries.values() for batch in batches if batch.purpose != OWN_LABELS]


@attrs.frozen(eq=False)
class History:
    segments: list[Segment]
    """Those that got an answer. Any other binds the folder to nothing, and the next segment takes its number."""
    latest: Segment | None
    """The last segment, answered or not."""
    calls: int
    end: int
    """The length of the file's whole records."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        records, end = read_records(folder / FILE_NAME)
        if records:
            check_version(records[0].get("version"), VERSION, "run folder")
        try:
            every = _segments(records)
        except (KeyError, TypeError) as error:
            raise InputError(f"{folder / FILE_NAME} is damaged: a record lacks {error}") from error
        answered = [one for one in every if any(batch.reply.accepted.any() for batch in one.batches)]
        return cls(answered, every[-1] if every else None, sum(record["kind"] == "call" for record in records), end)

    @property
    def decision(self) -> Decision | None:
        """How the folder's scores were last turned into labels."""
        if self.latest is None:
            return None
        return self.latest.own_decision or _decision(self.latest.heading["plan"]["decision"])


def _decision(stored: Record | None) -> Decision | None:
    settings = {key: tuple(value) if isinstance(value, list) else value for key, value in (stored or {}).items()}
    return Decision(**settings) if stored else None  # type: ignore[arg-type, unused-ignore]


def taken_together(segments: Sequence[Segment]) -> EarlierSegments:
    """These segments, as a run that follows them sees them."""
    judging = next((segment.judging for segment in reversed(segments) if segment.judging), None)
    batches = [batch for segment in segments for batch in segment.batches]
    every = (batch for segment in segments for query in segment.queries.values() for batch in query)
    own_labels = sum(len(batch.points) for batch in every if batch.purpose == OWN_LABELS)
    found = next((segment.own_decision for segment in reversed(segments) if segment.own_decision), None)
    return EarlierSegments(
        count=len(segments), batches=batches, judging=judging, own_labels=own_labels, own_decision=found
    )


def batch_record(batch: AnsweredBatch, query: int) -> Record:
    reply = batch.reply
    return {
        "query": query,
        "of": batch.of,
        "positions": batch.positions.astype(np.uint32),
        "purpose": batch.purpose,
        "real": batch.real,
        "points": batch.points,
        "labels": reply.labels,
        "codes": reply.codes.astype(np.int16 if len(reply.labels) < 2**15 else np.int32),
        **({} if reply.scores is None else {"scores": reply.scores}),
        **({"table": batch.table} if batch.table else {}),
    }


def judging_record(judging: JudgingSet) -> Record:
    measured_on = "" if judging.exact else _BEFORE_REFERENCE + judging.reference
    return {"points": judging.points, "measured_on": measured_on, "exact": judging.exact}


def _segments(records: Iterable[Record]) -> list[Segment]:
    segments: dict[int, Segment] = {}
    for record in records:
        if record["kind"] == "leg":
            segments[record["leg"]] = Segment(record)
        elif record["kind"] == "answers":
            segments[record["leg"]].queries[record["query"]].append(_batch(record))
        elif record["kind"] == "clock":
            segments[record["leg"]].clock.append(float(record["seconds"]))
        elif record["kind"] == "decision":
            segments[record["leg"]].own_decision = _decision(record["decision"])
        elif record["kind"] == "judged":
            segments[record["leg"]].judging = _judging(record)
        elif record["kind"] == "held out":
            segments[record["leg"]].real_rows = record["fingerprints"]
    for segment in segments.values():
        for batches in segment.queries.values():  # they were written as they arrived
            batches.sort(key=lambda batch: int(batch.positions[0]))
    return list(segments.values())


def _batch(record: Record) -> AnsweredBatch:
    reply = Reply(record["labels"], record["codes"].astype(np.intp), record.get("scores"))
    plain = {key: record[key] for key in ("of", "positions", "purpose", "real", "points")}
    return AnsweredBatch(**plain, reply=reply, table=record.get("table", ""))


def _judging(record: Record) -> JudgingSet:
    reference = record["measured_on"].removeprefix(_BEFORE_REFERENCE)
    return JudgingSet(source="every row" if record["exact"] else "stored", points=record["points"], reference=reference)
