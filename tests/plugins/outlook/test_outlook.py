import json

import numpy as np
import pytest

import copista

AMOUNTS = {name: {"type": "real", "min": 0, "max": 60} for name in "abcde"}


def curved(rows):
    return np.where(np.log1p(rows).sum(axis=1) > 6, "high", "low")


def copied(original=curved, space=AMOUNTS, **settings):
    settings = {"budget": 600, "seed": 0, "threads": 1, "hypothesis": "boosted", "loop": "single-pass", **settings}
    return copista.copy(original, space, **settings)


# With 600 queries only 60 points judge the copy, so a single run's range can be very wide.
@pytest.mark.parametrize(("budget", "overall"), [(600, np.mean), (2_000, max)])
def test_the_range_holds_the_error_on_populations_that_the_run_never_saw(budget, overall):
    held, uppers = 0, []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        rows = np.minimum(rng.lognormal(rng.uniform(0, 1.5, 5), rng.uniform(0.6, 1.2, 5), (2_000, 5)), 60)
        rows = copista.Space.from_dict(AMOUNTS).decode(rows)
        result = copied(seed=seed, budget=budget)
        held += result.outlook.lower <= np.mean(result.model.predict(rows) != curved(rows)) <= result.outlook.upper
        uppers.append(result.outlook.upper)
    assert held >= 7
    assert overall(uppers) < 0.4


def test_it_is_higher_where_the_judging_points_keep_away_from_the_boundary():
    def mostly_high(rows):  # of even draws
        return np.log1p(rows).sum(axis=1) > 12

    result = copied(mostly_high, reference="independent", objective="balanced", budget=3_000)
    assert 2 * result.fidelity.upper < result.outlook.upper < 1


def test_it_falls_as_the_copy_gets_better():
    assert copied(budget=6_000).outlook.upper < 0.7 * copied(budget=300).outlook.upper


def test_the_summary_and_the_json_lead_with_it_and_call_it_an_estimate(tmp_path):
    result = copied(folder=tmp_path)
    words = " ".join(str(result).split())
    assert words.index("Outlook: on real traffic") < words.index("not a bound") < words.index("Fidelity error")
    assert words.count("Outlook") == 1
    stored = json.loads((tmp_path / "result.json").read_text())
    assert stored["outlook"] == {"lower": result.outlook.lower, "upper": result.outlook.upper}
    assert copied(folder=tmp_path).outlook == result.outlook


def test_the_report_leads_with_it(tmp_path):
    result = copied(folder=tmp_path)
    copista.report(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert (
        page.index(f"to {result.outlook.upper:.2%}") < page.index("an estimate, not a bound") < page.index("synthetic")
    )


@pytest.mark.parametrize("given", ["rows", "test_rows"])
def test_real_rows_take_its_place(given, fresh):
    result = copied(**{given: fresh(copista.Space.from_dict(AMOUNTS), 200) / 10})
    assert result.outlook is None
    assert result.to_dict()["outlook"] is None


def test_a_copy_that_is_right_on_every_possible_row_has_no_error_to_expect():
    result = copied(lambda rows: rows.n > 4, {"n": {"type": "integer", "min": 0, "max": 9}}, hypothesis="tree")
    assert (result.outlook.lower, result.outlook.upper) == (0, 0)


@pytest.mark.parametrize("shares", [None, {"no": 0.7, "yes": 0.3}])
def test_nothing_is_promised_when_the_points_meet_one_class(shares):
    with pytest.warns(copista.CopistaWarning):
        result = copied(lambda rows: ["no"] * len(rows), shares=shares)
    assert (result.outlook.lower, result.outlook.upper) == (0, 1)
    assert "nothing can be said" in str(result)


def test_a_plain_number_has_none_and_a_cut_score_has_one():
    def total(rows):
        return np.log1p(rows).sum(axis=1)

    assert copied(total, learn_from="scores").outlook is None
    assert 0 < copied({"name": "python", "model": total, "threshold": 6}, learn_from="scores").outlook.upper < 0.4


@pytest.mark.parametrize("settings", [{"hypothesis": "tree"}, {"exclude": ["a"]}, {"shares": {"high": 0.2}}])
def test_it_surrounds_the_synthetic_error_for_other_copies_too(settings):
    result = copied(space=copista.Space.from_dict(AMOUNTS, ["a + b < 70"]), **settings)
    assert 0 <= result.outlook.lower <= result.fidelity.error < result.outlook.upper < 0.7
