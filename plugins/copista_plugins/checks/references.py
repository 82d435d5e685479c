"""The check of a reference."""

from typing import Any

import numpy as np

from copista.plugin import Copy, Distribution, Evidence, Feedback, Labels, Points, Reference
from copista_plugins.checks.cases import MIXED, PLAIN, Case
from copista_plugins.checks.trial import require, require_inside, try_cases

_DRAWS, _SMALL_DRAW = 2_000, 5
_MOST_DEVIATIONS = 6  # by which two means of the same distribution may differ
_SHARES = np.array([0.8, 0.2])


class _Halves(Copy):
    """Stands for a copy. It gives its second class to the higher half of the first column."""

    def __init__(self, points: Points) -> None:
        self._middle = np.median(np.nan_to_num(points[:, 0]))

    def predict(self, points: Points) -> Labels:
        return (points[:, 0] > self._middle).astype(np.intp)

    @property
    def size(self) -> int:
        return 2


def check_reference(reference: Any, *, rows: bool = False) -> None:
    """Check that a reference draws valid points, which depend on the generator alone and not on each other.

    Args:
        reference: The reference, or its name.
        rows: Whether to give it real rows to build on.
    """

    def outcome(reference: Reference, case: Case) -> Any:
        space, rng = case.space, np.random.default_rng(4)
        built = reference.build(Evidence(space, space.encode(case.rows(60 if rows else 0)), np.random.default_rng(0)))
        require(isinstance(built, Distribution), f"built {built!r:.40}. Return a copista.plugin.Distribution.")
        described = isinstance(built.description, str) and built.description
        require(described, 'has no description. Give words that complete "points drawn ...".')
        for size in (0, 1, _DRAWS):
            points = built.draw(size, np.random.default_rng(1))
            require(
                isinstance(points, np.ndarray) and points.shape == (size, len(space.columns)),
                f"drew {np.shape(points)} when asked for {size} points of {len(space.columns)} columns.",
            )
        require_inside(points, space, "drew", "Return space.snap(points).")
        require(
            not np.array_equal(points, built.draw(_DRAWS, np.random.default_rng(2)), equal_nan=True),
            "drew the same points from another generator. Draw from the rng that draw is given.",
        )
        feedback = Feedback(copy=_Halves(points), classes=2, real_shares=lambda found: _SHARES, rng=rng)
        revised = built.revised(feedback).draw(_DRAWS, rng)
        require_inside(revised, space, "drew, once revised,", "Return space.snap(points).")
        if case is PLAIN:
            _check_independence(built, points)
        return points.tobytes(), revised.tobytes()

    try_cases("reference", reference, outcome, "evidence", (PLAIN, MIXED))


def _check_independence(built: Distribution, points: Points) -> None:
    """Points that come in order, or in groups, would make the bound on the fidelity error wrong."""
    centred = (points - points.mean(axis=0)) / (points.std(axis=0) + 1e-30)
    with_next = np.mean(centred[1:] * centred[:-1], axis=0)
    require(
        np.abs(with_next).max() < _MOST_DEVIATIONS / _DRAWS**0.5,
        "drew points that depend on the ones before them. Each must be an independent draw.",
    )
    rng = np.random.default_rng(3)
    few_at_a_time = np.concatenate([built.draw(_SMALL_DRAW, rng) for _ in range(_DRAWS // _SMALL_DRAW)])
    shift = np.abs(few_at_a_time.mean(axis=0) - points.mean(axis=0)) / (points.std(axis=0) + 1e-30)
    require(
        shift.max() < _MOST_DEVIATIONS * (2 / _DRAWS) ** 0.5,
        "draws from another distribution when it is asked for a few points than when it is asked for many.",
    )
