"""The run's part in copying scores. The hypothesis is plain least squares, which solves these originals."""

import json

import numpy as np
import pandas as pd
import pytest

import copista
from copista.plugin import Sampler
from copista_plugins.checks.cases import Centroids


class LeastSquares(Centroids):
    forms = ("linear",)


def limit(rows):
    return 600 + 200 * rows.x + 50 * rows.y


def risk(rows):
    return 0.5 + 0.3 * rows.x + 0.1 * rows.y


def both(rows):
    return pd.DataFrame({"repays": 1 - risk(rows), "defaults": risk(rows)})


@pytest.fixture
def run(quick, square):
    def run(original, **settings):
        usual = {"budget": 300, "hypothesis": LeastSquares(), "learn_from": "scores"}
        return quick(original, square, **usual | settings)

    return run


@pytest.fixture
def rows(fresh, square):
    return fresh(square, 400)


def test_a_plain_number_is_copied_saved_and_judged(run, rows, tmp_path):
    result = run(limit, test_rows=rows[:100])
    result.model.save(tmp_path / "limit.copista")
    for model in (result.model, copista.load(tmp_path / "limit.copista")):
        assert np.allclose(model.predict(rows), limit(rows), atol=1e-3)
        assert np.array_equal(model.predict_scores(rows), model.predict(rows))
        assert (model.learned_from, model.labels) == ("scores", ())
        assert model.real_score_fidelity == result.real_score_fidelity
        with pytest.raises(copista.CopistaError, match="not probabilities"):
            model.predict_proba(rows)
    assert (result.real_score_fidelity.size, result.real_score_fidelity.measured_on) == (100, "real test rows")
    assert result.score_fidelity.worst < 1e-3
    assert "Score error" in result.summary()
    assert "Fidelity error" not in result.summary()
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["score_fidelity"]["rank_correlation"] > 0.999


def test_the_highest_score_gives_the_label_and_probabilities_follow_the_sorted_classes(run, rows):
    model = run(both).model
    assert np.allclose(model.predict_scores(rows), both(rows), atol=1e-6)
    assert np.allclose(model.predict_proba(rows), both(rows)[model.classes_], atol=1e-6)
    assert np.array_equal(model.predict(rows), both(rows).idxmax(axis=1))


def test_bands_include_one_that_the_run_never_met(run, rows):
    result = run({"name": "python", "model": risk, "threshold": [0.4, 0.6, 2], "labels": list("ABCD")})
    assert np.array_equal(result.model.predict(rows), np.array(list("ABC"))[np.digitize(risk(rows), [0.4, 0.6])])
    assert result.fidelity.classes == tuple("ABCD")
    assert result.fidelity.error == result.score_fidelity.moved == 0
    assert result.score_fidelity.bands == (0.4, 0.6, 2)
    with pytest.warns(copista.CopistaWarning, match="outside the space's range"):
        assert result.model.predict({"x": 9, "y": 0}) == ["D"]


def test_samplers_get_the_scores_and_labels_of_both_kinds(run):
    rounds = []

    class Watching(Sampler):
        def sample(self, round):
            rounds.append((round.seen, round.query(round.reference.draw(3, round.rng)), round.copy))
            return round.reference.draw(round.remaining, round.rng)

    run(limit, sampler=Watching(), loop={"name": "alternating", "rounds": 2})
    seen, answers, copy = rounds[-1]
    for data in (seen, answers):
        assert np.allclose(data.original_scores[:, 0], 600 + data.points @ [200, 50])
    assert set(seen.labels) == {0, 1}
    assert np.mean(copy.predict(seen.points) != seen.labels) < 0.02


def test_a_folder_of_scores_is_refitted_on_them_with_no_query(run, rows, tmp_path):
    first = run({"name": "python", "model": risk, "threshold": 0.6}, learn_from="labels", folder=tmp_path)
    assert first.summary().count('learn_from="scores"') == 1
    with pytest.raises(copista.CopistaError, match="made from labels"):
        first.model.predict_scores(rows)
    second = run(None, folder=tmp_path)
    assert (second.queries, second.calls) == (first.queries, first.calls)
    assert np.allclose(second.model.predict_scores(rows), risk(rows), atol=1e-6)
    assert np.array_equal(second.model.predict(rows), risk(rows) >= 0.6)
    assert "stored synthetic points" in second.score_fidelity.measured_on
    assert 'learn_from="scores"' not in second.summary()


