import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, softmax

from copista_plugins.hypotheses.scale import Scale
from copista_plugins.hypotheses.scale_choice import best_scale

RNG = np.random.default_rng(0)
FEATURES = RNG.normal(size=(600, 4))
RAW = FEATURES @ np.array([[1.0], [-0.7], [0.4], [0.2]])


def pair(chances):
    return np.hstack([1 - chances, chances])


KINDS = {
    "two probabilities": (pair(expit(RAW)), {"function": "logistic", "complement": True}),
    "one probability": (expit(RAW), {"function": "logistic"}),
    "many probabilities": (softmax(FEATURES, axis=1), {"function": "softmax"}),
    "in float32": (softmax(FEATURES, axis=1).astype(np.float32).astype(float), {"function": "softmax"}),
    "many, rounded": (softmax(FEATURES, axis=1).round(2), {"function": "softmax", "step": 0.01}),
    "two margins": (np.hstack([-RAW, RAW]), {"complement": True}),
    "many margins": (FEATURES, {}),
    "two decimals": (pair(expit(RAW).round(2)), {"function": "logistic", "complement": True, "step": 0.01}),
    "whole points": ((600 + 50 * RAW).round(), {"step": 1}),
    "hundreds, clipped": (np.clip((40 + 20 * RAW).round() * 100, 500, 6000), {"step": 100, "low": 500, "high": 6000}),
    "a floor": (np.maximum(expit(RAW), 0.2), {"function": "logistic", "low": 0.2}),
}


@pytest.mark.parametrize(("scores", "expected"), KINDS.values(), ids=KINDS)
def test_the_link_is_read_from_the_scores(scores, expected):
    link = Scale.of(scores).link
    plain = {"function": "identity", "complement": False, "step": None, "low": None, "high": None}
    assert {name: getattr(link, name) for name in plain} == plain | expected


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    seed=st.integers(0, 1000),
    size=st.integers(1, 200),
    spread=st.sampled_from([0, 1e-3, 1, 30, 1e3]),
    shape=st.sampled_from([lambda raw: raw, expit, lambda raw: pair(expit(raw)), lambda raw: np.hstack([-raw, raw])]),
    decimals=st.sampled_from([None, 0, 2, 6]),
)
def test_the_link_turns_the_targets_back_into_the_scores(seed, size, spread, shape, decimals):
    scores = shape(spread * np.random.default_rng(seed).normal(size=(size, 1)))
    scores = scores if decimals is None else scores.round(decimals)
    scale = Scale.of(scores)
    targets = scale.targets(scores)
    assert np.isfinite(targets.values).all()
    assert scale.link.apply(targets.values) == pytest.approx(scores, abs=1e-3 if np.any(targets.sides) else 1e-9)


def test_an_exact_zero_or_one_only_bounds_the_log_odds():
    scores = pair(np.array([[0], [0.13], [0.5], [0.87], [1]]))
    targets = Scale.of(scores).targets(scores)
    assert targets.sides[:, 0].tolist() == [-1, 0, 0, 0, 1]
    farther = targets.residuals(2 * targets.values, np.ones((5, 1)))[:, 0]
    assert np.sign(farther).tolist() == [0, -1, 0, 1, 0]


@pytest.mark.parametrize(
    "scores",
    [0.5 + RAW / 12, 100 * np.exp(RAW), 1000 * expit(RAW), pair(expit(RAW) ** 3)],
    ids=["a linear share", "a price", "a probability in thousandths", "a calibration curve"],
)
def test_the_chosen_scale_makes_the_scores_linear(scores):
    def misfit(scale):
        values = scale.targets(scores).values[:, 0]
        return 1 - np.corrcoef(values, RAW[:, 0])[0, 1]

    assert misfit(best_scale(scores, FEATURES)) < 1e-4 < misfit(Scale.of(scores))


def test_the_usual_scale_stays_where_no_other_is_clearly_better():
    scores = pair(expit(RAW + FEATURES[:, :1] * FEATURES[:, 1:2]))
    assert best_scale(scores, FEATURES).link.curve is None


def test_a_floor_that_few_scores_reach_is_found_from_the_fit():
    floor = round(np.sort(100 * RAW[:, 0])[3])
    scores = np.maximum(100 * RAW, floor).round()
    link = best_scale(scores, FEATURES).link
    assert Scale.of(scores).link.low is None
    assert (link.low, link.high, link.curve) == (floor, None, None)
