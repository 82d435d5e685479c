"""The recoverer of an original whose score is a sum of boxes."""

from typing import ClassVar

import attrs
import numpy as np

from copista.plugin import Recoverer, Recovery, Run
from copista_plugins.boxes.flatness import is_flat
from copista_plugins.boxes.rounds import Rounds
from copista_plugins.loops.recovering import Recovering

_LEAST_QUERIES = 150
_MOST_COLUMNS, _MOST_SCORES = 300, 20
_FIRST_ROWS, _FIRST_SHARE = 600, 0.15
_VALIDATION_ROWS, _VALIDATION_SHARE, _LEAST_VALIDATION = 1_000, 0.04, 20


@attrs.frozen
class Boxes(Recoverer):
    """Searches for boxes for as long as they explain the original better than the ordinary copy does."""

    order: ClassVar[float] = 80

    def suits(self, run: Run) -> bool:
        return _obstacle_in(run) is None

    def recover(self, run: Run) -> Recovery:
        if obstacle := _obstacle_in(run):
            return Recovery(reason=obstacle)
        if not is_flat(run):
            return Recovery(reason="the score is not made of steps")
        total = len(run.seen) + run.remaining
        first = min(int(_FIRST_SHARE * total), _FIRST_ROWS)
        run.query(run.reference.draw(max(first - len(run.seen), 0), run.rng))
        run.hold_out(max(int(np.clip(_VALIDATION_SHARE * total, 30, _VALIDATION_ROWS)) - len(run.validation), 0))
        if len(run.validation) < _LEAST_VALIDATION:
            return Recovery(reason="too few queries were left")
        return Rounds(run, first).search()


@attrs.frozen
class BoxesLoop(Recovering):
    """The default loop, with this recoverer alone."""

    recoverers: tuple[Recoverer, ...] = attrs.field(default=(Boxes(),), init=False)


def _obstacle_in(run: Run) -> str | None:
    if (scores := run.seen.original_scores) is None:
        return "it works on scores"
    if run.forms is not None and "trees" not in run.forms:
        return "the target cannot hold trees"
    if len(run.seen) + run.remaining < _LEAST_QUERIES:
        return f"it needs at least {_LEAST_QUERIES} queries"
    if len(run.space.columns) > _MOST_COLUMNS or scores.shape[1] > _MOST_SCORES:
        return f"it takes at most {_MOST_COLUMNS} columns and {_MOST_SCORES} scores"
    return None
