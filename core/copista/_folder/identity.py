"""Refuse an original that is not the one whose answers the folder holds."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from scipy.special import bdtrc

from copista._base.arrays import Array, Points
from copista._base.errors import InputError
from copista._contracts.oracle import Oracle
from copista._run.caller import Caller
from copista._run.earlier import joined
from copista._run.journal import AnsweredBatch
from copista._run.rechecks import Rechecks
from copista._run.replies import Reply
from copista._space.space import Space

_LEAST_PROBE, _MOST_PROBE = 8, 32
_REPEATED_ROWS, _REPEATS = 80, 3
_BY_CHANCE = 1e-4  # how seldom noise may be taken for another original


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


def check_original(
    caller: Caller, space: Space, batches: Sequence[AnsweredBatch], measured: Rechecks, folder: Path
) -> None:
    """Ask about a few recorded rows. `measured` says how well the folder's original repeated itself.

    If any answer differs, more rows are asked several times each. Differences are accepted only if this original is
    noisy, or the folder's was, and if that noise is enough to explain them.
    """
    # Real rows that say more than their points cannot be sent again.
    if not (answered := [batch for batch in batches if batch.reply.accepted.any() and not batch.table]):
        return

    def ask(points: Points) -> Reply:
        return Reply.joined(list(caller.call(len(points), lambda span: space.decode(points[span]))), len(points))

    size = int(np.clip(sum(len(batch.points) for batch in answered) // 100, _LEAST_PROBE, _MOST_PROBE))
    points, recorded = _probe_rows(answered, size)
    if not (differing := int(np.sum(~_agree(ask(points), recorded)))):
        return
    more_points, more_recorded = _probe_rows(answered, _REPEATED_ROWS)
    if not _is_noise([ask(more_points) for _ in range(_REPEATS)], more_recorded, measured.noise):
        raise InputError(
            f"folder: {folder} holds the answers of a different original: asked about {len(points)} recorded rows, "
            f"this one gave {differing} another answer. Use another folder."
        )


def _probe_rows(answered: Sequence[AnsweredBatch], size: int) -> tuple[Points, Reply]:
    """Some rows of each class, and the latest, which tend to lie near the boundary."""
    firsts: dict[Any, list[tuple[AnsweredBatch, int]]] = {}
    for batch in answered:
        for code, label in enumerate(batch.reply.labels):
            if len(found := firsts.setdefault(label, [])) < size:
                found += [(batch, int(row)) for row in np.flatnonzero(batch.reply.codes == code)[:size]]
    spread = [rows[rank] for rank in range(size) for rows in firsts.values() if rank < len(rows)]
    training = [batch for batch in answered if batch.purpose == "training"][-size:]
    latest = [(batch, row) for batch in training for row in range(len(batch.points))[:size]][-(size // 2) :]
    chosen = list(dict.fromkeys([*latest, *spread]))[:size]
    return joined([(batch.points[[row]], batch.reply[[row]]) for batch, row in chosen])


def _is_noise(repeats: Sequence[Reply], recorded: Reply, earlier_noise: float) -> bool:
    """Whether the repeated answers differ from the recorded ones no more than they differ among themselves."""
    unsteady = np.mean([~_agree(one, other) for at, one in enumerate(repeats) for other in repeats[:at]])
    noise = max(float(unsteady) / 2, earlier_noise)
    if not noise:
        return False
    unexplained = int(np.sum(~_is_among(recorded, repeats)))
    return not unexplained or bool(bdtrc(unexplained - 1, len(recorded), min(noise, 0.1)) > _BY_CHANCE)


def _is_among(recorded: Reply, repeats: Sequence[Reply]) -> Array:
    """For each row: whether most repeats gave the recorded answer or, for scores, scatter widely enough to reach it."""
    among = np.mean([_agree(repeat, recorded) for repeat in repeats], axis=0) > 0.5
    scores = [repeat.scores for repeat in repeats if repeat.scores is not None]
    if recorded.scores is None or len(scores) < len(repeats) or scores[0].shape != recorded.scores.shape:
        return np.asarray(among)
    scatter = np.median(np.ptp(scores, axis=0))
    return np.asarray(among | (np.abs(np.median(scores, axis=0) - recorded.scores) <= 2 * scatter).all(axis=1))


def _agree(new: Reply, old: Reply) -> Array:
    if new.scores is None or old.scores is None:
        return np.asarray(new.accepted & (new.values() == old.values()))
    if new.scores.shape != old.scores.shape:
        return np.zeros(len(old), dtype=bool)
    # A score can shift in its last digits with the size of the batch.
    return np.asarray(np.isclose(new.scores, old.scores, 1e-4, 1e-5).all(axis=1))
