import json
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.tree import DecisionTreeClassifier

import copista
from copista_plugins.cli.shell import main

EVEN = {name: {"type": "real", "min": 0, "max": 1, "quantiles": [0, 1]} for name in "xy"}
BARE = {name: {"type": "real", "min": 0, "max": 1} for name in "xy"}


def banded(rows):
    return np.select([rows.x < 0.3, rows.x < 0.6], ["approve", "refer"], "decline")


def judged(result):
    counts = np.sum(result.fidelity.confusion, axis=1)
    return dict(zip(result.fidelity.classes, counts / counts.sum(), strict=True))


@pytest.fixture(autouse=True)
def no_other_warning():
    with warnings.catch_warnings(action="error", category=copista.CopistaWarning):
        yield


@pytest.mark.parametrize("space", [EVEN, BARE])
@pytest.mark.parametrize("make", [dict, pd.Series])
def test_the_judging_points_have_the_shares_though_they_are_rough(quick, space, make):
    result = quick(banded, space, budget=12_000, shares=make({"approve": 0.52, "refer": 0.2, "decline": 0.31}))
    assert judged(result) == pytest.approx({"approve": 0.505, "refer": 0.194, "decline": 0.301}, abs=0.05)
    assert result.fidelity.measured_on.endswith("weighed by the given shares")


def test_labels_that_are_left_out_divide_the_rest_as_the_space_does(quick):
    result = quick(banded, EVEN, budget=12_000, shares={"approve": 0.5})
    assert judged(result) == pytest.approx({"approve": 0.5, "refer": 0.5 * 3 / 7, "decline": 0.5 * 4 / 7}, abs=0.05)


@pytest.mark.parametrize(
    ("kind", "key"), [(int, "1"), (int, 1.0), (int, "1.0"), (bool, "true"), (bool, np.True_), (float, 1)]
)
def test_a_label_may_be_spelled_as_a_config_would(quick, kind, key):
    result = quick(lambda rows: (rows.x > 0.5).astype(kind), EVEN, budget=12_000, shares={key: 0.3})
    assert judged(result)[kind(1)] == pytest.approx(0.3, abs=0.05)


def test_the_queries_follow_the_shares(quick, recorded):
    def middle(shares):
        original = recorded(lambda rows: rows.x > 0.3)
        quick(original, BARE, loop="alternating", sampler="reference", shares=shares)
        return original.rows.x[500:1_500].median()

    assert middle({True: 0.1}) < 0.15 < 0.3 < middle({True: 0.7})


@pytest.mark.parametrize(
    ("shares", "cause"),
    [
        ({"approve": 74, "decline": 26}, 'share of "approve" must be from 0 to 1, such as 0.26 for 26%'),
        ({"approve": -0.1}, "must be from 0 to 1"),
        ({"approve": float("nan")}, "must be from 0 to 1"),
        ({"approve": "most"}, "must be from 0 to 1"),
        ({"approve": 0.8, "decline": 0.7}, "add up to 1.5"),
        ({1: 0.2, "1": 0.3}, "names a label twice"),
        ([0.74, 0.26], "must give labels their shares"),
        ({}, "must give labels their shares"),
    ],
)
def test_impossible_shares_are_refused_before_any_query(quick, recorded, shares, cause):
    original = recorded(banded)
    with pytest.raises(copista.InputError, match=f"shares: .*{cause}"):
        quick(original, EVEN, shares=shares)
    assert not original.batches


def test_a_label_that_the_oracle_is_known_to_lack_is_refused_before_any_query(quick, recorded):
    original = recorded(lambda rows: rows.x)
    oracle = {"name": "python", "model": original, "threshold": 0.5, "labels": ["approve", "decline"]}
    with pytest.raises(copista.InputError, match=r'"Decline" is not among .* Did you mean "decline"'):
        quick(oracle, EVEN, shares={"Decline": 0.3})
    assert not original.batches


@pytest.mark.parametrize("is_file", [False, True])
@pytest.mark.parametrize(("shares", "cause"), [({"bad": 0.19}, "is not among"), ({0: 0.5, 1: 0.19}, "only 0.69")])
def test_shares_that_do_not_fit_a_models_classes_cost_nothing(quick, tmp_path, is_file, shares, cause):
    model = DecisionTreeClassifier().fit(pd.DataFrame({"x": [0, 1], "y": [0, 1]}), [0, 1])
    joblib.dump(model, path := tmp_path / "model.joblib")
    spent = []
    with pytest.raises(copista.InputError, match=cause):
        quick(path if is_file else model, EVEN, shares=shares, progress=spent.append)
    assert not spent


