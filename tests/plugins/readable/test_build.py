"""A built copy decides as its conditions do, at the thresholds and one float64 to either side."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from copista import InputError, Space
from copista.forms import Fitted
from copista_plugins.readable.build import Builder, Fork
from copista_plugins.readable.conditions import Condition

SPACE = Space.from_dict(
    {
        "share": {"type": "real", "min": 0, "max": 1, "missing": 0.1},
        "count": {"type": "integer", "min": 0, "max": 2**40, "special": [-1]},
        "region": {"type": "categorical", "levels": ["a", "b", "c"], "missing": 0.1},
    }
)
SHARES, COUNTS = [0.1, 0.3, 0.8], [580, 2**24 + 1, 2**39 + 1]
VALUES = (
    [*SHARES, *np.nextafter(SHARES, 0), *np.nextafter(SHARES, 1), np.nan],
    [-1, *(count + step for count in COUNTS for step in (-1, 0, 1))],
    [0, 1, 2, np.nan],
)
POINTS = np.stack(np.meshgrid(*VALUES), axis=-1).reshape(-1, 3)
BUILDER = Builder(SPACE, classes=3)

_comparisons, _classes = st.sampled_from(["<", "<=", ">", ">="]), st.integers(0, 2)
conditions = st.one_of(
    st.builds(Condition, st.just(0), _comparisons, st.sampled_from(SHARES), st.booleans()),
    st.builds(Condition, st.just(1), _comparisons, st.sampled_from(COUNTS), st.booleans()),
    st.builds(Condition, st.just(1), st.sampled_from(["==", "!="]), st.just(-1)),
    st.builds(Condition, st.just(2), st.just("in"), st.sampled_from([(0,), (1,), (0, 2)]), st.booleans()),
    st.builds(Condition, st.sampled_from([0, 2]), st.sampled_from(["missing", "not missing"])),
)
rule_lists = st.lists(st.tuples(st.lists(conditions, min_size=1, max_size=3), _classes), max_size=8)
trees = st.recursive(_classes, lambda below: st.builds(Fork, conditions, below, below), max_leaves=10)
quick = settings(max_examples=30, derandomize=True, deadline=None)


def by_rules(rules, otherwise):
    met = [np.all([condition.holds(POINTS) for condition in each], axis=0) for each, _ in rules]
    return np.select([*met, np.ones(len(POINTS), bool)], [*(outcome for _, outcome in rules), otherwise])


def by_tree(node):
    if not isinstance(node, Fork):
        return np.full(len(POINTS), node)
    return np.where(node.condition.holds(POINTS), by_tree(node.yes), by_tree(node.no))


@quick
@given(rule_lists, _classes)
def test_a_rule_list_and_its_trees_decide_alike(rules, otherwise):
    fitted, expected = BUILDER.rule_list(rules, otherwise), by_rules(rules, otherwise)
    as_trees = Fitted(fitted.encoder, fitted.form.as_trees())
    for copy in (fitted, as_trees):
        assert np.array_equal(copy.predict(POINTS), expected)
        assert np.allclose(softmax(copy.scores(POINTS), axis=1), np.eye(3)[expected], atol=1e-9)
    assert len(as_trees.form.left) <= max(sum(2 * len(each) + 1 for each, _ in rules), 1)


def test_the_first_of_150_rules_wins_when_float32_adds_their_trees():
    rules = [([Condition(1, "<=", k)], k % 2) for k in range(150)]
    fitted = BUILDER.rule_list(rules, 2)
    points = np.column_stack([np.zeros(151), np.arange(151), np.zeros(151)])
    form = fitted.form.as_trees()
    totals = form.values[form.leaves(fitted.encoder.encode(points))].sum(axis=0) + form.bias.astype(np.float32)
    assert totals.dtype == np.float32
    assert totals.argmax(axis=1).tolist() == [0, 1] * 75 + [2]
    with pytest.raises(InputError, match="300 rules are too many"):
        BUILDER.rule_list(rules * 2, 2).form.as_trees()


@quick
@given(trees)
def test_a_tree(root):
    assert np.array_equal(BUILDER.tree(root).predict(POINTS), by_tree(root))
