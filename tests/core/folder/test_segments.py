import io
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import copista
from copista._folder.records import appending, read_records
from copista.features import RunFolder
from copista.plugin import CopyHypothesis, Metric, Score, resolve
from copista_plugins.cli.shell import main

GOLDEN = Path(__file__).parent / "golden"


class Watched(CopyHypothesis, Metric):
    """A tree that remembers what it was fitted to, and judged on. The column "value" tells points apart."""

    forms = ("trees",)

    def fit(self, task):
        self.trained, self.validated = set(task.data.points[:, 1]), set(task.validation.points[:, 1])
        return resolve("hypothesis", "tree").fit(task)

    def score(self, evaluation):
        self.judged = set(evaluation.synthetic.points[:, 1])
        self.real = set(evaluation.real.points[:, 1]) if evaluation.real else set()
        return Score.share(0, 1, "nothing")

    @property
    def settings(self):
        return {"hypothesis": self, "metrics": [self]}


def test_a_larger_budget_goes_on_from_the_answers(run, make):
    one, two = Watched(), Watched()
    run(first := make(), sampler="uniform", **one.settings)
    result = run(second := make(), sampler="uniform", budget=3_000, **two.settings)
    assert 2_950 < result.queries <= 3_000
    assert result.queries <= first.count + second.count <= result.queries + 10
    assert one.trained | one.judged < two.trained
    assert one.validated < two.validated
    assert len(two.judged) == 300
    assert not two.judged & (two.trained | two.validated | set(first.asked["value"]))


def test_a_later_leg_resumes_as_exactly_as_the_first(run, make, grid, tmp_path):
    run(make())
    shutil.copytree(tmp_path / "run", tmp_path / "twin")
    with pytest.raises(KeyboardInterrupt):
        run(make(calls=9), budget=2_000)
    resumed, whole = run(make(), budget=2_000), run(make(), budget=2_000, folder=tmp_path / "twin")
    assert np.array_equal(resumed.model.predict_proba(grid), whole.model.predict_proba(grid))
    assert resumed.fidelity == whole.fidelity


@pytest.mark.parametrize("has_original", [True, False])
def test_another_hypothesis_makes_no_query(run, make, grid, tmp_path, has_original):
    first = run(make())
    stored = copista.read_answers(tmp_path / "run").groupby("purpose")["value"].agg(set)
    original, tree = make(calls=0), Watched()
    result = run(original if has_original else None, **tree.settings)
    assert (tree.trained, tree.validated, tree.judged) == (stored.training, stored.validation, stored.judging)
    assert (result.queries, result.calls) == (first.queries, first.calls)
    assert "stored synthetic points" in result.fidelity.measured_on
    assert "already held" in result.summary()
    assert np.array_equal(run(make()).model.predict_proba(grid), first.model.predict_proba(grid))


def test_an_unfinished_run_can_be_fitted_without_its_original(run, make):
    with pytest.raises(KeyboardInterrupt):
        run(make(calls=9))
    result = run(None, **(tree := Watched()).settings)
    assert result.fidelity.size == len(tree.judged) > 20
    assert not tree.judged & (tree.trained | tree.validated)


def test_a_copy_with_nothing_to_judge_it_says_so(run, make):
    with pytest.raises(KeyboardInterrupt):
        run(make(calls=4), loop="single-pass", sampler="uniform")
    assert "no point was left to judge" in run(None).summary()


def test_real_rows_that_trained_one_leg_never_judge_another(run, make, grid):
    one, two, three = Watched(), Watched(), Watched()
    run(make(), rows=grid, **one.settings)
    run(make(), rows=grid, budget=4_000, seed=5, **two.settings)
    assert one.real == two.real
    assert len(two.real) == 100
    assert not two.real & (one.trained | two.trained)
    run(make(), test_rows=grid[:500], budget=6_000, **three.settings)
    assert len(three.real) == 500
    assert not three.real & three.trained


def test_new_test_rows_need_a_budget(run, make, grid):
    run(make())
    with pytest.raises(copista.InputError, match="test_rows: 50 of them are new"):
        run(make(), test_rows=grid[:50])


def test_a_listed_space_stays_exact_from_leg_to_leg(run):
    space = {name: {"type": "integer", "min": 0, "max": 19} for name in "xy"}
    asked = []

    def original(frame):
        asked.append(len(frame))
        return (frame["x"] > 7) & (frame["y"] > 11)

    run(original, space=space, budget=200)
    listed = run(original, space=space, budget=500, hypothesis="tree")
    assert (listed.fidelity.exact, listed.fidelity.size, listed.fidelity.error) == (True, 400, 0)
    assert sum(asked) <= 400 + 4 + 8
    assert run(None, space=space, budget=500, hypothesis="tree").fidelity == listed.fidelity


