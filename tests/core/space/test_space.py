import numpy as np
import pytest

import copista
from copista._space.strays import Strays


@pytest.mark.parametrize("shape", ["described", "uniform", "normal"])
def test_draws_are_valid_and_survive_a_table(loans, shape):
    points = loans.draw(2_000, np.random.default_rng(0), shape)
    assert np.array_equal(loans.snap(points), points, equal_nan=True)
    assert np.array_equal(loans.encode(loans.decode(points)), points, equal_nan=True)


def test_no_zero_is_negative():
    space = copista.Space.from_dict({"n": {"type": "integer", "min": -1, "max": 1, "missing": 0.1}})
    points = np.concatenate([space.draw(200, np.random.default_rng(0)), space.snap(np.array([[-0.2]]))])
    assert set(map(str, space.decode(points).n)) == {"-1.0", "0.0", "1.0", "nan"}


def test_draws_follow_the_description(loans, fresh):
    rows = fresh(loans, 50_000)
    assert (rows.income.mean(), rows.income.std()) == pytest.approx((5.2e4, 3e4), rel=0.03)
    shares = [rows.income.isna(), rows.job == "clerk", rows.owner, rows.arrears == 999, rows.age == 90]
    assert np.mean(shares, axis=1) == pytest.approx([0.05, 0.54, 0.3, 0.05, 1 / 73], abs=0.01)
    assert set(rows.arrears) == {*range(13), 999}


def test_an_impossible_deviation_is_clamped_to_two_values(fresh):
    space = copista.Space.from_dict({"x": {"type": "real", "min": 2, "max": 6, "mean": 3, "std": 9}})
    assert fresh(space).x.value_counts(normalize=True).to_dict() == pytest.approx({2: 0.75, 6: 0.25}, abs=0.03)


def test_geometry_stays_among_valid_points(loans):
    rng = np.random.default_rng(0)
    start, end = loans.draw(1_000, rng), loans.draw(1_000, rng)
    middle, near = loans.midpoint(start, end, rng), loans.perturb(start, 0.1, rng)
    for points in (middle, near):
        assert np.array_equal(loans.snap(points), points, equal_nan=True)
    assert not np.any((middle[:, 2] > 12) & (middle[:, 2] < 999)), "nothing lies between a value and a special one"
    distances = [loans.distance(start, points).mean() for points in (start, near, middle, end)]
    assert distances[0] == 0
    assert distances == sorted(distances)


def test_toml_reads_back(loans, tmp_path):
    odd = {name: {"type": "categorical", "levels": ['a"b', 1, "größe"]} for name in ("a.b", "a b", "a[0]<1")}
    space = copista.Space.from_dict({**loans.to_dict(), **odd})
    (tmp_path / "space.toml").write_text(space.to_toml(), encoding="utf-8")
    assert copista.Space.read(tmp_path / "space.toml") == space


@pytest.mark.parametrize(("version", "cause"), [('"1"', "with no quotes"), ("0", "such as 1"), ("4", "upgrade")])
def test_only_a_later_version_asks_for_an_upgrade(tmp_path, version, cause):
    (tmp_path / "space.toml").write_text(f'version = {version}\n[columns.x]\ntype = "boolean"')
    with pytest.raises(copista.InputError, match=cause):
        copista.Space.read(tmp_path / "space.toml")


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({}, "at least one column"),
        ({str(n): {"type": "boolean"} for n in range(5_001)}, "at most 5,000 columns"),
        ({"c": {"type": "categorical", "levels": list(range(20_001))}}, "1 to 20,000"),
        ({"c": {"type": "categorical", "levels": ["a", "a"]}}, "listed twice"),
        ({"c": {"type": "categorical", "levels": ["a"], "weights": [1, 2]}}, "2 weights for 1 levels"),
        ({"x": {"min": 0, "max": 1}}, "x.type: is required"),
        ({"x": {"type": "real", "min": 0}}, "x.max: is required"),
        ({"x": {"type": "real", "min": 0, "max": 1, "mean": 7}}, "outside the range"),
        ({"n": {"type": "integer", "min": 0.5, "max": 1}}, "whole number"),
    ],
)
def test_a_wrong_space_is_refused(columns, cause):
    with pytest.raises(copista.InputError, match=cause):
        copista.Space.from_dict(columns)


def test_each_kind_of_stray_value_is_counted_by_rows(loans, fresh):
    rows = fresh(loans, 6).assign(job=["pilot", None, "cook", "cook", "cook", "cook"], arrears=999)
    rows = rows.assign(age=[17, 91, np.nan, 30, 30, 30], income=[-1, np.nan, 5, 5, 5, 5], owner=[None, *[True] * 5])
    rows = rows.assign(since=np.datetime64("2024-12-31T23:00:00"))
    sentences = Strays.of(loans, rows, range(len(loans.columns))).warning().split(". ")
    assert [(sentence[:21], sentence.rstrip(".").split("(")[1]) for sentence in sentences] == [
        ("1 of 6 rows had a lev", '"job")'),
        ("2 of 6 rows had a mis", '"age", "owner")'),
        ("2 of 6 rows had a val", '"income", "age")'),
    ]
