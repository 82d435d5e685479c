"""The adaptive sampler, in a run that learns from scores."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

import copista

SPACE = {name: {"type": "real", "min": -4, "max": 4, "mean": 0, "std": 1} for name in "abcd"}
ROUNDS = {"name": "alternating", "rounds": 4}


def asked(original, function, rule, **settings):
    """The rows that the adaptive sampler chose."""
    oracle = {"name": "python", "model": (original := original(function)), **rule}
    copista.copy(oracle, SPACE, seed=0, threads=1, learn_from="scores", loop=ROUNDS, **settings)
    return original.rows[settings["budget"] // 5 : -settings["budget"] // 8]


def test_points_follow_the_correlations_of_a_forests_unseen_rows(recorded):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1000, 4))
    rows[:, 3] = -rows[:, 0]  # the reference guesses that columns rise together
    forest = RandomForestClassifier(20, random_state=0).fit(rows, rng.random(1000) < 0.5)
    family = {"name": "gp-trees", "points": 1}
    chosen = asked(recorded, lambda some: forest.predict_proba(some.to_numpy()), {}, budget=900, hypothesis=family)
    assert chosen.a.corr(chosen.d) < -0.2


def test_columns_that_move_a_score_in_opposite_ways_are_drawn_so(recorded):
    family = {"name": "boosted", "rounds": 40}
    chosen = asked(recorded, lambda rows: np.tanh(rows.a) - np.tanh(rows.b), {}, budget=600, hypothesis=family)
    assert chosen.a.corr(chosen.b) < -0.2


@pytest.mark.parametrize(("rule", "least", "most"), [({"threshold": 1.5}, 0.15, 0.4), ({}, 0, 0.08)])
def test_a_part_of_the_points_serves_the_decision_if_there_is_one(recorded, rule, least, most):
    chosen = asked(recorded, lambda rows: rows.a + rows.b, rule, budget=600, hypothesis="logistic")
    assert least < np.mean(np.abs(chosen.a + chosen.b - 1.5) < 0.15) < most