def test_another_threshold_needs_no_query(run, make, grid, tmp_path):
    def scoring(original, threshold):
        return {"name": "python", "model": original, "threshold": threshold, "labels": ["approve", "decline"]}

    run(scoring(make(scores=True), 0.0), sampler="uniform")
    result = run(scoring(make(scores=True, calls=0), 0.4), sampler="uniform")
    assert np.mean(result.model.predict(grid) != make(cut=0.4).predict(grid)) < 0.03
    assert result.fidelity.error < 0.05  # the judging points are cut afresh too
    table = copista.read_answers(tmp_path / "run")
    assert np.array_equal(table["score"], make(scores=True).predict(table))
    assert np.array_equal(table["label"], make(cut=0.4).predict(table))
    assert run(None, sampler="uniform").fidelity.confusion == result.fidelity.confusion
    with pytest.raises(copista.InputError, match="holds the original's scores"):
        run(make())


def test_a_budget_below_what_was_spent_is_refused(run, make):
    spent = run(make()).queries
    with pytest.raises(copista.InputError, match=f"To make no new query, give {spent:,}"):
        run(None, budget=0)


def test_a_different_space_is_refused(run, make, space, tmp_path):
    run(make())
    columns = space.to_dict()
    others = {
        'the column "value" differs': columns | {"value": {"type": "real", "min": 0, "max": 99}},
        "another order": dict(reversed(columns.items())),
        "the constraints differ": space.constrained(["debt <= value"]),
    }
    for words, other in others.items():
        with pytest.raises(copista.InputError, match=words):
            run(make(calls=0), space=other)
    assert copista.Space.read(tmp_path / "run/journal-space.toml") == space


@pytest.mark.parametrize("changes", [{}, {"budget": 2_000}])
def test_a_different_original_is_refused(run, make, tmp_path, changes):
    run(make())
    before = copista.read_answers(tmp_path / "run")
    with pytest.raises(copista.InputError, match="a different original"):
        run(make(cut=0.5), **changes)
    pd.testing.assert_frame_equal(copista.read_answers(tmp_path / "run"), before)


def test_an_original_reached_in_another_way_is_checked_though_no_query_is_left(run, make):
    run(make())
    with pytest.raises(copista.InputError, match="a different original"):
        run(lambda frame: ["approve"] * len(frame), hypothesis="tree")


def test_a_failed_set_up_binds_the_folder_to_nothing(run, make):
    with pytest.raises(copista.OracleError, match="rejected all 64 rows"):
        run(make(), space={"wrong": {"type": "real", "min": 0, "max": 1}}, skip_rejected=True)
    with pytest.raises(copista.InputError, match="holds no answers"):
        run(None)
    assert run(make()).rejected == 0


def test_a_second_process_is_refused(run, make, tmp_path):
    code = "import copista, sys; copista.copy(len, {'x': {'type': 'boolean'}}, budget=99, folder=sys.argv[1])"
    others = []

    def meanwhile(_):
        if not others:
            others.append(subprocess.run([sys.executable, "-c", code, tmp_path / "run"], capture_output=True))

    run(make(), progress=meanwhile)
    assert b"another run is using" in others[0].stderr


def test_the_answers_print_as_a_table_that_is_safe_in_a_spreadsheet(run, make, tmp_path):
    run(original := make())
    table = pd.read_csv(io.StringIO(CliRunner().invoke(main, ["answers", str(tmp_path / "run")]).stdout))
    assert list(table) == ["debt", "value", "job", "label", "purpose", "real"]
    assert len(table) == len(original.asked.drop_duplicates())
    assert set(table["job"]) == {"clerk", "cook", "'=pilot"}
    assert np.array_equal(table["label"], make().predict(table))


def test_a_column_named_label_keeps_its_name(run, tmp_path):
    run(lambda frame: frame["label"] > 0.5, space={"label": {"type": "real", "min": 0, "max": 1}})
    table = copista.read_answers(tmp_path / "run")
    assert table["label_"].equals(table["label"] > 0.5)


def test_the_golden_folder_is_read_and_gone_on_from(run, make, tmp_path):
    shutil.copytree(GOLDEN / "version-1", tmp_path / "run")
    stored = pd.read_csv(GOLDEN / "version-1.csv")
    table = copista.read_answers(tmp_path / "run")
    pd.testing.assert_frame_equal(table, stored, check_dtype=False, check_categorical=False)
    assert run(None, budget=160).fidelity.size > 0
    oracle = {"name": "python", "model": make(scores=True), "threshold": 0.1}
    result = run(oracle, budget=500)
    assert result.rejected == table["label"].isna().sum() > 0
    assert result.queries > 480


