"""Tell from pairs of nearby rows whether the original's score is made of steps, and whether those are few."""

import numpy as np

from copista.plugin import Array, Ordered, Run
from copista_plugins.probing.answers import answers_of, are_same

_NUDGED_ROWS, _NUDGE = 6, 1e-4  # the nudge is in standard deviations
_MOVED_ROWS, _LEAST_UNCHANGED, _UNCHANGED_IN_A_FOREST = 30, 0.5, 0.62
_MOVE, _SHORTEST_MOVE = 80, 0.01  # a row moves this share of the way to another: the first is divided by the budget


def is_flat(run: Run) -> bool:
    """Whether the score often stays exactly the same when a row moves a little. True if no column can move so little.

    A row is moved twice, since its own values may lie on thresholds.
    """
    space = run.space
    steps = np.array([column.line.step if isinstance(column, Ordered) else np.inf for column in space.columns])
    nudges = np.where(steps <= 20 * _NUDGE * space.scales, np.maximum(_NUDGE * space.scales, steps), 0)
    if not nudges.any():
        return True
    rows = run.reference.draw(_NUDGED_ROWS, run.rng)
    once, twice = (space.snap(rows + times * nudges * space.on_line(rows)) for times in (1, 2))
    before, after = np.split(answers_of(run, np.concatenate([once, twice])), 2)
    is_tested = (space.distance(once, twice) > 0) & ~np.isnan(before + after).any(axis=1)
    return bool(3 * np.count_nonzero(are_same(before, after)[is_tested]) >= np.count_nonzero(is_tested))


def has_few_steps(run: Run, rounding: float) -> bool:
    """Whether most rows keep their score over a short move.

    So does a smooth score that is coarsely rounded. Some row must therefore jump by more than `rounding` explains.
    """
    if run.remaining / 10 < 2 * _MOVED_ROWS:
        return False
    before, after = _around_short_moves(run, _MOVED_ROWS)
    return bool(are_same(before, after).mean() >= _LEAST_UNCHANGED and (np.abs(after - before) > 2.5 * rounding).any())


def has_many_steps(run: Run) -> bool:
    """Whether a short move often changes the score, as it does in a deep forest. It takes more rows, to be sure."""
    return bool(are_same(*_around_short_moves(run, 3 * _MOVED_ROWS)).mean() < _UNCHANGED_IN_A_FOREST)


def _around_short_moves(run: Run, size: int) -> list[Array]:
    """The scores before and after. The larger the budget, the shorter the move."""
    move = max(_MOVE / (len(run.seen) + run.remaining), _SHORTEST_MOVE)
    starts, ends = np.split(run.reference.draw(2 * size, run.rng), 2)
    # A move starts at a random place on the way, so that it can change a whole number. Both ends use one seed.
    shares, seed = run.rng.uniform(0, 1 - move, size), run.rng.integers(2**31)
    rows = [run.space.between(starts, ends, share, np.random.default_rng(seed)) for share in (shares, shares + move)]
    return np.split(answers_of(run, np.concatenate(rows)), 2)
