import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from filelock import FileLock
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import copista
from copista.features import RunFolder
from copista_plugins.cli.shell import main
from copista_plugins.shadow import rounds
from copista_plugins.shadow.log import Log

SPACE = copista.Space.from_dict(
    {
        "x": {"type": "real", "min": 0, "max": 1},
        "y": {"type": "real", "min": 0, "max": 1},
        "job": {"type": "categorical", "levels": ["clerk", "cook"]},
    }
)
QUICK = {"seed": 0, "loop": "single-pass", "hypothesis": "tree", "threads": 1}


def risk(rows):
    return expit(8 * (rows.x - rows.y + 0.3 * np.sin(6 * rows.y) * (rows.job == "cook"))).to_numpy()


def vendor(rows):
    return np.where(risk(rows) >= 0.5, "decline", "approve")


def month(seed, size=2000, original=vendor):
    rows = SPACE.decode(SPACE.draw(size, np.random.default_rng(seed)))
    return rows.assign(said=original(rows))


def files_of(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.name != "lock"
    }


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    copista.copy(
        vendor, SPACE, budget=300, test_rows=(log := month(0, 1000)), test_answers=log.said, folder=folder, **QUICK
    )
    return folder


@pytest.fixture
def folder(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "run")


def test_a_round_measures_the_old_copy_and_replaces_it_with_a_better_one(folder):
    old, log, later = copista.load(folder), month(1), month(99)
    outcome = copista.shadow(folder, log, "said")
    assert outcome.comparison.fidelity.error == np.mean(old.predict(log) != log.said)
    assert (outcome.number, outcome.traffic, outcome.original_changed, outcome.replaced) == (1, "stable", False, True)
    assert np.mean(copista.load(folder).predict(later) != later.said) < 0.6 * np.mean(old.predict(later) != later.said)
    (kept,) = folder.glob("shadow/*/old/model.copista")
    assert np.array_equal(copista.load(kept).predict(later), old.predict(later))
    figures = outcome.to_dict()
    assert figures["old"]["fidelity"]["size"] == figures["held_out"] == pytest.approx(500, abs=50)
    assert figures["repaired"]["fidelity"]["error"] == copista.load(folder).real_fidelity.error


def test_held_out_rows_never_train_even_when_a_later_log_repeats_them(folder, monkeypatch, recorded):
    calls, copy, original = [], copista.copy, recorded(vendor)
    monkeypatch.setattr(copista, "copy", lambda *given, **named: calls.append(named) or copy(*given, **named))
    copista.shadow(folder, month(1, 800), "said")
    second = copista.shadow(
        folder, pd.concat([month(2, 800), month(1, 800)[:400]]), "said", original=original, budget=300
    )
    (first_training, first_held), (training, held) = (
        [set(call[key].x) for key in ("rows", "test_rows")] for call in calls
    )
    assert first_training < training
    assert not (first_held | held) & (training | set(original.rows.x))
    assert second.to_dict()["repeated"] == len(first_training & set(month(1, 800).x[:400]))


@pytest.mark.parametrize("original", [vendor, None])
def test_a_repair_keeps_learning_from_the_log_that_the_run_was_given(tmp_path, monkeypatch, original):
    first, later, budget = month(0, 4000), month(99), 100 if original else 0
    old = copista.copy(original, SPACE, budget=budget, rows=first, answers="said", folder=tmp_path, **QUICK).model
    calls, copy = [], copista.copy
    monkeypatch.setattr(copista, "copy", lambda *given, **named: calls.append(named) or copy(*given, **named))
    figures = copista.shadow(tmp_path, pd.concat([month(1, 300), first[:100]]), "said").to_dict()
    repaired = copista.load(next(tmp_path.glob("shadow/*/repair")))
    assert np.mean(repaired.predict(later) != later.said) < 1.25 * np.mean(old.predict(later) != later.said)
    assert figures["repeated"] == pytest.approx(75, abs=15)
    copista.shadow(tmp_path, month(2, 600), "said")
    assert not set(calls[0]["test_rows"].x) & {*calls[0]["rows"].x, *calls[1]["rows"].x}
    assert first.x.isin(calls[1]["rows"].x).sum() > 2900


def test_a_runs_log_of_one_score_joins_later_logs_and_goes_when_the_run_has_none(tmp_path):
    def original(rows):
        return pd.DataFrame({"good": 1 - risk(rows), "bad": risk(rows)})

    first, later, settings = month(0, 2000, risk), month(99), {"budget": 100, "learn_from": "scores", **QUICK}
    old = copista.copy(original, SPACE, rows=first, answers="said", folder=tmp_path, **settings).model
    copista.shadow(tmp_path, month(1, 200, risk), "said")
    repaired = copista.load(next(tmp_path.glob("shadow/*/repair")))
    errors = [np.abs(model.predict_scores(later)[:, 1] - risk(later)).mean() for model in (old, repaired)]
    assert errors[1] < 1.1 * errors[0]
    copista.copy(original, SPACE, folder=tmp_path, **settings)
    assert RunFolder(tmp_path).log() is None