@pytest.mark.filterwarnings("ignore:run again, this plan asked for other rows")
def test_an_unfinished_default_run_of_the_first_release_goes_on_and_pays_for_nothing_again(make, space, tmp_path):
    folder = shutil.copytree(GOLDEN / "unfinished-1", tmp_path / "run")
    held = copista.read_answers(folder)
    result = copista.copy(original := make(), space, budget=400, folder=folder)
    assert len(held) == 152
    assert 400 - 40 < result.queries <= 400  # those of the 40 judging points that repeat a known row are free
    # Eight rows show that it is the same original, and every run of this size rechecks four at its end.
    assert original.asked["value"].isin(held["value"]).sum() <= 8 + 4
    assert result.history[-1].points > np.sum(held.purpose == "training") + 150


def test_a_folder_of_version_2_keeps_the_cut_off_that_its_run_found(tmp_path):
    folder = shutil.copytree(GOLDEN / "version-2", tmp_path / "run")
    stored = pd.read_csv(GOLDEN / "version-2.csv")
    pd.testing.assert_frame_equal(copista.read_answers(folder), stored, check_dtype=False)
    settings = {"budget": 400, "learn_from": "scores", "hypothesis": "logistic", "folder": folder}
    model = copista.copy(None, copista.Space.read(folder / "journal-space.toml"), **settings).model
    assert model.predict(stored).tolist() == stored.label.tolist()
    assert (stored.score_yes.between(0.35, 0.5) & (stored.label == "yes")).any()


def test_a_folder_of_version_2_holds_several_outputs():
    table, stored = copista.read_answers(GOLDEN / "outputs-2"), pd.read_csv(GOLDEN / "outputs-2.csv")
    assert table.decision.tolist() == stored.decision.tolist()
    assert table.reasons.map(str).tolist() == stored.reasons.tolist()
    assert np.allclose(table.price.astype(float), stored.price, equal_nan=True)


def test_records_are_written_as_the_golden_journal_has_them(tmp_path):
    records, _ = read_records(golden := GOLDEN / "version-1/journal.bin")
    assert {record["kind"] for record in records} == {"format", "leg", "call", "answers", "clock", "judged"}
    with appending(tmp_path / "journal.bin", 0) as appender:
        for record in records:
            appender.append(record, sync=False)
    assert (tmp_path / "journal.bin").read_bytes() == golden.read_bytes()


def test_a_later_version_is_refused(run, make, tmp_path):
    (tmp_path / "run").mkdir()
    with appending(tmp_path / "run/journal.bin", 0) as appender:
        appender.append({"kind": "format", "format": "copista-run", "version": 3})
    with pytest.raises(copista.InputError, match="run folder has version 3"):
        run(make())


def test_a_new_log_is_divided_by_the_folders_own_seed(run, make, grid, tmp_path):
    run(make())
    judges = [Watched(), Watched()]
    for number, judge in enumerate(judges):
        folder = shutil.copytree(tmp_path / "run", tmp_path / f"twin-{number}")
        run(make(), seed=None, budget=1_500, rows=grid, answers=make().predict(grid), folder=folder, **judge.settings)
    assert len(judges[0].real) == 500
    assert judges[0].real == judges[1].real


def test_the_folder_gives_the_real_rows_that_judged_its_last_copy_and_no_others(run, make, grid, tmp_path):
    run(make(), rows=grid[:500], **(first := Watched()).settings)
    held = RunFolder(tmp_path / "run").real_judging()
    assert set(held.points[:, 1]) == first.real
    run(make(), budget=1_500, rows=grid[500:], answers=make().predict(grid[500:]))
    assert RunFolder(tmp_path / "run").real_judging() is None


def test_too_many_test_rows_are_sampled_alike_in_every_run(run, make, grid):
    first, second = Watched(), Watched()
    with pytest.warns(copista.CopistaWarning, match="a random sample of 250"):
        result = run(make(), test_rows=grid, **first.settings)
    assert (result.real_fidelity.size, result.queries) == (250, 1_000)
    assert "a random sample of the 2,000" in result.real_fidelity.measured_on
    assert first.real != set(grid["value"][:250])
    with pytest.warns(copista.CopistaWarning, match="a random sample of 250"):
        run(None, test_rows=grid, **second.settings)
    assert first.real == second.real


@pytest.mark.parametrize(("has_original", "extra"), [(False, 0), (True, 100)])
def test_logged_test_rows_cost_nothing_and_stay_out_of_the_folder(run, make, grid, tmp_path, has_original, extra):
    spent, log, watched = run(make()).queries, grid.assign(said=make().predict(grid)), Watched()
    logs = {"rows": log[:500], "answers": "said", "test_rows": log[500:], "test_answers": "said"}
    result = run(make() if has_original else None, budget=spent + extra, sampler="uniform", **logs, **watched.settings)
    assert (result.real_fidelity.size, result.real_fidelity.measured_on) == (1_500, "held-out rows of the log")
    assert result.queries == RunFolder(tmp_path / "run").queries == spent + extra
    assert set(log["value"][:500]) <= watched.trained
    assert not watched.real & (watched.trained | set(copista.read_answers(tmp_path / "run")["value"]))
