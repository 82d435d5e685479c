import numpy as np
import pandas as pd
import pytest

import copista
from copista import Space

COLUMNS = {
    "debt": {"type": "real", "min": 0, "max": 100, "missing": 0.1},
    "value": {"type": "real", "min": 0, "max": 100},
    "years at `work": {"type": "boolean"},
    "job title": {"type": "categorical", "levels": ["clerk", "cook", "a`b"], "missing": 0.1},
    "term": {"type": "categorical", "levels": [60, 12, 36]},
    "owner": {"type": "boolean"},
    "start": {"type": "date", "min": "2020-01-01", "max": "2020-12-31"},
    "end": {"type": "date", "min": "2020-01-01", "max": "2020-12-31"},
}
QUICK = {"seed": 0, "loop": "single-pass", "hypothesis": "tree", "reference": "independent", "threads": 1}


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("debt <= value", lambda t: ~(t.debt > t.value)),
        ("not debt > value", lambda t: ~(t.debt > t.value)),
        ("10 < value < 2 * term - -1", lambda t: (t.value > 10) & (t.value < 2 * t.term.astype(int) + 1)),
        ("debt / value < 0.5 or owner", lambda t: ~(t.debt / t.value >= 0.5) | t.owner),
        ("debt < 50 and value < 50", lambda t: ~(t.debt >= 50) & (t.value < 50)),
        ("`job title` != 'cook' or term in [12, 36]", lambda t: (t["job title"] != "cook") | (t.term != 60)),
        ("`job title` not in ('clerk', 'a`b')", lambda t: ~t["job title"].isin(["clerk", "a`b"])),
        ('"cook" == `job title`', lambda t: ~t["job title"].isin(["clerk", "a`b"])),
        ("owner == True", lambda t: t.owner),
        ("0 <= end - start <= 30", lambda t: (t.end - t.start).dt.days.between(0, 30)),
        ("start >= '2020-06-01'", lambda t: t.start >= "2020-06-01"),
    ],
)
def test_a_rule_means_what_it_says(rule, expected):
    space = Space.from_dict(COLUMNS, [rule])
    points = space.draw(3_000, np.random.default_rng(0))
    allowed = space.allows(points)
    assert np.array_equal(allowed, expected(space.decode(points)))
    assert 0 < allowed.mean() < 1


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("dept <= value", 'no column "dept". Did you mean "debt"'),
        ("debt + value", "must compare"),
        ("debt = value", "cannot read"),
        ("job title == 'cook'", "backticks"),
        ("`job title` == 'coke'", 'no level "coke". Did you mean "cook"'),
        ("`job title` < 3", "only ==, != and in"),
        ("`job title` == debt", "only with a level"),
        ("start > 'June'", "nor a date"),
        ("debt is None", "nothing else"),
        ("debt.real > 1", "nothing else"),
        ("debt < 9 ** 9 ** 9", "nothing else"),
        ("debt < " + "9" * 350, "nothing else"),
        ("-" * 380 + "debt", "must compare"),
        ("debt > 1 and " * 40 + "owner", "at most 400"),
        ("", "cannot read"),
    ],
)
def test_a_wrong_rule_is_refused(rule, words):
    with pytest.raises(copista.InputError, match=rf"constraints\[1\]: .*{words}"):
        Space.from_dict(COLUMNS, ["debt <= value", rule])


def test_a_rule_is_never_run(tmp_path):
    with pytest.raises(copista.InputError):
        Space.from_dict(COLUMNS, [f"open({str(tmp_path / 'made')!r}, 'w').write('') < debt"])
    assert not (tmp_path / "made").exists()


def test_rules_are_a_list_and_are_kept_in_files(tmp_path):
    with pytest.raises(copista.InputError, match="constraints: must be a list"):
        Space.from_dict(COLUMNS, "debt <= value")
    space = Space.from_dict(COLUMNS).constrained(["debt <= value", "`job title` != 'cook'"])
    (tmp_path / "space.toml").write_text(space.to_toml())
    assert Space.read(tmp_path / "space.toml") == space


def strict(frame):
    assert not (frame["debt"] > frame["value"] / 10).any()
    assert (frame["start"] <= frame["end"]).all()
    return frame["value"] > 60


@pytest.mark.parametrize("sampler", ["reference", "uniform", "normal", "boundary"])
def test_no_row_that_is_sent_breaks_a_rule_and_the_budget_is_spent(sampler, tmp_path):
    space = Space.from_dict(COLUMNS, ["debt <= value / 10", "start <= end"])
    result = copista.copy(strict, space, budget=1_000, sampler=sampler, exclude=["start"], **QUICK)
    assert result.queries >= 990
    assert result.fidelity.size == 100
    assert "where the constraints hold" in result.fidelity.measured_on
    result.model.save(tmp_path / "copy.copista")
    assert copista.load(tmp_path / "copy.copista").fidelity == result.fidelity


def test_the_judging_points_follow_the_conditioned_reference():
    space = Space.from_dict({name: {"type": "real", "min": 0, "max": 1} for name in "xy"}, ["x <= y"])
    result = copista.copy(lambda frame: frame["y"] > 0.5, space, budget=40_000, **QUICK)
    assert result.fidelity.constant_error == pytest.approx(0.25, abs=0.03)


def test_a_listed_space_leaves_out_what_breaks_a_rule():
    space = Space.from_dict({name: {"type": "integer", "min": 1, "max": 10} for name in "xy"}, ["x < y"])
    result = copista.copy(lambda frame: frame["y"] > 5, space, budget=100, **QUICK)
    assert (result.queries, result.fidelity.measured_on) == (45, "all 45 possible rows, each counted once")


def test_rules_that_hardly_any_point_keeps_are_refused_before_a_query():
    space = Space.from_dict(COLUMNS, ["debt <= value", "value == 2 * term"])
    with pytest.raises(copista.InputError, match=r'fewest keep "value == 2 \* term"'):
        copista.copy(pytest.fail, space, budget=100, **QUICK)


def test_real_rows_that_break_a_rule_are_left_out():
    space = Space.from_dict({name: {"type": "real", "min": 0, "max": 1} for name in "xy"}, ["x <= y"])
    rows = pd.DataFrame({"x": [0.1, 0.9, 0.2], "y": [0.5, 0.5, 0.9]})
    with pytest.warns(copista.CopistaWarning, match="1 of 3 real rows were left out: they break a constraint"):
        result = copista.copy(lambda frame: frame["y"] > 0.6, space, budget=100, test_rows=rows, **QUICK)
    assert result.real_fidelity.size == 2
