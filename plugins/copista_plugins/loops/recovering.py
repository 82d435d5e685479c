"""The default loop: it offers the original to each recoverer, and otherwise makes an ordinary copy."""

from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar

import attrs
import numpy as np

from copista.plugin import (
    Candidate,
    Copy,
    Labelled,
    Loop,
    Recoverer,
    Recovery,
    Regressor,
    Run,
    installed,
    name_of,
    setting,
)
from copista_plugins.loops.alternating import Alternating
from copista_plugins.training.cores import one_blas_thread

_LEFT = " queries of the budget are left."
_PLAIN_DRAWS = 600  # about so many of a search's first queries are plain draws, and the rest crowd around a few rows
_ENOUGH_DRAWS = 2_000


@attrs.frozen
class Recovering(Loop):
    """The first step is the search. If no recoverer finds the original's form, the run goes on as `alternating`."""

    defaults: ClassVar[Mapping[str, str]] = {"sampler": "adaptive"}
    recoverers: tuple[Recoverer, ...] | None = setting(
        None, help="the recoverers to try, in order; by default all that are installed and suit the run"
    )

    def step(self, run: Run) -> Candidate | None:
        if "ordinary" not in run.state:
            budget, rivals = run.remaining, list[Copy]()
            for recoverer, recovery in offers(run, self.recoverers):
                if recovery.copy is not None and recovery.is_final:
                    known = run.validation if len(run.validation) else run.seen
                    best = (
                        min([recovery.copy, *rivals], key=lambda copy: copy_error(copy, known))
                        if rivals
                        else recovery.copy
                    )
                    return _finished(run, best, recovery.reason if best is recovery.copy else "budget")
                if recovery.copy is not None:
                    rivals.append(recovery.copy)
                if recovery.reason:
                    _note_giving_up(run, recoverer, recovery.reason)
            run.state.update(ordinary=_ordinary(run, budget), rivals=rivals)
        ordinary: Loop = run.state["ordinary"]
        candidate = ordinary.step(run)
        if not (candidate and candidate.task.final and run.state["rivals"] and len(run.validation)):
            return candidate
        best = min([*run.state["rivals"], candidate.copy], key=lambda copy: copy_error(copy, run.validation))
        return candidate if best is candidate.copy else run.candidate(best)


def offers(run: Run, recoverers: Iterable[Recoverer] | None = None) -> Iterator[tuple[Recoverer, Recovery]]:
    """Let one recoverer after another search the run, for as long as the caller goes on.

    By default they are all that are installed and suit the run. Under `exclude` there is none, since a recovered form
    reads whichever columns the original reads.
    """
    if run.exclude:
        return
    if recoverers is None:
        recoverers = (one for one in sorted(installed("recoverer"), key=lambda one: one.order) if one.suits(run))
    for recoverer in recoverers:
        with one_blas_thread():
            recovery = recoverer.recover(run)
        yield recoverer, recovery


def recoverers_besides(own: Recoverer, part: Run) -> tuple[Recoverer, ...]:
    """For a recoverer that hands on a part of its run: the others that suit the part, in their order."""
    others = sorted((one for one in installed("recoverer") if type(one) is not type(own)), key=lambda one: one.order)
    return tuple(one for one in others if one.suits(part))


def copy_error(copy: Copy, data: Labelled) -> float:
    """The share of the labels that a copy misses; or its mean distance from the scores, as a share of a constant's."""
    if (scores := data.original_scores) is None:
        return float(np.mean(copy.predict(data.points) != data.labels))
    assert isinstance(copy, Regressor)
    error = np.nan_to_num(np.abs(copy.original_scores(data.points) - scores).mean(), nan=np.inf, posinf=np.inf)
    return float(error / max(np.abs(scores - scores.mean(axis=0)).mean(), 1e-300))


def _note_giving_up(run: Run, recoverer: Recoverer, reason: str) -> None:
    """A search that runs again, on a part of the run, gives only its latest reason."""
    opening = f"The search by {name_of(recoverer)} gave up:"
    run.notes[:] = [*(note for note in run.notes if not note.startswith(opening)), f"{opening} {reason}."]


def _finished(run: Run, copy: Copy, reason: str) -> Candidate:
    run.stop(reason)
    if run.remaining and reason != "budget":
        run.notes[:] = [note for note in run.notes if not note.endswith(_LEFT)]  # that of a part of the run
        run.notes.append(f"{run.remaining:,}{_LEFT}")
    return run.candidate(copy)


def _ordinary(run: Run, budget: int) -> Loop:
    """The alternating loop, which draws as many fewer first points and validation points as the searches have drawn."""
    usual, left = Alternating(), max(run.remaining, 1)
    wanted, spent = usual.first * budget, budget - run.remaining
    # The searches' other answers stand in for plain draws too, once there are enough of those for a first copy.
    first = max(wanted - spent, min(wanted - _PLAIN_DRAWS, _ENOUGH_DRAWS), 1) / left
    validation = max(usual.validation - len(run.validation) / left, 0)
    return Alternating(first=min(first, 1), validation=validation)
