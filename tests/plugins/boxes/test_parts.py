"""The parts of the search, each against a plain way to compute the same thing."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import copista
from copista_plugins.boxes.bisection import narrowed, opened
from copista_plugins.boxes.conditions import EVERYWHERE, Condition, Term
from copista_plugins.boxes.least_squares import Data, Fit
from copista_plugins.boxes.masks import Masks
from copista_plugins.boxes.measurements import Measurements
from copista_plugins.boxes.pursuit import Pursuit
from copista_plugins.boxes.selection import Costs, extended, pruned
from copista_plugins.boxes.thresholds import Guess, placed
from copista_plugins.boxes.trees import as_trees
from copista_plugins.probing import AnswerLog

SPACE = copista.Space.from_dict(
    {
        "x": {"type": "real", "min": -1, "max": 1, "missing": 0.1},
        "y": {"type": "real", "min": -1, "max": 1},
        "kind": {"type": "categorical", "levels": list("abcdefgh"), "missing": 0.1},
    }
)
POINTS = SPACE.draw(500, np.random.default_rng(0))
few = settings(derandomize=True, max_examples=30, deadline=None)

on_numbers = st.builds(
    Condition, st.sampled_from([0, 1]), st.sampled_from([-0.5, 0.0, 0.3]), st.just(()), st.booleans(), st.booleans()
)
on_levels = st.builds(
    Condition, st.just(2), st.just(-np.inf), st.sampled_from([(0,), (3,), (1, 2, 5)]), st.booleans(), st.booleans()
)
boxes = st.frozensets(on_numbers | on_levels | st.just(Condition(0, missing=True)), max_size=4)
weighted_terms = st.dictionaries(st.builds(Term, boxes, st.integers(0, 2)), st.floats(-2, 2), max_size=12)


def added_up(weights, outputs=3, points=POINTS):
    total = np.zeros((len(points), outputs))
    for (box, output), weight in weights.items():
        total[:, output] += weight * np.all([one.holds(points[:, one.column]) for one in box], axis=0)
    return total


def term(*conditions):
    return Term(frozenset(conditions), 0)


def fit_of(terms, truth):
    return Fit(Data(Masks(POINTS), added_up(truth, 1), centred=False), [Term(EVERYWHERE, 0), *terms])


@few
@given(weighted_terms)
def test_the_trees_add_up_the_boxes(weights):
    encoder, trees = as_trees(weights, SPACE, 3)
    np.testing.assert_allclose(trees.scores(encoder.encode(POINTS)), added_up(weights), atol=1e-5)


@few
@given(weighted_terms, st.booleans())
def test_a_fit_is_that_of_dense_least_squares(weights, centred):
    def relative(values):
        return values - centred * values.mean(axis=1, keepdims=True)

    terms = [Term(EVERYWHERE, 0), *weights]
    values = relative(np.random.default_rng(1).standard_normal((len(POINTS), 3)))
    matrix = np.column_stack([relative(added_up({one: 1})).ravel() for one in terms])
    data = Data(Masks(POINTS), values, centred)
    fit = Fit(data, terms, earlier=Fit(data, terms[::2]))
    np.testing.assert_allclose(fit.fitted.ravel(), matrix @ np.linalg.lstsq(matrix, values.ravel())[0], atol=1e-8)


def test_one_box_replaces_its_two_halves():
    whole, cut = Condition(0, 0.3), Condition(1, 0.0)
    fit = fit_of([term(whole, cut), term(whole, cut.opposite)], {term(whole): 0.7})
    costs = Costs(fit.terms, np.array([500, 500, 9]), {}, fit.variance)
    fit = pruned(extended(fit, [term(whole)], costs, 5, np.random.default_rng(0)), costs)
    assert set(fit.terms) == {term(), term(whole)}


def test_a_threshold_moves_to_the_gap_that_the_rows_show():
    fit = fit_of([term(Condition(1, 0.2))], {term(Condition(1, 0.3)): 1.0})
    (guess,) = placed(fit, {}).guesses
    np.testing.assert_array_equal(POINTS[:, 1] <= guess.threshold, POINTS[:, 1] <= 0.3)
    assert guess.low <= 0.3 < guess.high


def bisect(ask, low, high):
    log = AnswerLog(SPACE, ask, scores=1)
    (wide,) = opened(log, [Guess(1, 0.0, low, high, POINTS[0], 1.0)])
    return log.run([narrowed(wide, SPACE, 1e-5)])[0]


@few
@given(st.integers(-900, 900), st.booleans())
def test_bisection_puts_a_round_threshold_on_the_side_where_the_original_has_it(thousandths, strictly):
    threshold = thousandths / 1000

    def ask(points):
        return (points[:, 1:2] > threshold if strictly else points[:, 1:2] >= threshold) + 1.0

    bracket = bisect(ask, -0.97, 0.95)
    assert (bracket.low if strictly else bracket.high) == threshold
    assert bracket.high - bracket.low < 2e-5


@pytest.mark.parametrize("answer", [1.0, np.nan])
def test_a_range_with_no_jump_or_no_answer_gives_no_threshold(answer):
    def ask(points):
        return np.full((len(points), 1), answer)

    assert bisect(ask, -0.5, 0.5) is None


def test_a_set_of_levels_becomes_one_condition():
    truth = {term(Condition(2, levels=(1, 2, 5)), Condition(1, 0.0)): 1.37, term(Condition(1, 0.3)): -0.61}
    pursuit = Pursuit(Measurements(POINTS, added_up(truth, 1)), SPACE, np.random.default_rng(0))
    pursuit.improve(passes=6)
    assert len(pursuit.fit.terms) == 3
    assert np.abs(pursuit.fit.residuals).max() < 1e-9


def test_the_mean_of_several_fits_beats_one_where_rows_are_scarce():
    def original(points):
        return np.sin(3 * points[:, 1:2]) * np.nan_to_num(points[:, :1]) + 5

    pursuit = Pursuit(Measurements(POINTS, original(POINTS)), SPACE, np.random.default_rng(0))
    pursuit.improve(passes=4)
    fresh = SPACE.draw(2_000, np.random.default_rng(1))
    mean = added_up(pursuit.averaged(4), 1, fresh)
    assert np.abs(mean - original(fresh)).mean() < 0.9 * np.abs(pursuit.fit.at(fresh) - original(fresh)).mean()
