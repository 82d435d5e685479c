"""Refuse a space or an original that is not the folder's."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from copista._base.errors import InputError
from copista._contracts.oracle import Oracle
from copista._folder.journal import Paid
from copista._run.caller import Caller
from copista._run.replies import REJECTED, Reply
from copista._space.space import Space

SPACE_FILE = "journal-space.toml"
_LEAST_PROBE, _MOST_PROBE = 8, 32


def as_json(value: Any) -> Any:
    """The value as it is read back from a journal."""
    return json.loads(json.dumps(value, default=lambda date: date.isoformat()))


def check_space(space: Space, stored: dict[str, Any], folder: Path) -> None:
    given = as_json(space._to_document())
    ours, theirs = given["columns"], stored["columns"]
    if odd := [name for name in {**theirs, **ours} if ours.get(name) != theirs.get(name)]:
        difference = f'the column "{odd[0]}" differs'
    elif list(ours) != list(theirs):
        difference = "the columns are in another order"
    elif given.get("constraints") != stored.get("constraints"):
        difference = "the constraints differ"
    else:
        return
    raise InputError(
        f"folder: {folder} holds a run on a different space: {difference}. Give the space that it had, which is in "
        f"{folder / SPACE_FILE}, or use another folder."
    )


def signature(oracle: Oracle) -> str:
    """A digest of how the original is reached. A change in it calls for a probe; that there is none proves nothing."""
    settings = attrs.asdict(oracle, recurse=False) if attrs.has(type(oracle)) else {}  # type: ignore[arg-type]
    parts = [_part(value) for name, value in settings.items() if name not in ("threshold", "argmax", "labels")]
    return hashlib.sha256(repr([type(oracle).__qualname__, parts]).encode()).hexdigest()[:16]


def _part(value: Any) -> Any:
    if isinstance(value, Path) and value.is_file():
        with value.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    if isinstance(value, tuple):
        return [*map(_part, value)]
    return value if isinstance(value, str) else getattr(value, "__qualname__", type(value).__qualname__)


def check_original(caller: Caller, space: Space, paid: Sequence[Paid], folder: Path) -> None:
    """Ask about a few recorded points: some of each class, and the latest, which tend to lie near the boundary."""
    answered = [call for call in paid if (call.reply.codes != REJECTED).any()]
    size = int(np.clip(sum(len(call.points) for call in answered) // 100, _LEAST_PROBE, _MOST_PROBE))
    firsts: dict[Any, list[tuple[Paid, int]]] = {}
    for call in answered:
        for code, label in enumerate(call.reply.labels):
            if len(found := firsts.setdefault(label, [])) < size:
                found += [(call, int(row)) for row in np.flatnonzero(call.reply.codes == code)[:size]]
    spread = [rows[rank] for rank in range(size) for rows in firsts.values() if rank < len(rows)]
    training = [call for call in answered if call.purpose == "training"][-size:]
    latest = [(call, row) for call in training for row in range(len(call.points))[:size]][-(size // 2) :]
    probe = list(dict.fromkeys([*latest, *spread]))[:size]

    points, differ = np.array([call.points[row] for call, row in probe]), 0
    for span, reply in caller.call(len(points), lambda span: space.decode(points[span])):
        differ += sum(not _agree(reply, at, call.reply, row) for at, (call, row) in enumerate(probe[span]))
    if differ:
        raise InputError(
            f"folder: {folder} holds the answers of a different original: asked about {len(probe)} recorded rows, "
            f"this one gave {differ} another answer. Use another folder."
        )


def _agree(new: Reply, at: int, old: Reply, row: int) -> bool:
    if new.scores is None or old.scores is None:
        return new.codes[at] != REJECTED and bool(new.labels[new.codes[at]] == old.labels[old.codes[row]])
    # A score can shift in its last digits with the size of the batch.
    return new.scores.shape[1] == old.scores.shape[1] and np.allclose(new.scores[at], old.scores[row], 1e-4, 1e-5)
