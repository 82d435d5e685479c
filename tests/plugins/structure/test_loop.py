"""When the search runs, and what happens when it finds nothing."""

import sqlite3

import attrs
import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

import copista
from copista.features import chosen_components
from copista.plugin import CopyHypothesis, Exporter, Loop, Settings, name_of, resolve

UNIT = {"type": "real", "min": 0, "max": 100, "quantiles": [0, 100]}
CUBE = dict.fromkeys("abcde", UNIT)


def corner(rows):
    return np.where((rows.a > 60) & (rows.b < 45) | (rows.c > 90), "no", "yes")


@attrs.frozen
class Watched(CopyHypothesis):
    """A quick ordinary copy, which keeps its tasks."""

    tasks: list = attrs.field(factory=list)
    forms = ("trees",)

    def fit(self, task):
        self.tasks.append(task)
        return resolve("hypothesis", {"name": "boosted", "rounds": 3}).fit(task)


@pytest.fixture
def searched(recover):
    """A run of the loop, and the first task of its ordinary copy."""

    def run(original, space, **settings):
        hypothesis = Watched()
        result = recover(original, space, loop="structure", hypothesis=hypothesis, sampler="reference", **settings)
        return result, hypothesis.tasks[0] if hypothesis.tasks else None

    return run


@pytest.mark.parametrize(
    ("settings", "is_default"),
    [
        ({}, True),
        ({"objective": "balanced", "reference": "independent"}, True),
        ({"sampler": "adaptive"}, False),
        ({"hypothesis": "auto"}, False),
        ({"capacity": "none"}, False),
        ({"exclude": ["a"]}, False),
        ({"max_calls": 50}, False),
        ({"learn_from": "scores"}, True),
    ],
)
def test_it_is_the_default_only_where_nothing_is_chosen(settings, is_default):
    chosen = chosen_components(Settings(**{"original": corner, "space": CUBE, "budget": 3_000, **settings}))
    (loop,) = (name_of(part) for part in chosen if isinstance(part, Loop))
    assert (loop == "recovering") == is_default


@pytest.mark.parametrize(("columns", "budget"), [(5, 1_500), (20, 3_000)])
def test_by_default_it_does_not_search_on_a_budget_that_is_too_small(recover, columns, budget):
    result = recover(corner, CUBE | {f"x{at}": UNIT for at in range(columns - 5)}, budget=budget)
    assert "evidence" not in result.details
    assert "gave up" not in str(result)


def forest():
    points = np.random.default_rng(0).uniform(0, 100, (600, 5))
    model = RandomForestClassifier(15, random_state=0).fit(points, points.sum(axis=1) > 250)
    return lambda rows: model.predict(rows.to_numpy())


@pytest.mark.parametrize("kind", ["forest", "ball"])
def test_an_original_with_no_short_form_costs_a_few_per_cent_of_the_budget(kind, searched):
    original = forest() if kind == "forest" else lambda rows: ((rows - 50) ** 2).sum(axis=1) < 4_000
    result, task = searched(original, CUBE, budget=20_000)
    plain_draws = 0.1 * 19_000  # which the alternating loop starts with in any case
    assert len(task.data) - plain_draws < 0.04 * 20_000
    assert "evidence" not in result.details
    assert result.queries == 20_000
    assert "The search by structure gave up: the " in " ".join(str(result).split())
    assert bool(task.facts.thresholds) == (kind == "forest")


def test_the_thresholds_that_it_passes_on_are_the_originals(searched):
    steps = np.random.default_rng(0).uniform(0, 100, (5, 40))

    def stairs(rows):
        return (rows.to_numpy()[:, :, None] > steps).sum(axis=2).prod(axis=1) > 1e6

    _, task = searched(stairs, CUBE)
    assert len(task.facts.thresholds) >= 3
    for column in range(5):
        assert all(np.abs(steps[column] - cut).min() < 1e-3 for cut in task.facts.cuts(column))


