"""Repair a copy: go on with its run, with the logs as further answers."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd

from copista import InputError, Model, Space, load
from copista.features import RunFolder, for_json
from copista.plugin import Oracle
from copista_plugins.compare.answers import PairedAnswers
from copista_plugins.shadow.log import Log
from copista_plugins.shadow.rounds import Rounds

LEAST_HELD_OUT = 25
_KEPT_SETTINGS = ("seed", "learn_from", "outputs", "objective", "exclude", "parity", "skip_rejected")
_KEPT_COMPONENTS = ("hypothesis", "capacity", "loop", "target")
# A single pass has no copy while it samples, so it could not aim a budget at the places where the copy is wrong.
_ADAPTIVE_LOOP = {"name": "alternating", "rounds": 3}


def obstacle(model: Model, log: Log, on_log: PairedAnswers) -> str | None:
    """Why this log cannot repair the copy, if it cannot."""
    if model.learned_from == "scores" and log.scores is None:
        return "No repair was tried: the copy was made from scores, and this log has only decisions."
    held_out = int(log.is_held_out.sum())
    if held_out < LEAST_HELD_OUT or not len(log.training):
        return (
            f"No repair was tried: the log has {held_out} rows to hold out and {len(log.training):,} to learn from. "
            f"It needs {LEAST_HELD_OUT} to hold out, which takes about {4 * LEAST_HELD_OUT} different rows."
        )
    if not any(_errors(on_log.only(log.is_held_out, "held-out rows"))):
        return f"No repair was tried: the copy makes no error on the {held_out:,} held-out rows, so none could beat it."
    return None


def settings_for_repair(model: Model, hypothesis: Any, oracle: Oracle | None) -> dict[str, Any]:
    """The arguments of `copista.copy` that made the copy, as far as a repair keeps them.

    The reference and the sampler are left to their defaults. Those draw near the log's rows, and ask where the copy is
    least sure. That repairs more than asking beside each row that the old copy got wrong, which the log has taught it.
    """
    stored = model.provenance["settings"]
    if oracle:
        _check_same_rule(oracle.scoring() if model.learned_from == "scores" else oracle, stored.get("decision"))
    settings = {name: stored[name] for name in _KEPT_SETTINGS if name in stored}
    # A name from a file must not choose a module to import, and an object cannot be rebuilt from its description.
    settings |= {name: stored[name] for name in _KEPT_COMPONENTS if name in stored and _is_plain(stored[name])}
    if oracle and stored["loop"]["name"] == "single-pass":
        settings["loop"] = _ADAPTIVE_LOOP
    if hypothesis is not None:
        return settings | {"hypothesis": hypothesis}
    if "hypothesis" not in settings:
        name = stored["hypothesis"]["name"]
        raise InputError(f'hypothesis: is required, since the folder cannot rebuild "{name}" from its stored settings')
    return settings


def logs_as_arguments(
    model: Model, space: Space, log: Log, earlier: Sequence[Log], given: pd.DataFrame
) -> dict[str, Any]:
    """The rows to learn from and to judge on. The new log comes first, so that its answer wins for a repeated row.

    `given` has the new log's rows as the original takes them, since the run asks it about some of them again.
    """
    uses_scores = model.learned_from == "scores"
    earlier = [one for one in reversed(earlier) if one.answers(uses_scores) is not None]
    is_held_out = log.is_held_out[log.usable]
    return {
        "rows": pd.concat([given[~is_held_out], *(space.decode(one.points) for one in earlier)], ignore_index=True),
        "answers": _answers([log.training, *earlier], model, uses_scores),
        "test_rows": given[is_held_out],
        "test_answers": _answers([log[log.is_held_out]], model, uses_scores),
    }


def logs_behind_repairs(folder: Path, as_scores: bool) -> tuple[pd.DataFrame, Any] | None:
    """The rows and answers from which the folder's last repair learned. A later run that lacked them would undo it."""
    rounds = Rounds(folder)
    last = max((one.number for one in rounds.finished() if one.figures()["replaced"]), default=0)
    logs = [log for log in reversed(rounds.training_logs(last)) if len(log) and log.answers(as_scores) is not None]
    if not logs:
        return None
    rows = RunFolder(folder).space.decode(np.concatenate([log.points for log in logs]))
    return rows, _answers(logs, load(folder), as_scores)


def _answers(logs: Sequence[Log], model: Model, as_scores: bool) -> Any:
    joined, labels = np.concatenate([log.answers(as_scores) for log in logs]), model.labels
    if model.outputs:
        return list(map(json.loads, joined))
    is_by_class = as_scores and joined.shape[1] == len(labels)
    return pd.DataFrame(joined, columns=list(labels)) if is_by_class else joined


def is_better(old: PairedAnswers, repaired: PairedAnswers, objective: str) -> bool:
    """Whether the repaired copy has a lower error in its labels or its scores, and a higher one in neither."""
    errors = list(zip(_errors(old, objective), _errors(repaired, objective), strict=True))
    return all(new <= before for before, new in errors) and any(new < before for before, new in errors)


def _errors(answers: PairedAnswers, objective: str = "overall") -> Iterator[float]:
    if (labels := answers.fidelity()).size:
        yield labels.balanced_error if objective == "balanced" else labels.error
    if scores := answers.score_fidelity():
        yield scores.error


def _check_same_rule(oracle: Oracle, stored: Mapping[str, Any] | None) -> None:
    """Another threshold would silently change what the repaired copy decides."""
    given = oracle.decision and for_json(attrs.asdict(oracle.decision))
    if given == stored or (given is None and stored == {"threshold": None, "labels": None}):
        return
    rule = ", ".join(f"{key} = {value!r}" for key, value in (stored or {}).items() if value is not None)
    wanted = rule or ("no threshold and no labels" if stored else "no threshold and no argmax")
    raise InputError(f"original: must be given as it was for the run, with {wanted}")


def _is_plain(described: Any) -> bool:
    if isinstance(described, Mapping):
        return ":" not in str(described.get("name")) and all(map(_is_plain, described.values()))
    if isinstance(described, list):
        return all(map(_is_plain, described))
    return not (isinstance(described, str) and described.startswith("<"))
