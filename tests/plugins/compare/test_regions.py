import numpy as np
import pytest

import copista
from copista_plugins.compare.seeds import generator_for


def compared(first, second, space, budget=8000, seed=0):
    return copista.compare(first, second, space, budget=budget, seed=seed, reference="independent")


@pytest.mark.parametrize(
    ("picks", "rule"),
    [
        (lambda r: (r.income > 60_000) & (r.job == "cook"), 'income > 60,000 and job = "cook"'),
        (lambda r: r.age.between(30, 39) & r.owner, "29 < age <= 39 and owner = True"),
        (lambda r: r.income.isna() & (r.job != "pilot"), 'income is missing and job != "pilot"'),
        (lambda r: ~(r.income > 20_000) & (r.age > 60), "(income <= 20,000 or missing) and age > 60"),
        (lambda r: r.opened > "2024-06-30", "opened > 2024-06-30"),
        (
            lambda r: (r.debt <= 0.25) & r.job.isin(["clerk", "nurse"]) & (r.age > 70),
            'age > 70 and job in {"clerk", "nurse"} and debt <= 0.25',
        ),
    ],
)
def test_a_planted_region_is_named(original, flipped, space, picks, rule):
    (region,) = compared(original, flipped(picks), space).regions
    assert region.rule == rule
    assert region.rate.value > 0.95
    assert region.share_of_disagreements > 0.95


def test_an_override_is_named_with_the_label_that_it_overrides(original, space):
    def stricter(rows):
        return np.where((rows.age <= 25) & (rows.job == "cook"), "decline", original(rows))

    (region,) = compared(original, stricter, space).regions
    assert region.rule == 'age <= 25 and job = "cook" and the first says "approve"'
    assert region.conditions == {
        "age": {"at_most": 25, "missing": False},
        "job": {"levels": ["cook"], "missing": False},
    }
    assert (region.first_says, region.usual_labels) == (("approve",), ("approve", "decline"))


def test_errors_in_opposite_directions_do_not_mask_each_other():
    space = {"x": {"type": "real", "min": 0, "max": 1}, "owner": {"type": "boolean"}}
    rng = np.random.default_rng(0)
    regions = compared(lambda rows: rng.random(len(rows)) < 0.5, lambda rows: rows.owner, space).regions
    assert {region.rule for region in regions} == {
        "owner = True and the first says False",
        "owner = False and the first says True",
    }


def test_two_regions_come_apart(original, flipped, space):
    second = flipped(lambda r: ((r.age > 80) & r.owner) | ((r.job == "nurse") & (r.debt <= 0.1)))
    rules = {region.rule for region in compared(original, second, space).regions}
    assert rules == {"age > 80 and owner = True", 'job = "nurse" and debt <= 0.1'}


@pytest.mark.parametrize("seed", range(8))
def test_any_box_is_found_through_noise(original, flipped, space, seed):
    rng = np.random.default_rng(seed)
    age, debt, job = rng.integers(20, 60), rng.uniform(0.2, 0.7), rng.choice(["clerk", "cook", "nurse"])

    def picks(rows):
        inside = rows.age.between(age, age + 25) & (rows.debt > debt) & (rows.job == job)
        return rng.random(len(rows)) < np.where(inside, 0.7, 0.01)

    region = compared(original, flipped(picks), space, seed=seed).regions[0]
    assert set(region.conditions) == {"age", "debt", "job"}
    assert region.conditions["job"]["levels"] == [job]
    assert region.conditions["debt"]["above"] == pytest.approx(debt, abs=0.05)
    assert region.rate.value == pytest.approx(0.7, abs=0.15)


def test_noise_has_no_region(original, flipped, space):
    rng = np.random.default_rng(0)
    noisy = flipped(lambda rows: rng.random(len(rows)) < 0.05)
    assert sum(len(compared(original, noisy, space, 2000, seed).regions) for seed in range(20)) <= 1


def test_a_rate_is_measured_on_rows_that_did_not_find_the_rule(original, flipped, space):
    """The second side differs only on the rows that the search is given, so an honest rate is zero."""
    rows = space.decode(space.draw(2000, np.random.default_rng(0)))
    searched = generator_for("regions", 0).permutation(2000)[:1000]
    log = flipped(lambda r: (r.age > 70) & r.index.isin(searched))(rows)
    comparison = copista.compare(original, log, space, rows=rows, seed=0)
    assert (comparison.regions[0].rule, comparison.regions[0].rate.value) == ("age > 70", 0)
    assert "Not borne out" in str(comparison)


def test_a_rate_from_few_disagreements_has_no_bound(original, flipped, space):
    (region,) = compared(original, flipped(lambda r: r.age > 88), space, budget=400).regions
    assert (region.rule, region.rate.lower) == ("age > 88", None)
    assert "on which the rule was found" in region.rate.measured_on