def test_a_budget_is_spent_where_the_two_disagree_and_a_kill_does_not_spend_it_twice(folder, recorded):
    def dying(rows):
        if original.queries > 500:
            raise KeyboardInterrupt
        return original(rows)

    original, old = recorded(vendor), copista.load(folder)
    settings = {"budget": 1000, "hypothesis": {"name": "boosted", "rounds": 30}}
    with pytest.raises(KeyboardInterrupt):
        copista.shadow(folder, month(1), "said", original=dying, **settings)
    outcome = copista.shadow(folder, month(1), "said", original=original, **settings)
    assert 900 < outcome.to_dict()["queries"] <= original.queries <= 1000
    wrong = np.mean(old.predict(original.rows) != vendor(original.rows))
    assert wrong > 2 * outcome.comparison.fidelity.error


def test_a_worse_copy_replaces_nothing_and_its_queries_are_not_lost(folder):
    before, stump = files_of(folder), {"name": "tree", "max_leaves": 2}
    outcome = copista.shadow(folder, month(1), "said", original=vendor, budget=500, hypothesis=stump)
    assert not outcome.replaced
    assert before.items() <= files_of(folder).items()
    assert copista.shadow(folder, month(2), "said").replaced
    assert len(copista.read_answers(folder)) > 600


def test_the_same_log_again_changes_nothing(folder):
    first = copista.shadow(folder, month(1), "said")
    before, again = files_of(folder), copista.shadow(folder, month(1)[::-1], "said")
    assert (files_of(folder), again.to_dict()) == (before, first.to_dict())
    assert again.comparison.fidelity == first.comparison.fidelity


def test_a_round_that_is_killed_at_any_write_is_finished_by_the_same_call(first_run, tmp_path, monkeypatch):
    log, replace, writes = month(1, 400), Path.replace, []

    def dying(source, target):
        writes.append(target)
        if len(writes) == fatal:
            raise KeyboardInterrupt
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", dying)
    fatal, whole = 0, shutil.copytree(first_run, tmp_path / "whole")
    expected, steps = copista.shadow(whole, log, "said").to_dict(), len(writes)
    copies = [copista.load(one).predict(log).tolist() for one in (first_run, whole)]
    assert (expected["replaced"], steps > 10) == (True, True)
    for fatal in range(1, steps + 1):
        writes.clear()
        folder = shutil.copytree(first_run, tmp_path / str(fatal))
        with pytest.raises(KeyboardInterrupt):
            copista.shadow(folder, log, "said")
        assert copista.load(folder).predict(log).tolist() in copies
        assert copista.shadow(folder, log, "said").to_dict() | {"date": ""} == expected | {"date": ""}
        assert copista.load(folder).predict(log).tolist() == copies[1]


