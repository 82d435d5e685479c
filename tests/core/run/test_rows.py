import numpy as np
import pandas as pd
import pytest

import copista


@pytest.fixture
def diagonal():
    """Real rows that fill a thin strip of the square."""
    rng = np.random.default_rng(0)
    x = rng.uniform(-0.9, 0.9, 3_000)
    return pd.DataFrame({"x": x, "y": x + rng.normal(0, 0.02, len(x))})


def stripes(rows):
    return (np.floor(6 * rows.x) + np.floor(5 * rows.y + 0.3)) % 2 == 0


def test_rows_steer_the_sampling(quick, square, diagonal):
    rows, test = diagonal[:200], diagonal[200:]
    blind, steered = (quick(stripes, square, rows=given).model.predict(test) for given in (None, rows))
    assert np.mean(steered != stripes(test)) < 0.6 * np.mean(blind != stripes(test))


def test_held_out_rows_are_sent_after_the_last_fit(quick, recorded, square, diagonal):
    original, fits = recorded(stripes), []
    result = quick(
        original, square, rows=diagonal[:200], progress=lambda now: now.stage == "fitting" and fits.append(now)
    )
    real = original.rows.x.isin(diagonal.x[:200]) & original.rows.y.isin(diagonal.y[:200])
    early = set(original.rows.x[: fits[-1].queries])
    assert result.real_fidelity.size == 50 == len(set(original.rows.x[real]) - early)
    assert "50 held-out real rows" in " ".join(result.summary().split())


def test_a_few_rows_are_too_few_to_judge(quick, square, diagonal):
    result = quick(stripes, square, rows=diagonal[:30])
    assert result.real_fidelity is None
    assert "30 real rows are too few to judge" in result.summary()


def test_real_rows_are_not_snapped(quick, recorded, disc, square):
    original = recorded(disc)
    quick(original, square, rows=pd.DataFrame({"x": [7.0, 0.0], "y": [0.0, 0.5]}))
    assert set(original.rows.x[original.rows.x > 1]) == {7}


def test_rows_that_cannot_be_sent_are_counted(quick, lender, loans, fresh):
    rows = fresh(loans, 20).astype({"job": object, "age": float})
    rows.loc[0, "job"], rows.loc[1, "age"], rows.loc[2, "age"] = "pilot", np.nan, 30.5
    with pytest.warns(copista.CopistaWarning, match='3 of 20 real rows were left out.*"age", "job"'):
        quick(lender, loans, rows=rows)


def test_no_real_row_reaches_a_kernel(quick, disc, square, diagonal):
    fitted = quick(disc, square, rows=diagonal[:90], hypothesis="rbf-svm", budget=500).model.fitted
    stored = {tuple(centre) for centre in fitted.form.centres}
    assert stored
    assert not stored & {tuple(row) for row in fitted.encoder.encode(square.encode(diagonal[:90])).astype(float)}


def test_logged_answers_cost_nothing(quick, recorded, square, diagonal):
    original = recorded(stripes)
    result = quick(original, square, budget=100, rows=diagonal, answers=stripes(diagonal))
    assert original.queries == result.queries <= 100
    assert result.history[-1].points > 2_250
    assert result.real_fidelity.size == 750
    assert result.real_fidelity.error < 0.05


def test_a_log_alone_makes_a_copy(square, diagonal):
    log = diagonal.assign(said=np.where(diagonal.x > 0.2, "yes", "no"))
    result = copista.copy(None, square, budget=0, seed=0, rows=log, answers="said", threads=1)
    assert result.queries == 0
    assert result.fidelity.measured_on == "held-out rows of the log"
    assert result.fidelity.error < 0.01


def test_a_short_log_alone_claims_no_fidelity(square, diagonal):
    result = copista.copy(None, square, budget=0, rows=diagonal[:40], answers=diagonal.x[:40] > 0, hypothesis="tree")
    assert (result.fidelity.size, result.fidelity.upper) == (0, 1)
    assert "too few to judge" in result.summary()


def test_another_originals_log_is_refused(quick, square, diagonal):
    with pytest.raises(copista.OracleError, match="The log is not this original's"):
        quick(stripes, square, rows=diagonal, answers=diagonal.x > 0)


def test_the_papers_metrics(quick, disc, square, fresh):
    rows = fresh(square, 500)
    truth = np.where(rows.x.abs() + rows.y.abs() < 0.9, "in", "out")
    metrics = ["fidelity", "balanced-fidelity", "real-fidelity", "accuracy"]
    metrics.append({"name": "estimated-accuracy", "original_accuracy": 0.9})
    result = quick(disc, square, test_rows=rows, test_labels=truth, metrics=metrics)
    ours, scores = result.model.predict(rows), {name: score.value for name, score in result.scores.items()}
    recalls = [recall.value for recall in result.fidelity.recall.values()]
    assert scores == pytest.approx(
        {
            "fidelity": result.fidelity.error,
            "balanced-fidelity": 1 - np.mean(recalls),
            "real-fidelity": np.mean(ours != disc(rows)),
            "accuracy": np.mean(ours == truth),
            "estimated-accuracy": 0.9 * (1 - result.fidelity.error),
        }
    )


def test_test_rows_that_the_copy_learns_from_are_reported(quick, square, diagonal):
    with pytest.warns(copista.CopistaWarning, match="50 of 200 test_rows are also among the rows"):
        quick(stripes, square, rows=diagonal[:200], test_rows=diagonal[150:350])


@pytest.mark.filterwarnings("error::copista.CopistaWarning")
@pytest.mark.parametrize("levels", [3, 20, 100])
def test_rows_that_repeat_by_chance_are_not(quick, fresh, levels):
    space = copista.Space.from_dict({name: {"type": "integer", "min": 1, "max": levels} for name in "xy"})
    rows = fresh(space, 800)
    assert quick(lambda rows: rows.x > rows.y, space, rows=rows[:400], test_rows=rows[400:]).real_fidelity.size == 400


def test_a_label_typed_in_two_ways_is_reported(quick, square, diagonal):
    answers = ["Approve ", *np.where(diagonal.x[1:] > 0, "approve", "decline")]
    with pytest.warns(copista.CopistaWarning, match="'Approve ' and 'approve' differ only in case or spaces"):
        quick(None, square, budget=0, rows=diagonal, answers=answers)
