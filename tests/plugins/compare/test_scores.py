import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit, softmax

import copista
from copista_plugins.cli.shell import main

SPACE = copista.Space.from_dict(
    {name: {"type": "real", "min": -2, "max": 2} for name in "xy"}, derived={"gap": "x - y"}
)
ROWS = SPACE.decode(SPACE.draw(500, np.random.default_rng(1)))


def risk(rows):
    return expit(rows.x - rows.y / 2).to_numpy()


def limit(rows):
    return (5_000 + 1_000 * rows.x).to_numpy()


def three(rows):
    return pd.DataFrame(softmax(np.column_stack([rows.x, rows.y, 0 * rows.x]), axis=1), columns=["c", "a", "b"])


def cut(model, threshold=0.3, labels=("good", "bad")):
    return {"name": "python", "model": model, "threshold": threshold, "labels": list(labels)}


def made_from(original, **settings):
    quick = {"budget": 300, "seed": 0, "loop": "single-pass", "hypothesis": "logistic", "threads": 1}
    return copista.copy(original, SPACE, **{"learn_from": "scores", **quick, **settings}).model


@pytest.fixture(scope="module")
def of_risk():
    return made_from(cut(risk))


@pytest.fixture(scope="module")
def of_limit():
    return made_from(limit)


@pytest.mark.parametrize("kind", ["with its rule", "bare", "logged", "two columns"])
def test_scores_from_any_side_are_measured_and_cut_alike(of_risk, kind):
    def lower(rows):
        return 0.9 * risk(rows)

    log = ROWS.assign(good=1 - lower(ROWS), bad=lower(ROWS))
    side = {"with its rule": cut(lower), "bare": lower, "logged": "bad", "two columns": ["good", "bad"]}[kind]
    comparison = copista.compare(side, of_risk, rows=log)
    assert comparison.score_fidelity.error == pytest.approx(0.1 * risk(ROWS).mean(), rel=1e-3)
    assert comparison.fidelity.error == np.mean((risk(ROWS) >= 0.3) != (lower(ROWS) >= 0.3))
    assert ("divided at 0.3" in " ".join(str(comparison).split())) == (kind != "with its rule")
    assert [comparison.scores_within(amount) for amount in (0.04, 0.06)] == [False, True]


@pytest.mark.parametrize("labels", [("good", "bad"), (0, 1)])
def test_an_original_that_gives_labels_is_compared_on_labels_within_its_budget(recorded, labels):
    original = recorded(lambda rows: np.where(risk(rows) >= 0.3, labels[1], labels[0]))
    comparison = copista.compare(original, made_from(cut(risk, labels=labels)), budget=100, batch_size=5)
    assert (comparison.fidelity.error, comparison.score_fidelity, original.queries) == (0, None, 100)
    assert "score_fidelity" not in comparison.to_dict()
    with pytest.raises(copista.InputError, match="has no scores"):
        comparison.scores_within(1)


@pytest.mark.filterwarnings("ignore:.*look like hard labels")
def test_two_originals_with_thresholds_are_compared_on_scores_and_one_alone_on_labels():
    both = copista.compare(cut(risk), cut(risk, 0.5), rows=ROWS)
    assert (both.score_fidelity.error, both.fidelity.error) == (0, np.mean((risk(ROWS) >= 0.3) & (risk(ROWS) < 0.5)))
    infinite = cut(lambda rows: np.where(rows.x > 0, np.inf, -np.inf), 0, (0, 1))
    alone = copista.compare(infinite, lambda rows: (rows.x > 0).astype(int), rows=ROWS)
    assert (alone.score_fidelity, alone.fidelity.error) == (None, 0)


def test_bands_are_the_originals_own():
    model = made_from(cut(risk, [0.2, 0.6], "ABC"))
    found = copista.compare(risk(ROWS) ** 2, model, rows=ROWS)
    assert found.score_fidelity.bands == (0.2, 0.6)
    assert found.score_fidelity.moves == found.fidelity.confusion


