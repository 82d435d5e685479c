import pytest
from sklearn.linear_model import LinearRegression
from sklearn.svm import LinearSVC

import copista


def test_all_faults_come_at_once_before_any_query(recorded, disc):
    original = recorded(disc)
    with pytest.raises(copista.InputError) as raised:
        copista.copy(
            original,
            {"x": {"type": "real", "min": 1, "max": 0}, "y": {"type": "rael"}},
            budget=2.7,
            sampler="boundry",
            hypothesis={"name": "tree", "max_leaf": 3},
            capacity={"name": "tolerance", "epsilon": -1},
        )
    assert raised.value.faults == [
        "budget: must be a whole number; got 2.7",
        "space.columns.x.min: is above max",
        "space.columns.y.type: must be one of real, integer, categorical, boolean, date, constant; got 'rael'."
        ' Did you mean "real"?',
        'sampler.name: no sampler "boundry". Did you mean "boundary"? See: copista components',
        'hypothesis.max_leaf: no such setting. Did you mean "max_leaves"?',
        "capacity.epsilon: must be at least 0 and at most 1; got -1.0",
    ]
    assert not original.batches


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"budget": 5}, "budget: must be at least 20"),
        ({"exclude": ["X"]}, 'no column "X". Did you mean "x"'),
        ({"exclude": ["x", "y"]}, "no column to read"),
        ({"exclude": "x"}, "must be a list"),
        ({"objective": "fair"}, "must be one of 'overall', 'balanced'"),
        ({"answers": [1]}, "needs rows"),
        ({"rows": {"x": [0.0]}}, 'no column "y"'),
        ({"rows": {"x": [0.0], "y": [0.0]}, "answers": [1, 2]}, "2 labels for 1 rows"),
        ({"metrics": ["accuracy"]}, "needs real rows and true labels"),
        ({"metrics": ["estimated-accuracy"]}, r"metrics\[0\].original_accuracy: is required"),
        ({"sampler": {"name": "mixture", "parts": ["uniform", "nromal"]}}, r'parts\[1\].name.*Did you mean "normal"'),
        ({"sampler": "uncertainty", "hypothesis": LinearSVC()}, "needs scores"),
        ({"loop": "sequential", "hypothesis": "tree"}, "needs anchor"),
        ({"hypothesis": LinearRegression()}, "scikit-learn classifier"),
        ({"hypothesis": LinearSVC(), "folder": "unmade"}, "could not be saved"),
        ({"hypothesis": "json:loads"}, "not a subclass of copista.plugin.CopyHypothesis"),
    ],
)
def test_a_fault_is_named_before_any_query(quick, recorded, disc, square, settings, cause):
    original = recorded(disc)
    with pytest.raises(copista.InputError, match=cause):
        quick(original, square, **settings)
    assert not original.batches
