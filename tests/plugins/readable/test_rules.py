import numpy as np
import pandas as pd
import pytest

import copista
from copista.plugin import Loop, Threshold

LOANS = {
    "score": {"type": "integer", "min": 500, "max": 850},
    "loan": {"type": "real", "min": 1e4, "max": 1e5},
    "value": {"type": "real", "min": 5e4, "max": 2e5},
    "income": {"type": "real", "min": 0, "max": 1e5, "missing": 0.1},
    "job": {"type": "categorical", "levels": ["clerk", "cook", "nurse", "pilot"]},
}
SQUARE = {name: {"type": "real", "min": -1, "max": 1} for name in "xy"}


def policy(rows):
    rules = [
        rows.score < 580,
        rows.income.isna() & rows.job.isin(["cook", "pilot"]),
        (rows.loan / rows.value > 0.8) & (rows.income <= 60_000),
    ]
    return np.select(rules, ["decline", "refer", "decline"], "approve")


def test_it_finds_a_policy_again_in_its_own_words(distil, tmp_path):
    space = copista.Space.from_dict(LOANS, derived={"ltv": "loan / value"})
    result = distil(policy, space, "rules", points=10_000)
    result.model.save(tmp_path / "rules.copista")
    lines = copista.load(tmp_path / "rules.copista").describe().splitlines()
    assert result.fidelity.error == 0
    assert lines[1] == "ltv is loan / value."
    assert {line.partition(". ")[2] for line in lines[3:-1]} == {
        'if score < 580 then "decline"',
        'if income is missing and job in {"cook", "pilot"} then "refer"',
        'if income <= 60,000 and ltv > 0.8 then "decline"',
    }


def test_more_rules_are_more_faithful_and_keep_their_limits(distil):
    arguments = {"capacity": "curve", "loop": {"name": "single-pass", "validation": 0.3}}
    result = distil(lambda rows: rows.x > rows.y, SQUARE, "rules", arguments, max_rules=6, max_conditions=2)
    errors = {rung.capacity: rung.validation_error for rung in result.ladder}
    # The best staircase of k steps along a diagonal misses 1 / (4k + 2) of the square: 0.167, and 0.038 for 6.
    assert errors[1] < 0.19
    assert errors[None] < 0.055
    assert all(rung.size <= (rung.capacity or 6) + 1 for rung in result.ladder)
    assert np.diff(result.model.fitted.form.starts).max() <= 2


class Hinted(Loop):
    """Knows where the original cuts x, and asks at that number."""

    def step(self, run):
        points = run.space.draw(300, run.rng)
        points[:10, 0] = 0.2137
        run.query(points)
        run.facts.add(Threshold.of_column(0, 0.2137, 0.21371))
        run.stop("done")
        return run.fit(final=True)


@pytest.mark.parametrize("name", ["rules", "small-tree", "scorecard"])
@pytest.mark.parametrize("test", [np.less, np.less_equal])
def test_a_known_threshold_is_used_with_the_originals_own_side(name, test):
    hypothesis = {"name": name, "teacher": "tree", "points": 3_000}
    result = copista.copy(
        lambda rows: test(rows.x, 0.2137), SQUARE, budget=1_000, seed=0, loop=Hinted(), hypothesis=hypothesis, threads=1
    )
    rows = pd.DataFrame({"x": [np.nextafter(0.2137, 0), 0.2137, np.nextafter(0.2137, 1)], "y": 0.0})
    assert result.model.predict(rows).tolist() == test(rows.x, 0.2137).tolist()


def test_a_tree_teacher_on_a_small_budget_keeps_a_class_that_rests_on_missing_values():
    def original(rows):
        return (rows.x.isna() & (rows.y > 0.3)) | (rows.x > 0.97)

    column = {"type": "real", "min": 0, "max": 1}
    space = copista.Space.from_dict({"x": column | {"missing": 0.2}, "y": column})
    hypothesis = {"name": "rules", "teacher": "tree", "points": 2_000}
    model = copista.copy(
        original, space, budget=800, seed=0, loop="single-pass", hypothesis=hypothesis, threads=1
    ).model
    rows = space.decode(space.draw(2_000, np.random.default_rng(1)))
    assert model.predict(rows)[original(rows)].mean() > 0.9


def test_it_is_refused_for_scores_before_any_query():
    with pytest.raises(copista.InputError, match="scores"):
        copista.copy(lambda rows: 1 / 0, SQUARE, budget=500, hypothesis="rules", learn_from="scores")