def test_a_decision_that_another_run_has_overtaken_is_dropped(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(rounds.RoundFolder, "finish", lambda self: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            copista.shadow(folder, month(1), "said")
    with pytest.raises(copista.InputError, match="was cut short"):
        copista.report(folder)
    copista.copy(vendor, SPACE, budget=600, folder=folder, **QUICK)
    before = files_of(folder)[Path("journal.bin")]
    assert not copista.shadow(folder, month(1), "said").replaced
    assert (folder / "journal.bin").read_bytes() == before


@pytest.mark.parametrize("budget", [None, 1000])
def test_a_changed_original_is_reported_and_not_learned(folder, budget):
    def stricter(rows):
        return np.where(rows.x > 0.4, "decline", vendor(rows))

    before, asking = files_of(folder), {"original": stricter, "budget": budget} if budget else {}
    outcome = copista.shadow(folder, month(1, original=stricter), "said", **asking)
    assert (outcome.original_changed, outcome.replaced) == (True, False)
    assert before.items() <= files_of(folder).items()
    assert rounds.Rounds(folder).training_logs() == []


def test_a_faultless_copy_is_left_alone_and_its_first_month_shows_a_later_change(tmp_path):
    def policy(rows):
        return np.where(rows.job == "cook", "decline", "approve")

    def stricter(rows):
        return np.where(rows.x > 0.8, "decline", policy(rows))

    copista.copy(policy, SPACE, budget=100, folder=tmp_path, **QUICK)
    first = copista.shadow(tmp_path, month(1, 400, policy), "said")
    assert (first.original_changed, first.to_dict()["repaired"]) == (None, None)
    assert copista.shadow(tmp_path, month(2, 2000, stricter), "said").original_changed is True


def test_moved_traffic_is_not_taken_for_a_changed_original(folder):
    log = month(1, 8000).query("abs(x - y) < 0.2 and job == 'cook'")
    outcome = copista.shadow(folder, log, "said")
    assert (outcome.traffic, outcome.original_changed, outcome.replaced) == ("moved far", None, True)
    assert 'Population stability index: "job"' in " ".join(str(outcome).split())


@pytest.mark.parametrize(
    ("change", "arguments", "cause"),
    [
        (lambda log: log.drop(columns="y"), {}, 'rows: the table has no column "y"'),
        (lambda log: log.rename(columns={"said": "sad"}), {}, 'no column "said". Did you mean "sad"'),
        (lambda log: log.replace("decline", "refer"), {}, 'the log has "refer"'),
        (lambda log: log.assign(said=np.where(log.said == "approve", "decline", "approve")), {}, "swapped"),
        (lambda log: log.assign(said=risk(log)), {}, "looks like scores"),
        (lambda log: log.assign(job="diver"), {}, "every row has an unlisted level"),
        (lambda log: log[:0], {}, "no row"),
        (lambda log: log, {"budget": 500}, "give both"),
        (lambda log: log, {"hypothesis": "tre"}, 'Did you mean "tree"'),
        (
            lambda log: log,
            {"original": {"name": "python", "model": risk, "threshold": 0.5}, "budget": 500},
            "as it was",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::copista.CopistaWarning")
def test_a_wrong_log_or_argument_changes_nothing(first_run, change, arguments, cause):
    before = files_of(first_run)
    with pytest.raises(copista.InputError, match=cause):
        copista.shadow(first_run, change(month(1, 400)), "said", **arguments)
    assert files_of(first_run) == before


def test_a_short_log_is_measured_only_and_a_folder_takes_one_round_at_a_time(folder):
    assert "No repair was tried" in str(copista.shadow(folder, month(1, 40), "said"))
    with FileLock(folder / "lock"), pytest.raises(copista.InputError, match="another run or round"):
        copista.shadow(folder, month(2), "said")


@pytest.mark.parametrize("kind", ["threshold", "number", "two columns"])
def test_a_copy_of_scores_is_repaired_from_logged_scores(tmp_path, kind):
    original = {
        "threshold": {"name": "python", "model": risk, "threshold": 0.5, "labels": ["approve", "decline"]},
        "number": risk,
        "two columns": lambda rows: pd.DataFrame({"good": 1 - risk(rows), "bad": risk(rows)}),
    }[kind]
    copista.copy(original, SPACE, budget=100, learn_from="scores", folder=tmp_path, **QUICK)
    old, later = copista.load(tmp_path), month(99)
    assert copista.shadow(tmp_path, month(1, 600, risk), "said").replaced
    asking = {"original": original, "budget": 200, "hypothesis": "logistic"} if kind == "threshold" else {}
    copista.shadow(tmp_path, month(2, 200, risk), "said", **asking)
    errors = [
        copista.compare(risk(later), model, rows=later).score_fidelity.error for model in (old, copista.load(tmp_path))
    ]
    assert errors[1] < 0.6 * errors[0]
    if kind == "threshold":
        figures = copista.report(tmp_path)
        assert [one["number"] for one in figures["shadow"]] == [1, 2]
        assert "log of shadow round 2" in figures["validation"]["measured_on"]
        assert "only decisions" in " ".join(str(copista.shadow(tmp_path, month(3), "said")).split())


@pytest.mark.parametrize(
    ("log", "flags", "status"),
    [
        (month(1), ["--max-error", "0.2"], 0),
        (month(1), ["--max-error", "0.01"], 3),
        (month(1, original=lambda rows: vendor(rows.assign(x=rows.x + 0.3))), ["--max-error", "0.01"], 4),
        (month(1).query("x > 0.5"), [], 5),
        (month(1).drop(columns="x"), [], 1),
    ],
)
def test_the_exit_status_tells_a_scheduler_what_happened(folder, tmp_path, log, flags, status):
    log.to_csv(tmp_path / "march.csv", index=False)
    arguments = ["shadow", str(folder), str(tmp_path / "march.csv"), "--answers", "said", "--json", *flags]
    done = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert done.exit_code == status
    assert status == 1 or json.loads(done.stdout)["log"] == "march.csv"


def test_a_round_of_version_1_opens(folder):
    shutil.copytree(Path(__file__).with_name("round-1"), folder / "shadow" / "001-00000000")
    (stored,) = rounds.Rounds(folder).finished()
    assert stored.log().is_held_out.sum() == stored.figures()["held_out"]
    outcome = copista.shadow(folder, month(2), "said")
    assert (outcome.number, set(outcome.to_dict()) >= set(stored.figures())) == (2, True)
    assert copista.report(folder)["shadow"][0] == stored.figures()


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(st.lists(st.tuples(*[st.floats(allow_infinity=False)] * 2), min_size=1, max_size=20), st.randoms())
def test_a_rows_own_values_decide_whether_it_is_held_out(rows, random):
    def held_out(points):
        return Log(points=points, labels=None, scores=None, usable=np.ones(len(points), bool)).is_held_out

    points, order = np.array(rows), random.sample(range(len(rows)), len(rows))
    respelled = np.where((points == 0) | np.isnan(points), -points, points)
    assert np.array_equal(held_out(points)[order], held_out(respelled[order]))
