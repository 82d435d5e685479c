"""Read a run's folder without running anything: its space, its answers, and what judged its copy."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd

from copista._base.arrays import Array, Points
from copista._base.errors import InputError
from copista._folder.history import History, has_journal, taken_together
from copista._folder.log import kept_log
from copista._run.earlier import answers_of, answers_to_table, stored_judging
from copista._run.fingerprints import fingerprints
from copista._run.journal import AnsweredBatch
from copista._run.replies import Reply
from copista._space.space import Space


@attrs.frozen(kw_only=True, eq=False)
class RecordedAnswers:
    """Points that a folder holds, with what the original said of them then. A repeated point counts each time."""

    points: Points
    labels: Array
    """The labels themselves, not codes. They are None for a plain number, and in a log of scores."""
    scores: Array | None
    """One row for each point, if the folder holds scores."""
    measured_on: str
    exact: bool = False


class RunFolder:
    """The folder of a run, finished or not."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path)
        self._history = History.read(self._path)
        if self._history.latest is None:
            raise InputError(f"{path} holds no answers: it must be the folder of a run")
        self._earlier = taken_together(self._history.segments)

    @staticmethod
    def exists(path: object) -> bool:
        """Whether this is the path of a run's folder."""
        return has_journal(path)

    @cached_property
    def space(self) -> Space:
        """The original's columns, which may be more than the copy reads."""
        segment = self._history.segments[-1] if self._history.segments else self._history.latest
        assert segment
        return Space._from_document(segment.heading["space"])

    @property
    def queries(self) -> int:
        """The queries that the folder has paid for. A budget must be at least this."""
        return self._earlier.queries

    def answers(self) -> pd.DataFrame:
        """The table that `copista.read_answers` gives."""
        if self._answers is None:
            raise InputError(f"{self._path} holds no answers: it must be the folder of a run")
        points, reply = self._answers
        added: dict[str, Any] = {"label": pd.Series(reply.values()).infer_objects().array}
        if outputs := self._history.segments[-1].heading["plan"].get("outputs"):
            added = {name: pd.Series([one and one[name] for one in reply.values()]).array for name in outputs}
        if reply.scores is not None:
            added |= dict(zip(self._score_names(reply), reply.scores.T, strict=True))
        batches = [batch for batch in self._earlier.batches if batch.purpose != "check"]
        sizes = [len(batch.points) for batch in batches]
        added |= {name: np.repeat([getattr(batch, name) for batch in batches], sizes) for name in ("purpose", "real")}

        table, named = self.space.decode(points), {}
        for name, cells in added.items():
            while name in table or name in named:
                name += "_"
            named[name] = cells
        return pd.concat([table, pd.DataFrame(named)], axis=1)

    def synthetic_judging(self) -> RecordedAnswers | None:
        """The synthetic points that last judged a copy or, if no run got so far, the validation points."""
        judging = stored_judging(self._earlier, len(self.space.columns))
        points = self.space._listing() if judging.exact else self.space.snap(judging.points)
        found = self._recorded(fingerprints(points))
        return found and attrs.evolve(found, measured_on=judging.measured_on(len(found.points)), exact=judging.exact)

    def real_judging(self) -> RecordedAnswers | None:
        """The real rows that judged the last copy, if the folder holds them all. It does not hold those of a log."""
        latest = self._history.latest
        assert latest
        prints = latest.real_rows
        if prints is None:
            asked = [batch.points[batch.reply.accepted] for batch in latest.batches if _judges_real(batch)]
            prints = fingerprints(np.concatenate([np.empty((0, len(self.space.columns))), *asked]))
        whole = (batch.table for batch in reversed(self._earlier.batches) if _judges_real(batch))
        if (table := next(whole, "")) and (answers := answers_to_table(self._earlier, table)):
            points, reply = answers[0], answers[1].decided(self._history.decision)
            if np.array_equal(fingerprints(points[reply.accepted]), prints):
                return _as_recorded(points[reply.accepted], reply[reply.accepted])
        found = self._recorded(prints)
        return found if found and len(found.points) == len(prints) else None

    def log(self) -> RecordedAnswers | None:
        """The rows from which the last finished run learned, if they came with `answers`: labels, or else scores."""
        if not (kept := kept_log(self._path)):
            return None
        points, reply = kept
        return RecordedAnswers(points=points, labels=reply.values(), scores=reply.scores, measured_on="rows of the log")

    @cached_property
    def _undecided(self) -> tuple[Points, Reply] | None:
        return answers_of(self._earlier.batches)

    @cached_property
    def _answers(self) -> tuple[Points, Reply] | None:
        return self._undecided and (self._undecided[0], self._undecided[1].decided(self._history.decision))

    def _score_names(self, decided: Reply) -> list[str]:
        assert self._undecided
        assert decided.scores is not None
        columns = decided.scores.shape[1]
        # The labels of bands do not name the columns of scores.
        names = decided.labels if len(decided.labels) == columns else self._undecided[1].labels
        return [f"score_{name}" for name in names] if columns > 1 else ["score"]

    def _recorded(self, prints: Array) -> RecordedAnswers | None:
        """The accepted answers for the points with these fingerprints, whatever they were paid for as."""
        if self._answers is None:
            return None
        points, reply = self._answers
        rows = pd.Series(np.flatnonzero(reply.accepted), index=fingerprints(points[reply.accepted]))
        found = rows[~rows.index.duplicated()].reindex(prints).dropna().to_numpy(dtype=np.intp)
        return _as_recorded(points[found], reply[found]) if len(found) else None


def _as_recorded(points: Points, reply: Reply) -> RecordedAnswers:
    return RecordedAnswers(points=points, labels=reply.values(), scores=reply.scores, measured_on="held-out real rows")


def _judges_real(batch: AnsweredBatch) -> bool:
    return batch.real and batch.purpose == "judging"
