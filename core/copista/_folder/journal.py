"""What a folder's journal holds, leg by leg."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np

from copista._base.arrays import Array, Points
from copista._base.documents import check_version
from copista._base.errors import InputError
from copista._contracts.oracle import Decision
from copista._folder.records import Record, read_records
from copista._run.replies import REJECTED, Reply

VERSION = 1
FILE_NAME = "journal.bin"


@attrs.frozen(kw_only=True, eq=False)
class Paid:
    """One call's rows, with their answers."""

    query: int
    """Which of its leg's queries the call was part of."""
    of: int
    """How many rows that query had."""
    positions: Array
    """Where these rows lay among them."""
    purpose: str
    real: bool
    points: Points
    reply: Reply

    @classmethod
    def read(cls, record: Record) -> Self:
        reply = Reply(record["labels"], record["codes"].astype(np.intp), record.get("scores"))
        names = ("query", "of", "positions", "purpose", "real", "points")
        return cls(**{name: record[name] for name in names}, reply=reply)

    def record(self) -> Record:
        fields = attrs.asdict(self, recurse=False, filter=lambda field, _: field.name != "reply")
        answers = {"labels": self.reply.labels, "codes": self.reply.codes.astype(np.int16)}
        scores = {} if self.reply.scores is None else {"scores": self.reply.scores}
        return {**fields, "positions": self.positions.astype(np.uint32), **answers, **scores}


@attrs.frozen(kw_only=True, eq=False)
class Judged:
    """The synthetic points that judged a leg, repeats included. If it was judged on every row, they are left out."""

    points: Points
    measured_on: str
    exact: bool


@attrs.define(eq=False)
class Past:
    """What the journal holds of one leg: a stretch of the run under one plan."""

    heading: Record
    queries: defaultdict[int, list[Paid]] = attrs.field(factory=lambda: defaultdict(list))
    clock: list[Record] = attrs.field(factory=list)
    judged: Judged | None = None

    @property
    def paid(self) -> list[Paid]:
        return [paid for calls in self.queries.values() for paid in calls]

    @property
    def has_answers(self) -> bool:
        return any((paid.reply.codes != REJECTED).any() for paid in self.paid)


@attrs.frozen(eq=False)
class Journal:
    legs: list[Past]
    """Those that got an answer. Any other binds the folder to nothing, and the next leg takes its number."""
    latest: Record | None
    """The heading of the last leg, answered or not."""
    calls: int
    end: int
    """The length of the file's whole records."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        records, end = read_records(folder / FILE_NAME)
        if records:
            check_version(records[0].get("version"), VERSION, "run folder")
        try:
            legs = _legs(records)
            latest = next((record for record in reversed(records) if record["kind"] == "leg"), None)
            return cls(legs, latest, sum(record["kind"] == "call" for record in records), end)
        except (KeyError, TypeError) as error:
            raise InputError(f"{folder / FILE_NAME} is damaged: a record lacks {error}") from error

    @property
    def paid(self) -> list[Paid]:
        return [paid for leg in self.legs for paid in leg.paid]

    @property
    def decision(self) -> Decision | None:
        """How the folder's scores were last turned into labels."""
        stored: Any = self.latest and self.latest["plan"]["decision"]
        return stored and Decision(threshold=stored["threshold"], labels=stored["labels"] and tuple(stored["labels"]))


def _legs(records: Iterable[Record]) -> list[Past]:
    legs: dict[int, Past] = {}
    for record in records:
        if record["kind"] == "leg":
            legs[record["leg"]] = Past(record)
        elif record["kind"] == "answers":
            legs[record["leg"]].queries[record["query"]].append(Paid.read(record))
        elif record["kind"] == "clock":
            legs[record["leg"]].clock.append(record)
        elif record["kind"] == "judged":
            legs[record["leg"]].judged = Judged(**{name: record[name] for name in attrs.fields_dict(Judged)})
    for leg in legs.values():
        for calls in leg.queries.values():  # they were written as they arrived
            calls.sort(key=lambda paid: int(paid.positions[0]))
    return [leg for leg in legs.values() if leg.has_answers]
