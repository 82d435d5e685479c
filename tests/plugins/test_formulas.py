"""The default finds a calculator's formula, with its own constants."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import copista
from copista_plugins.cli.shell import main
from copista_plugins.formulas import nodes
from copista_plugins.formulas.fitting import Effort, Fit
from copista_plugins.formulas.grids import Input
from copista_plugins.formulas.rounding import finished
from copista_plugins.formulas.sample import Ending, Sample

SPACE = copista.Space.from_dict(
    {
        "age": {"type": "integer", "min": 18, "max": 90},
        "amount": {"type": "integer", "min": 1_000, "max": 200_000},
        "region": {"type": "categorical", "levels": ["north", "south", "east"]},
        "rate": {"type": "real", "min": 0.01, "max": 0.2},
    }
)
ROWS = SPACE.decode(SPACE.draw(2_000, np.random.default_rng(5), "uniform"))


def tariff(rows):
    by_region = rows.region.map({"north": 1, "south": 1.15, "east": 0.9}).astype(float)
    return np.maximum((120 + 0.004 * rows.amount) * np.where(rows.age < 25, 1.8, 1) * by_region, 200).round(2)


def tax(rows):
    taxable = np.maximum(rows.amount - np.where(rows.age >= 65, 15_000, 12_000), 0)
    return np.floor(0.2 * taxable + 0.2 * np.maximum(taxable - 40_000, 0) + 1e-9)


def risk(rows):
    return 1 / (1 + np.exp(4 - 0.03 * rows.age - 0.25 * np.log(rows.amount) + 0.5 * (rows.region == "east")))


def copied(original, space=SPACE, **settings):
    return copista.copy(original, space, budget=6_000, learn_from="scores", seed=0, threads=1, **settings)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    copied(tariff, folder=(path := tmp_path_factory.mktemp("tariff")))
    return path


@pytest.mark.parametrize(("original", "step"), [(tariff, 0.01), (tax, 1), (risk, 1e-9)])
def test_a_formula_comes_back_over_the_whole_of_its_ranges(original, step):
    result = copied(original)
    assert (result.stopped, result.model.readable) == ("a formula passed its tests", True)
    assert np.abs(result.model.predict(ROWS) - original(ROWS)).max() <= 1.01 * step


def test_it_is_printed_with_the_originals_constants_and_explained_step_by_step(folder):
    model = copista.load(folder)
    assert all(words in model.describe() for words in ("age < 25", "1.8", "1.15", "200", "0.01"))
    assert model.explain(ROWS.iloc[[0]]).steps[-1].value.replace(",", "") == f"{tariff(ROWS)[0]:g}"


def test_each_cell_has_a_test_case_with_the_originals_answer(folder, tmp_path):
    (tmp_path / "cases.csv").write_text(CliRunner().invoke(main, ["cases", str(folder)]).stdout)
    cases = pd.read_csv(tmp_path / "cases.csv")
    assert set(cases.region) == {"north", "south", "east"}
    assert {24, 25} <= set(cases.age)
    assert np.allclose(cases.label, tariff(cases))


def test_the_report_sets_the_real_rows_beside_each_line(folder):
    figures = copista.report(folder, rows=ROWS, answers=tariff(ROWS))
    (line,) = [line for table in figures["tables"] for line in table["lines"] if line["when"] == "age < 25"]
    assert line["rows"] == (ROWS.age < 25).sum()
    assert line["edges"] == [{"column": "age", "inside": 24, "outside": 25}]


@pytest.mark.filterwarnings("ignore::copista.CopistaWarning")
def test_noise_never_ends_in_a_confident_formula():
    result = copied(lambda rows: tariff(rows) + 30 * np.sin(1e4 * rows.rate + rows.amount))
    assert "passed" not in result.stopped
    assert not result.details.get("evidence", {}).get("confirmed")


def test_many_brackets_for_each_region_come_back_to_the_cent():
    rng = np.random.default_rng(0)
    regions = {
        name: (np.sort(rng.choice(300, 12, replace=False)) * 1_000, rng.integers(1, 6, 12) / 100) for name in "abcd"
    }

    def tax(rows):
        knots, rises = (np.array([regions[name][part] for name in rows.region]) for part in (0, 1))
        return (np.maximum(rows.income.to_numpy()[:, None] - knots, 0) * rises).sum(axis=1).round(2)

    space = copista.Space.from_dict(
        {
            "income": {"type": "integer", "min": 0, "max": 400_000},
            "region": {"type": "categorical", "levels": [*regions]},
        }
    )
    model = copista.copy(tax, space, budget=6_000, seed=0, threads=1, learn_from="scores").model
    rows = space.decode(space.draw(2_000, rng, "uniform"))
    assert model.readable
    assert np.abs(model.predict(rows) - tax(rows)).max() < 0.011


@pytest.mark.parametrize(
    ("units", "words"),
    [
        (lambda rows: np.ceil(rows.amount / 750), "(amount / 750), rounded up to a whole number"),
        (lambda rows: rows.amount // 100 * 100, "amount, rounded down to a multiple of 100"),
        (lambda rows: np.floor(rows.amount / 500 + 0.5), "(amount / 500), rounded to the nearest 1"),
        (lambda rows: np.ceil(rows.rate * 400), "(rate / 0.0025), rounded up to a whole number"),
    ],
)
def test_a_column_that_is_counted_in_whole_units_comes_back_so(units, words):
    def price(rows):
        return (12 + 3.15 * units(rows) * np.where(rows.age < 25, 2, 1)).round(2)

    result = copied(price)
    assert words in result.model.describe()
    assert result.stopped == "a formula passed its tests"
    assert result.model.predict(ROWS) == pytest.approx(price(ROWS), abs=1e-9)


@pytest.mark.parametrize(
    ("original", "words"),
    [
        (
            lambda rows: 0.19 * (np.maximum(rows.amount - 1_230 - 41.3 * rows.age - 1e4 * rows.rate, 0) // 50 * 50),
            "rounded amount = amount, rounded down to a multiple of 50",
        ),
        (
            lambda rows: (1.12 * np.ceil((120 + 0.004 * rows.amount) * (1 + rows.rate)) + 0.35 * rows.age).round(2),
            "rounded amount = amount, rounded up to a whole number",
        ),
    ],
)
def test_a_part_that_is_rounded_before_it_is_used_comes_back_so(original, words):
    result = copied(original)
    assert words in result.model.describe()
    assert result.stopped == "a formula passed its tests"
    assert result.model.predict(ROWS) == pytest.approx(original(ROWS), abs=1e-9)


def test_a_logarithm_that_the_search_kept_defined_is_defined_in_the_copy():
    points, age = SPACE.encode(ROWS), nodes.Column(input=Input(0, 0, 18, 90))
    root = nodes.apply("log", nodes.add(nodes.constant(-30), age))
    answers = np.log(np.maximum(ROWS.age.to_numpy() - 30, 1e-12))
    fit = Fit(root, Sample(points, answers, Ending(step=0, tolerance=1e-9)))
    assert finished(fit, SPACE, Effort(), is_exact=False).predict(points)[:, 0] == pytest.approx(answers)


def test_a_gentle_slope_under_a_rounded_answer_is_not_taken_for_units():
    model = copied(lambda rows: np.floor(0.002 * rows.amount + 0.3 * rows.age + 1e-9)).model
    assert "0.002 * amount" in model.describe()


def test_a_power_law_is_written_with_its_own_factor_and_exponents():
    model = copied(lambda rows: (0.0731 * rows.amount**0.425 * rows.age**0.725).round(2)).model
    assert all(words in model.describe() for words in ("0.0731 * ", "amount^0.425", "age^0.725"))


@pytest.mark.parametrize("seed", range(4))
def test_factors_come_back_at_the_originals_scale(seed):
    factors = [1, *np.random.default_rng(seed).choice(np.arange(21, 45), 2, replace=False) / 20]

    def premium(rows):
        by_region = rows.region.map(dict(zip(["north", "south", "east"], factors, strict=True))).astype(float)
        return ((135 + 0.0047 * rows.amount) * by_region).round(2)

    assert "(135 + 0.0047 * amount)" in copied(premium).model.describe()


@pytest.mark.parametrize("hypothesis", ["boosted", "gp-trees"])
def test_trees_follow_an_amount_to_the_end_of_a_range_that_few_rows_reach(hypothesis):
    space = {"wages": {"type": "integer", "min": 0, "max": 400_000, "mean": 45_000, "std": 25_000}}
    space["age"] = {"type": "integer", "min": 18, "max": 90}

    def amount(rows):
        return 1e-3 * rows.wages**1.4 + 3_000 * (rows.age // 7 % 2)

    settings = {"budget": 1_500, "seed": 0, "threads": 1, "loop": "alternating", "hypothesis": hypothesis}
    model = copista.copy(amount, space, learn_from="scores", **settings).model
    rows = pd.DataFrame({"wages": [200_000, 275_000, 350_000], "age": 40})
    assert model.predict(rows) == pytest.approx(amount(rows), rel=0.1)