def test_several_classes_are_matched_and_another_order_is_not_taken_for_an_error():
    model = made_from(three)
    same = copista.compare(three, model, budget=200, seed=0)
    assert (same.fidelity.error, same.changed) == (0, False)
    assert same.score_fidelity.error < 1e-4
    with pytest.warns(copista.CopistaWarning, match="another order"):
        other = copista.compare(lambda rows: three(rows)[["a", "b", "c"]], model, budget=200, seed=0)
    assert (other.fidelity.error, other.score_fidelity) == (0, None)


def test_plain_numbers_have_no_labels(of_limit):
    def raised(rows):
        return limit(rows) + 100 * (rows.y > 1)

    comparison = copista.compare(raised, of_limit, rows=ROWS)
    assert (comparison.fidelity.size, comparison.within(1)) == (0, False)
    assert comparison.differences.index.equals(ROWS.index[ROWS.y > 1])
    assert comparison.score_fidelity.error == pytest.approx(100 * np.mean(ROWS.y > 1), abs=0.01)
    assert copista.compare(raised, of_limit, budget=500, seed=0).changed is True
    assert copista.compare(raised, limit, SPACE, rows=ROWS, scores=True).score_fidelity.percentile_99 == pytest.approx(
        100
    )


def test_a_folder_shows_a_change_that_moves_no_label(tmp_path):
    made_from(cut(risk), folder=tmp_path)
    assert copista.compare(tmp_path, risk).changed is False
    moved = copista.compare(tmp_path, lambda rows: np.minimum(risk(rows), 0.5))
    assert (moved.fidelity.error, moved.changed) == (0, True)


def test_a_copy_of_labels_lends_its_threshold_to_a_log_of_scores():
    model = made_from(cut(risk), learn_from="labels")
    comparison = copista.compare(risk(ROWS), model, rows=ROWS)
    assert comparison.fidelity.error == np.mean(np.where(risk(ROWS) >= 0.3, "bad", "good") != model.predict(ROWS))
    with pytest.raises(copista.InputError, match="was made from labels"):
        copista.compare(risk, model, budget=10, scores=True)


def test_logs_that_cannot_be_the_scores_are_refused(of_risk, of_limit):
    with pytest.raises(copista.InputError, match="probabilities, from 0 to 1"):
        copista.compare(100 * risk(ROWS), of_risk, rows=ROWS)
    with pytest.raises(copista.InputError, match="that of row 1 is not"):
        copista.compare(np.r_[np.inf, risk(ROWS)[1:]], of_limit, rows=ROWS)
    with pytest.raises(copista.InputError, match="row 3 has 'timeout' among the scores"):
        copista.compare([*risk(ROWS)[:2], "timeout", *risk(ROWS)[3:]], of_risk, rows=ROWS)
    with pytest.raises(copista.InputError, match="the copy gives numbers, and the log gives labels"):
        copista.compare(["high"] * len(ROWS), of_limit, rows=ROWS)


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--max-score-error", "20"], 0, ""),
        (["--max-score-error", "5"], 3, "the limit is 5"),
        (["--max-error", "0.5"], 3, "Use --max-score-error"),
        (["--max-score-error", "nan"], 2, "must be 0 or more"),
    ],
)
def test_the_gate_reads_a_european_log_of_a_plain_number(of_limit, tmp_path, monkeypatch, flags, status, message):
    monkeypatch.chdir(tmp_path)
    of_limit.save("limit.copista")
    rows = SPACE.decode(SPACE.draw(1_000, np.random.default_rng(1)))  # enough to rule out rare misses of thousands
    rows.assign(granted=(limit(rows) + 10).round(2)).to_csv("log.csv", index=False, sep=";", decimal=",")
    done = CliRunner().invoke(main, ["compare", "granted", "limit.copista", "--rows", "log.csv", "--json", *flags])
    assert (done.exit_code, message in done.stderr) == (status, True)
    assert status == 2 or json.loads(done.stdout)["score_fidelity"]["error"] == pytest.approx(10, abs=0.01)
