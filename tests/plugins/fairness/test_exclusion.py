import json

import attrs
import numpy as np
import pytest

import copista
from copista.plugin import CopyHypothesis, Loop, resolve

STAFF = copista.Space.from_dict(
    {
        "sex": {"type": "categorical", "levels": ["f", "m"], "weights": [3, 7]},
        "skill": {"type": "real", "min": 0, "max": 1},
        "age": {"type": "integer", "min": 18, "max": 67},
    }
)


def hirer(rows):
    """For a skill from 0.4 to 0.6 only sex decides, and 3 in 10 are women: the floor is 0.06."""
    return np.where(rows.skill > np.where(rows.sex == "m", 0.4, 0.6), "hire", "pass")


@pytest.fixture
def blind(quick):
    def copy(original=hirer, space=STAFF, **settings):
        return quick(original, space, **{"exclude": ["sex"], "reference": "independent", **settings})

    return copy


@pytest.mark.parametrize("hypothesis", ["tree", "logistic", "mlp", "scorecard"])
def test_no_change_to_an_excluded_column_changes_a_prediction(blind, fresh, tmp_path, hypothesis):
    blind(hypothesis=hypothesis, exclude=["sex", "age"]).model.save(tmp_path / "copy.copista")
    model, rows = copista.load(tmp_path / "copy.copista"), fresh(STAFF, 500)
    scores = model.predict_proba(rows[["skill"]])
    for changed in (rows, rows.assign(sex="f", age=20), rows.assign(sex="unheard of", age=np.nan)):
        assert np.array_equal(model.predict_proba(changed), scores)
    assert set(model.predict(rows)) == {"hire", "pass"}


def test_a_full_tree_does_not_learn_what_only_the_excluded_column_explains(blind, fresh):
    result, rows = blind(budget=6_000), fresh(STAFF)
    assert result.model.size < 40  # fitted to the answers themselves, it has hundreds
    assert np.mean(result.model.predict(rows) != hirer(rows.assign(sex="m"))) < 0.01


def test_the_floor_is_told_apart_from_the_copys_own_error(blind):
    result = blind(budget=20_000)
    assert result.floor.value == pytest.approx(0.06, abs=0.02)
    assert result.floor.value == pytest.approx(result.fidelity.error, abs=0.005)
    assert result.floor.own_error < 0.005
    assert "even a perfect copy would have about" in str(result)
    assert json.loads(json.dumps(result.to_dict()))["floor"]["value"] == result.floor.value


def test_a_column_that_the_original_ignores_has_no_floor(blind):
    assert blind(exclude=["age"]).floor.value < 0.01
    assert blind(exclude=[]).floor is None


def test_queries_go_to_the_originals_boundary_and_not_to_the_band_of_doubt(blind, recorded):
    original = recorded(hirer)
    loop = {"name": "alternating", "rounds": 3}
    blind(original, hypothesis="logistic", loop=loop, sampler="uncertainty", budget=4_000)
    band = original.rows.query("0.45 < skill < 0.55")
    assert len(band) < 0.15 * original.queries  # plain draws put a tenth there


def test_the_vote_follows_what_the_other_columns_say_of_the_excluded_one(blind, fresh):
    def traffic(size):
        rows = fresh(STAFF, size)
        return rows.assign(sex=np.where(rows.age < 35, "f", "m"))

    rows = traffic(6_000)
    result = blind(rows=rows[:3_000], reference=None, budget=6_000)
    assert np.mean(result.model.predict(rows[3_000:]) != hirer(rows[3_000:])) < 0.03  # plain shares give 0.07
    assert result.real_floor.size == result.real_fidelity.size


def test_a_loop_that_ends_on_a_rough_fit_does_not_hand_out_the_guide(blind, fresh):
    @attrs.frozen
    class Hasty(Loop):
        def step(self, run):
            run.sample(run.remaining)
            run.stop("budget")
            return run.fit(final=False)

    rows = fresh(STAFF)
    assert np.mean(blind(loop=Hasty()).model.predict(rows[["skill", "age"]]) != hirer(rows)) < 0.08


def test_a_class_that_never_wins_the_vote_does_not_break_the_fit(blind, fresh):
    def three(rows):
        return np.where((rows.sex == "f") & (rows.skill > 0.7), "refer", hirer(rows))

    assert blind(three, hypothesis="boosted").model.predict_proba(fresh(STAFF, 5)).shape == (5, 3)


def test_a_setting_for_an_excluded_column_is_refused_after_the_first_round(blind, recorded):
    original, card = recorded(hirer), {"name": "scorecard", "monotone": {"age": "increasing"}}
    with pytest.raises(copista.InputError, match='reads no column "age"'):
        blind(original, exclude=["age"], hypothesis=card, loop="alternating")
    assert original.queries < 1_000


def test_only_and_anchor_reach_the_hypothesis(quick):
    tasks = []

    class Watching(CopyHypothesis):
        def fit(self, task):
            tasks.append(task)
            return resolve("hypothesis", "logistic").fit(task)

    class Forgetful(Loop):
        def step(self, run):
            run.sample(100)
            if final := len(run.history) == 2:
                run.stop("budget")
            return run.fit(final=final, only=np.arange(len(run.seen) - 60, len(run.seen)), anchor=0.5)

    space = {name: {"type": "real", "min": -1, "max": 1} for name in "xyz"}
    quick(lambda rows: rows.x + rows.z / 9 > 0, space, exclude=["z"], hypothesis=Watching(), loop=Forgetful())
    assert (tasks[-1].final, tasks[-1].anchor, tasks[-1].space.names) == (True, 0.5, ["x", "y"])
    assert tasks[-1].previous is not None
    assert 60 <= len(tasks[-1].data) <= 64


def test_a_copy_of_scores_averages_over_the_excluded_column(quick, fresh, square):
    model = quick(
        lambda rows: 3 * rows.x + rows.y + 1,
        square,
        exclude=["y"],
        learn_from="scores",
        hypothesis="logistic",
        reference="independent",
        budget=300,
    ).model
    rows = fresh(square, 100)
    assert model.space.names == ["x"]
    assert np.allclose(model.predict(rows), 3 * rows.x + 1, atol=0.1)