@pytest.mark.parametrize("share", [0.003, 0.03])
def test_a_noisy_original_ends_in_an_ordinary_copy(share, searched):
    def noisy(rows):
        is_flipped = np.sin(rows.to_numpy() @ [12.9, 78.2, 37.7, 4.1, 93.9]) * 43_758.5 % 1 < share
        return (corner(rows) == "no") != is_flipped

    result, task = searched(noisy, CUBE)
    assert task is not None
    assert "evidence" not in result.details


def test_a_form_that_the_budget_left_untested_is_called_an_approximation(searched):
    result, _ = searched(corner, CUBE, budget=1_150)
    assert result.details["evidence"]["confirmed"] is False
    assert result.stopped == "budget"
    assert "take it as an approximation" in " ".join(str(result).split())


def test_an_original_of_one_class_gives_a_constant(recover):
    with pytest.warns(copista.CopistaWarning, match="(?i)one class"):
        result = recover(lambda rows: ["yes"] * len(rows), CUBE)
    assert "evidence" not in result.details


def test_an_interrupted_search_resumes_without_paying_twice(recover, recorded, tmp_path):
    def failing(rows):
        if len(first.batches) > 12:
            raise KeyboardInterrupt
        return corner(rows)

    first, second = recorded(failing), recorded(corner)
    with pytest.raises(KeyboardInterrupt):
        recover(first, CUBE, folder=tmp_path)
    resumed, whole = recover(second, CUBE, folder=tmp_path), recover(corner, CUBE)
    assert resumed.details == whole.details
    assert resumed.model.describe() == whole.model.describe()
    assert second.queries < whole.queries - 200


def test_a_found_form_has_probabilities_and_its_sql_agrees_at_the_thresholds(recovered_policy, tmp_path):
    model = recovered_policy.model
    rows = [row for pair in recovered_policy.details["evidence"]["pairs"] for row in pair["rows"]]
    labels = [label for pair in recovered_policy.details["evidence"]["pairs"] for label in pair["labels"]]
    assert list(np.array(model.classes_)[model.predict_proba(rows).argmax(axis=1)]) == labels
    model.export(tmp_path / "policy.sql", dialect="sqlite", table="cases")
    with sqlite3.connect(":memory:") as database:
        model.space.decode(model.space.encode(rows)).to_sql("cases", database, index=False)
        assert [row[-1] for row in database.execute((tmp_path / "policy.sql").read_text())] == labels


def test_a_target_that_cannot_compute_ratios_gets_none(searched):
    @attrs.frozen
    class TreesOnly(Exporter):
        forms = ("trees",)

        def write(self, export):
            export.path.write_text(export.model.fitted.form.kind)

    result, _ = searched(lambda rows: (rows.a / rows.b > 2) | (rows.c > 90), CUBE, budget=2_000, target=TreesOnly())
    assert result.model.fitted.encoder.derived == ()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("column", [{"min": -1e300, "max": 1e300}, {"min": 0, "max": 1.5e308, "std": 1e307}], ids=str)
def test_a_range_near_the_largest_float_is_copied(recover, column):
    space = {"x": {"type": "real", **column}, "y": UNIT}
    result = recover(lambda rows: (rows.x > column["max"] / 2) & (rows.y > 30), space, budget=2_000)
    assert result.details["evidence"]["confirmed"]
    assert result.fidelity.error == 0


def test_a_sum_of_many_steps_is_given_up_after_one_fit(searched):
    rng = np.random.default_rng(0)
    steps, points = rng.uniform(10, 90, (5, 4)), rng.normal(size=(20, 4))

    def stumps(rows):
        return (((rows.to_numpy()[:, :, None] > steps).reshape(len(rows), -1) - 0.5) @ points).argmax(axis=1)

    _, task = searched(stumps, CUBE, budget=10_000)
    assert len(task.data) < 2_000
