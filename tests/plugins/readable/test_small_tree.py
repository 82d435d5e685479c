import numpy as np
import pandas as pd
import pytest

import copista

SQUARE = {name: {"type": "real", "min": -1, "max": 1} for name in "xy"}
LOANS = {
    "income": {"type": "real", "min": 0, "max": 2e5, "missing": 0.1},
    "debts": {"type": "integer", "min": 0, "max": 40, "missing": 0.2},
    "job": {"type": "categorical", "levels": ["clerk", "cook", "nurse", "pilot", "smith"]},
    "since": {"type": "date", "min": "2015-01-01", "max": "2024-12-31"},
}


def policy(rows):
    poor = ~(rows.income > 80_000)
    refused = np.where(poor, rows.job.isin(["cook", "pilot"]), rows.since >= "2021-01-01")
    return np.where(refused, "decline", "approve")


def disc(rows):
    return rows.x**2 + rows.y**2 < 0.5


def conditions(model):
    return {line.lstrip("| ").split("  ->")[0] for line in model.describe().splitlines()[2:]}


def test_it_finds_a_policy_again_in_its_own_words(distil):
    result = distil(policy, LOANS, "small-tree")
    assert result.fidelity.error == 0
    assert result.model.size == 4
    assert conditions(result.model) == {
        "income <= 80,000 or missing",
        "income > 80,000",
        'job in {"cook", "pilot"}',
        'job in {"clerk", "nurse", "smith"}',
        "since <= 2020-12-31",
        "since > 2020-12-31",
    }


def test_a_printed_threshold_holds_to_the_last_digit(distil, tmp_path):
    distil(policy, LOANS, "small-tree").model.save(tmp_path / "tree.copista")
    rows = pd.DataFrame({"income": [80_000, np.nextafter(80_000, np.inf)], "debts": 0, "job": "cook"})
    labels = copista.load(tmp_path / "tree.copista").predict(rows.assign(since="2016-01-01"))
    assert labels.tolist() == ["decline", "approve"]


def test_missing_can_be_the_question(distil):
    model = distil(lambda rows: rows.debts.isna(), LOANS, "small-tree").model
    assert model.describe().splitlines()[2:] == ["debts is not missing  ->  False", "debts is missing  ->  True"]


def test_one_split_takes_any_set_of_many_levels(distil):
    space = {"town": {"type": "categorical", "levels": list(range(90))}, **SQUARE}
    result = distil(lambda rows: rows.town.astype(int) % 3 == 0, space, "small-tree")
    assert (result.model.size, result.fidelity.error) == (2, 0)


def test_it_sees_past_the_greedy_first_split(distil):
    def original(rows):  # z agrees with the label more often than x or y does, and is of no use
        return np.where(rows.z > 0.8, True, (rows.x > 0) != (rows.y > 0))

    space = {**SQUARE, "z": SQUARE["x"]}
    greedy = copista.copy(
        original, space, budget=6_000, seed=0, loop="single-pass", hypothesis={"name": "tree", "max_leaves": 4}
    )
    assert greedy.fidelity.error > 0.2
    assert distil(original, space, "small-tree", max_leaves=4).fidelity.error < 0.1


def test_a_balanced_tree_spends_its_leaves_on_the_rare_class(distil):
    def original(rows):
        return rows.x + rows.y > 1.7

    overall = distil(original, SQUARE, "small-tree", max_leaves=2).model
    balanced = distil(original, SQUARE, "small-tree", {"objective": "balanced"}, max_leaves=2).model
    flagged = pd.DataFrame({"x": [0.85, 0.9, 0.99], "y": [0.9, 0.85, 0.99]})
    assert not overall.predict(flagged).all()
    assert balanced.predict(flagged).all()


@pytest.mark.parametrize("seed", range(6))
def test_any_original_gets_a_sound_tree(distil, seed):
    rng = np.random.default_rng(seed)
    space, leaves = copista.Space.from_dict(LOANS), int(rng.integers(2, 20))
    weights = rng.normal(size=(4, 2 + seed))

    def original(rows):
        return np.sin(np.nan_to_num(space.encode(rows) / space.scales, nan=-1) @ weights).argmax(axis=1)

    result = distil(original, space, "small-tree", max_leaves=leaves, points=2_000)
    assert result.model.size <= leaves
    assert result.fidelity.error < result.fidelity.constant_error
    assert "no row" not in result.model.describe()


def test_a_seed_fixes_the_tree(distil):
    first, second = (distil(disc, SQUARE, "small-tree", max_leaves=9).model.describe() for _ in range(2))
    assert first == second