def test_a_folder_of_labels_cannot_give_scores_nor_one_of_numbers_labels(run, disc, tmp_path):
    run(disc, learn_from="labels", folder=tmp_path / "labels")
    with pytest.raises(copista.InputError, match="holds the original's labels"):
        run(None, folder=tmp_path / "labels")
    run(limit, folder=tmp_path / "numbers")
    with pytest.raises(copista.InputError, match="holds the original's scores"):
        run(None, learn_from="labels", folder=tmp_path / "numbers")


@pytest.mark.parametrize(
    ("original", "answers"),
    [(None, "defaults"), (None, ["repays", "defaults"]), (risk, "defaults"), (both, "defaults")],
)
def test_a_log_of_scores_trains_and_judges(run, rows, original, answers):
    log = rows.join(both(rows).round(4))
    result = run(original, rows=log, answers=answers, budget=100 if original else 0)
    assert np.allclose(result.model.predict_proba(rows).max(axis=1), both(rows).max(axis=1), atol=1e-4)
    assert (result.real_score_fidelity.size, result.real_score_fidelity.measured_on) == (
        100,
        "held-out rows of the log",
    )
    assert result.real_score_fidelity.error < 1e-4


def test_a_log_of_other_scores_is_refused(run, rows):
    with pytest.raises(copista.OracleError, match="not this original's"):
        run(risk, rows=rows, answers=1 - risk(rows))
    with pytest.raises(copista.InputError, match="row 3 has none"):
        run(risk, rows=rows, answers=risk(rows).mask(rows.index == 2))


@pytest.mark.parametrize(
    ("later", "words"),
    [
        (lambda rows: np.where(rows.x > 0, np.inf, 1), "an infinite score"),
        (lambda rows: np.ones((len(rows), 2)), "gave 1 scores for each row, and now gives 2"),
        (lambda rows: np.ones((len(rows), 2, 2)), "shape"),
        (lambda rows: ["high"] * len(rows), "need scores"),
    ],
)
def test_bad_scores_stop_the_run_and_the_earlier_ones_are_kept(run, recorded, tmp_path, later, words):
    original = recorded(lambda rows: limit(rows) if original.queries < 150 else later(rows))
    with pytest.raises(copista.OracleError, match=words):
        run(original, batch_size=50, folder=tmp_path)
    assert np.isfinite(copista.read_answers(tmp_path).score).sum() >= 108


def test_a_hypothesis_that_cannot_fit_scores_says_so_before_any_query(run, recorded):
    class LabelsOnly(LeastSquares):
        offers = ("scores",)

    with pytest.raises(copista.InputError, match="cannot be fitted to scores"):
        run(original := recorded(limit), hypothesis=LabelsOnly())
    assert not original.batches


def test_the_figures_of_score_fidelity():
    original = np.arange(100.0)
    copy = np.where(original == 19, 21.5, original + 0.25)
    found = copista.ScoreFidelity.between(original, copy, "rows")
    assert found.error == pytest.approx((99 * 0.25 + 2.5) / 100)
    assert (found.percentile_99, found.constant_error, found.bands) == (2.5, 25, (19.5, 39.5, 59.5, 79.5))
    assert found.moved == pytest.approx(0.01)
    assert found.moves[0][:2] == (19, 1)
    assert found.rank_correlation == pytest.approx(1 - 6 * 6 / (100 * 9999))


def test_the_bound_on_the_score_error_holds_for_skewed_errors():
    samples = np.random.default_rng(0).exponential(1, (400, 100))
    misses = sum(copista.ScoreFidelity.between(np.zeros(100), errors, "rows").upper < 1 for errors in samples)
    assert 0.02 < misses / 400 < 0.075
