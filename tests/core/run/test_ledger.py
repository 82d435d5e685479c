"""The ledger, as a sampler meets it."""

import attrs
import numpy as np
import pytest

import copista
from copista.plugin import Sampler

SPACE = {"x": {"type": "real", "min": -1, "max": 1, "missing": 0.1}, "n": {"type": "integer", "min": 0, "max": 9}}


@attrs.frozen
class Scripted(Sampler):
    script: object

    def sample(self, round):
        return self.script(round)


def asked(quick, points, budget=200):
    """What one query of these points gave, and what it cost."""
    outcomes = []

    def script(round):
        before = round.remaining
        outcomes.append((round.query(np.array(points, dtype=float)), before - round.remaining, before))
        return round.reference.draw(round.remaining, round.rng)

    quick(lambda rows: rows.n > 4, SPACE, budget=budget, sampler=Scripted(script))
    return outcomes[0]


def test_a_repeat_is_free_whatever_its_nan_or_its_zero(quick):
    other_nan = np.array([0x7FF8000000000001], dtype=np.uint64).view(float)[0]
    answers, cost, _ = asked(quick, [[0.0, 1], [-0.0, 1], [np.nan, 7], [other_nan, 7], [-np.nan, 7], [0.0, 1.2]])
    assert (len(answers), cost) == (6, 2)


def test_points_are_snapped(quick):
    answers, _, _ = asked(quick, [[5, 2.6], [-np.inf, 40]])
    assert answers.points.tolist() == [[1, 3], [-1, 9]]


def test_points_past_the_round_are_left_out(quick):
    answers, cost, allowed = asked(quick, [[x, 1] for x in np.linspace(0, 1, 500)])
    assert cost == allowed
    assert answers.index.tolist() == list(range(allowed))


def test_a_sampler_cannot_change_a_label(quick, disc, square):
    with pytest.raises(ValueError, match="read-only"):
        quick(disc, square, sampler=Scripted(lambda round: round.seen.labels.fill(0)))


def test_the_wrong_shape_is_named(quick, disc, square):
    with pytest.raises(copista.CopistaError, match=r"returned shape \(5, 3\).*\(n, 2\)"):
        quick(disc, square, sampler=Scripted(lambda round: np.zeros((5, 3))))


@pytest.mark.parametrize("hypothesis", ["boosted", "logistic"])
def test_classes_may_come_late_or_only_when_judging(quick, square, hypothesis):
    def original(rows):
        return np.select([rows.x > 0.96, rows.y > 0.96, rows.y < -0.96, rows.x > 0], [40, 7, -1, 3], 5)

    loop = {"name": "alternating", "rounds": 2, "first": 0.05, "validation": 0.4}
    results = [quick(original, square, budget=100, seed=seed, loop=loop, hypothesis=hypothesis) for seed in range(8)]
    assert all(set(result.model.classes_) <= set(result.fidelity.classes) <= {40, 7, -1, 3, 5} for result in results)
    assert max(len(result.model.classes_) for result in results) == 5
