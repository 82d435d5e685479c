"""The rounds that a run's folder keeps. docs/production.md describes their files.

A round works in a folder of its own, and touches the run's files only in `RoundFolder.finish`. Every file is written
whole or not at all, so a round that is killed can be finished later.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs

from copista import CopistaError, InputError
from copista.features import locked_folder
from copista.plugin import Points
from copista_plugins.shadow.log import Log

VERSION = 1
_JOURNAL, _RESULT, _MODEL, _SPACE = "journal.bin", "result.json", "model.copista", "journal-space.toml"
_LOG = "log.bin"
_STARTED, _DECIDED, _FINISHED = "started.json", "decided.json", "round.json"


@attrs.frozen
class RoundFolder:
    """The files of one round, finished or not."""

    path: Path

    @property
    def number(self) -> int:
        """Rounds count from 1."""
        return int(self.path.name.partition("-")[0])

    @property
    def old(self) -> Path:
        """The folder with the copy and the result from before the round."""
        return self.path / "old"

    @property
    def repair(self) -> Path:
        """The run's folder in which the repaired copy is made."""
        return self.path / "repair"

    def log(self) -> Log:
        """The round's rows and answers."""
        return Log.read(self.path / "log.npz")

    def figures(self) -> dict[str, Any]:
        """What a finished round found."""
        return _read(self.path / _FINISHED)

    def started(self) -> dict[str, Any] | None:
        """What `start` recorded, or None if the round did not get so far."""
        return _read(self.path / _STARTED) if (self.path / _STARTED).exists() else None

    def start(self, log: Log, journal: Path, notes: Mapping[str, Any]) -> None:
        """Keep the log and the present copy, and give the repair its own copy of the answers so far."""
        _write(self.path / "log.npz", log.to_bytes())
        for name in (_MODEL, _RESULT):
            _write(self.old / name, (self._run / name).read_bytes())
        _write(self.repair / _JOURNAL, journal.read_bytes())
        _write(self.repair / _SPACE, (self._run / _SPACE).read_bytes())
        _write_json(self.path / _STARTED, {"version": VERSION, "journal": _digest(self._run / _JOURNAL), **notes})

    def decide(self, figures: Mapping[str, Any]) -> None:
        """Record the round's outcome. From here on, the next call finishes the round if this one does not."""
        _write_json(self.path / _DECIDED, figures)

    def finish(self) -> None:
        """Carry out a decision: put the repaired copy in the run's folder if it is the better one."""
        figures, started = _read(self.path / _DECIDED), self.started()
        assert started
        if figures["replaced"]:
            if _digest(self._run / _JOURNAL) in (started["journal"], _digest(self.repair / _JOURNAL)):
                for name in (_JOURNAL, _RESULT, _MODEL):
                    _write(self._run / name, (self.repair / name).read_bytes())
            else:
                reason = (
                    "The copy was not replaced: the round was cut short, and another run has used the folder since."
                )
                self.decide(figures | {"replaced": False, "reason": reason})
        (self.repair / _LOG).unlink(missing_ok=True)  # it only repeats the logs of the run and of the rounds
        (self.path / _DECIDED).replace(self.path / _FINISHED)

    @property
    def _run(self) -> Path:
        return self.path.parent.parent


@attrs.frozen
class Rounds:
    """All the rounds of a run's folder."""

    folder: Path

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs and rounds out of the folder, and first finish a round that was killed after its decision."""
        with locked_folder(self.folder, "run or round"):
            for one in self._with(_DECIDED):
                one.finish()
            yield

    def finished(self) -> list[RoundFolder]:
        """The earliest first."""
        return self._with(_FINISHED)

    @property
    def is_half_replaced(self) -> bool:
        """Whether a round was killed while it carried out its decision, so that the run's files may not agree."""
        return bool(self._with(_DECIDED))

    def next(self, key: str) -> RoundFolder:
        """The folder for a new round. A round with this key that was cut short gets the same one again."""
        mark = hashlib.sha256((key + _digest(self.folder / _JOURNAL)).encode()).hexdigest()[:8]
        number = max((one.number for one in self.finished()), default=0) + 1
        return RoundFolder(self.folder / "shadow" / f"{number:03}-{mark}")

    def fullest_journal(self) -> Path:
        """The run's journal, or a repair's that went on from it. So the queries of a rejected repair are not lost."""
        own = self.folder / _JOURNAL
        digest = _digest(own)
        later = [one.repair / _JOURNAL for one in self._with(_STARTED) if (one.started() or {})["journal"] == digest]
        return max([own, *filter(Path.exists, later)], key=lambda path: path.stat().st_size)

    def behind_the_copy(self) -> RoundFolder | None:
        """The round that made the folder's present copy, if one did."""
        digest = _digest(self.folder / _MODEL)
        made = [one for one in self.finished() if (one.repair / _MODEL).exists()]
        return next((one for one in reversed(made) if _digest(one.repair / _MODEL) == digest), None)

    def first_to_measure_the_copy(self) -> RoundFolder | None:
        """The earliest round that measured the folder's present copy on a log of the unchanged original."""
        digest = _digest(self.folder / _MODEL)
        sound = [
            one for one in self.finished() if (one.old / _MODEL).exists() and not one.figures()["original_changed"]
        ]
        return next((one for one in sound if _digest(one.old / _MODEL) == digest), None)

    def training_logs(self, up_to: int | None = None) -> list[Log]:
        """The training rows of each round, up to a number. Left out are logs from an original that had changed."""
        rounds = [one for one in self.finished() if up_to is None or one.number <= up_to]
        return [one.log().training for one in rounds if not one.figures()["original_changed"]]

    def learned(self) -> list[Points]:
        """The rows of logs that the present copy has learned from."""
        maker = self.behind_the_copy()
        return [log.points for log in self.training_logs(maker.number)] if maker else []

    def _with(self, name: str) -> list[RoundFolder]:
        found = [RoundFolder(path.parent) for path in self.folder.glob(f"shadow/[0-9]*-*/{name}")]
        return sorted(found, key=lambda one: one.number)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read(path: Path) -> dict[str, Any]:
    try:
        document: dict[str, Any] = json.loads(path.read_bytes())
        version = document["version"]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is missing or damaged. Restore it from a backup.") from error
    if version != VERSION:
        raise InputError(f"{path} has version {version!r}, and this copista reads up to {VERSION}: upgrade copista")
    return document


def _write_json(path: Path, document: Mapping[str, Any]) -> None:
    _write(path, json.dumps(document, indent=1).encode())


def _write(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise CopistaError(f"cannot write {path}: {error.strerror}. Put that right: the same call goes on.") from error
