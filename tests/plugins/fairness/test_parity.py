import numpy as np
import pandas as pd
import pytest

import copista


def people(size, seed, groups=("f", "m")):
    """`hours` is a proxy for the group, and so is `skill`, less so."""
    rng = np.random.default_rng(seed)
    rank = rng.integers(len(groups), size=size)
    hours, skill = rng.normal(30 + 10 * rank, 4).round(), rng.normal(0.5 * rank, 1)
    return pd.DataFrame({"sex": np.array(groups)[rank], "hours": hours, "skill": skill})


def hirer(rows):
    return np.where(rows.skill + 0.3 * (rows.sex == "m") > 0.6, "hire", "pass")


def gap(rows, labels):
    return np.ptp(pd.Series(labels == "hire").groupby(rows.sex.to_numpy()).mean())


@pytest.fixture
def fair(quick):
    def copy(original=hirer, rows=..., **settings):
        space = copista.Space.from_table(people(4_000, 0) if rows is ... or rows is None else rows)
        defaults = {"exclude": ["sex"], "parity": "sex", "budget": 8_000, "hypothesis": "logistic"}
        return quick(original, space, rows=people(4_000, 0) if rows is ... else rows, **{**defaults, **settings})

    return copy


pytestmark = pytest.mark.filterwarnings("ignore:.*outside the space's range")


@pytest.mark.parametrize("hypothesis", ["logistic", "tree"])
def test_the_gap_closes_on_new_rows_and_the_price_is_stated(fair, hypothesis):
    result, rows = fair(hypothesis=hypothesis), people(20_000, 1)
    said, price = result.model.predict(rows.drop(columns="sex")), result.parity
    assert gap(rows, said) < 0.09
    assert gap(rows, hirer(rows)) == pytest.approx(price.original_gap, abs=0.08)
    assert price.gap < price.unconstrained_gap < price.original_gap
    assert price.unconstrained_error < price.error == result.real_fidelity.error
    assert np.mean(said != hirer(rows)) < 0.16  # 0.125 of the rows must change to take the gap from 0.3 to 0.05
    assert "The price" in str(result)


def test_a_gap_that_is_met_already_costs_nothing(fair):
    price = fair(parity={"column": "sex", "gap": 0.5}).parity
    assert (price.error, price.gap) == (price.unconstrained_error, price.unconstrained_gap)


def test_three_groups_from_a_log_alone(fair):
    groups = ("f", "m", "x")
    log, rows = people(6_000, 0, groups), people(20_000, 1, groups)
    model = fair(None, log, answers=hirer(log), budget=0, hypothesis="boosted").model
    assert gap(rows, model.predict(rows)) < 0.1 < 0.3 < gap(rows, hirer(rows))


def test_a_gap_that_the_hypothesis_cannot_close_is_warned_of(fair):
    with pytest.warns(copista.CopistaWarning, match="parity: the gap"):
        fair(hypothesis={"name": "tree", "max_leaves": 2}, parity={"column": "sex", "gap": 0.01})


def test_a_folder_adds_the_constraint_without_a_new_query(fair, recorded, tmp_path):
    first, original = fair(parity=None, folder=tmp_path), recorded(hirer)
    second = fair(original, folder=tmp_path, budget=first.queries)
    assert second.queries == first.queries
    assert second.parity.gap < second.parity.unconstrained_gap
    assert copista.load(tmp_path / "model.copista").provenance["settings"]["parity"] == {"column": "sex", "gap": 0.05}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"parity": "Sex"}, 'Did you mean "sex"'),
        ({"exclude": []}, "must be in exclude"),
        ({"parity": "skill", "exclude": ["skill"]}, "no levels"),
        ({"rows": None}, "needs rows"),
        ({"parity": {"column": "sex", "gap": 5}}, "parity.gap: must be"),
        ({"parity": ["sex"]}, "parity: must be a column's name"),
    ],
)
def test_faults_cost_no_query(fair, recorded, settings, message):
    original = recorded(hirer)
    with pytest.raises(copista.InputError, match=message):
        fair(original, **settings)
    assert not original.queries


def test_three_classes_are_refused(fair):
    with pytest.raises(copista.InputError, match="two classes"):
        fair(lambda rows: np.digitize(rows.skill, [0, 1]))