def test_shares_that_were_not_used_are_not_said_to_have_been(quick, tmp_path):
    with pytest.warns(copista.CopistaWarning, match="No share was used"):
        assert "shares" not in quick(banded, EVEN, shares={"bad": 0.9}, folder=tmp_path).fidelity.measured_on
    with pytest.warns(copista.CopistaWarning, match="folder's earlier points: raise the budget"):
        assert "shares" not in quick(banded, EVEN, shares={"refer": 0.9}, folder=tmp_path).fidelity.measured_on


def test_a_label_that_never_appears_is_named_and_does_not_distort_the_run(quick):
    with pytest.warns(copista.CopistaWarning, match='"declined" is not among .* Did you mean "decline"'):
        result = quick(banded, EVEN, budget=12_000, shares={"approve": 0.4, "refer": 0.3, "declined": 0.3})
    assert judged(result)["decline"] == pytest.approx(0.3, abs=0.05)
    assert "declined" in str(result)


def test_shares_of_every_label_that_fall_well_short_of_one_are_remarked_on(quick):
    with pytest.warns(copista.CopistaWarning, match="add up to only 0.6"):
        quick(banded, EVEN, shares={"approve": 0.2, "refer": 0.2, "decline": 0.2})


def test_points_that_are_far_from_the_shares_are_remarked_on(quick):
    with pytest.warns(copista.CopistaWarning, match=r"goes to about \d+% of the synthetic points, but to (26|74)% of"):
        result = quick(lambda rows: rows.x > 0.05, EVEN, budget=6_000, shares={True: 0.26})
    assert judged(result)[True] == pytest.approx(0.26, abs=0.07)


def test_points_nearly_all_of_one_class_are_remarked_on_unless_that_is_expected(quick):
    def original(rows):
        return np.where(rows.x > 0.015, "decline", "approve")

    with pytest.warns(copista.CopistaWarning, match=r'gave "decline" to \d+ of the 200 synthetic points'):
        assert "says little about the other labels" in quick(original, EVEN).warnings[0]
    assert not quick(original, EVEN, shares={"approve": 0.02}).warnings
    assert not quick(original, EVEN, objective="balanced").warnings


def test_shares_of_a_plain_number_are_not_used(quick):
    with pytest.warns(copista.CopistaWarning, match="shares: were not used"):
        result = quick(lambda rows: rows.x, BARE, learn_from="scores", hypothesis="logistic", shares={"low": 0.9})
    assert "shares" not in result.score_fidelity.measured_on


def test_a_run_with_shares_resumes_with_no_new_query(quick, recorded, tmp_path):
    original, settings = recorded(banded), {"loop": "alternating", "shares": {"decline": 0.3}, "folder": tmp_path}
    first, paid = quick(original, BARE, **settings), len(original.rows.drop_duplicates())
    assert quick(original, BARE, **settings).fidelity == first.fidelity
    assert len(original.rows.drop_duplicates()) == paid


@pytest.mark.parametrize(
    ("flags", "key"),
    [
        (["--shares", "approve=50%, <=50K = 0"], ""),
        (["--shares", '{approve = 0.5, "<=50K" = 0}'], ""),
        ([], 'shares = {approve = 0.5, "<=50K" = 0}'),
    ],
)
def test_the_command_line_and_a_config_take_them(tmp_path, monkeypatch, flags, key):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shared_policy.py").write_text(
        "def decide(rows): return (rows.x < .4).map({True: 'approve', False: 'no'})"
    )
    (tmp_path / "space.toml").write_text(copista.Space.from_dict(EVEN).to_toml())
    config = f'oracle = "shared_policy:decide"\nspace = "space.toml"\nbudget = 200\nhypothesis = "tree"\n{key}'
    (tmp_path / "run.toml").write_text(config)
    done = CliRunner().invoke(main, ["run", "run.toml", "--out", "run", "--json", *flags])
    assert json.loads(done.stdout)["settings"]["shares"] == {"approve": 0.5, "<=50K": 0}


@pytest.mark.parametrize("text", ["0.26", "decline=most", "decline=0,26", "a=0.1,a=0.2", "{decline"])
def test_a_flag_that_cannot_be_read_is_refused(text):
    done = CliRunner().invoke(main, ["run", "--shares", text])
    assert done.exit_code == 2
    assert "--shares" in done.output
