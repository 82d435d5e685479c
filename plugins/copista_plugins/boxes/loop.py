"""The loop: it searches for boxes for as long as they explain the original better than the ordinary copy does."""

from collections.abc import Mapping
from functools import partial
from typing import ClassVar

import attrs
import numpy as np

from copista.plugin import Candidate, Loop, Run, resolve
from copista_plugins.boxes.flatness import is_flat
from copista_plugins.boxes.recovery import Recovery, ask, score_error

_LEAST_QUERIES = 150
_MOST_COLUMNS, _MOST_SCORES = 300, 20
_FIRST_ROWS, _FIRST_SHARE = 600, 0.15
_VALIDATION_ROWS, _VALIDATION_SHARE, _LEAST_VALIDATION = 1_000, 0.04, 20
_ORDINARY_FIRST_SHARE = 0.1


@attrs.frozen
class Boxes(Loop):
    """Recovers an original whose score is a sum of boxes. It leaves any other to the `alternating` loop."""

    defaults: ClassVar[Mapping[str, str]] = {"sampler": "adaptive"}

    def step(self, run: Run) -> Candidate | None:
        """A round of the search while that goes on, and after it a round of the ordinary loop."""
        if not run.state:
            run.state.update(recovery=None, ordinary=resolve("loop", "alternating"))
            if _is_within_limits(run) and is_flat(run, partial(ask, run)):
                _begin(run)
        recovery: Recovery | None = run.state["recovery"]
        if recovery and not recovery.has_ended and (copy := recovery.round()):
            return run.candidate(copy)
        ordinary: Loop = run.state["ordinary"]
        candidate = ordinary.step(run)
        if not (candidate and candidate.task.final and recovery and (rival := recovery.rival)):
            return candidate
        is_beaten = score_error(rival, run.validation) < score_error(candidate.copy, run.validation)
        return run.candidate(rival) if is_beaten else candidate


def _is_within_limits(run: Run) -> bool:
    scores = run.seen.original_scores
    if scores is None or run.exclude or (run.forms is not None and "trees" not in run.forms):
        return False
    is_paid_for = len(run.seen) + run.remaining >= _LEAST_QUERIES
    return is_paid_for and len(run.space.columns) <= _MOST_COLUMNS and scores.shape[1] <= _MOST_SCORES


def _begin(run: Run) -> None:
    """Draw the first rows and the validation points. The ordinary loop, if it comes to run, draws that many fewer."""
    total = len(run.seen) + run.remaining
    first = min(int(_FIRST_SHARE * total), _FIRST_ROWS)
    run.query(run.reference.draw(max(first - len(run.seen), 0), run.rng))
    run.hold_out(max(int(np.clip(_VALIDATION_SHARE * total, 30, _VALIDATION_ROWS)) - len(run.validation), 0))
    shares = {
        "first": max(_ORDINARY_FIRST_SHARE - len(run.seen) / total, 1e-9),
        "validation": max(_VALIDATION_SHARE - len(run.validation) / total, 0),
    }
    run.state["ordinary"] = resolve("loop", {"name": "alternating", **shares})
    if len(run.validation) >= _LEAST_VALIDATION:
        run.state["recovery"] = Recovery(run, first)
