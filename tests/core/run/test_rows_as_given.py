"""Real rows reach the original with every value that they have, also those that a point cannot hold."""

import numpy as np
import pandas as pd
import pytest

import copista
from copista.features import RunFolder, as_given

pytestmark = pytest.mark.filterwarnings("ignore:the original gave")

SPACE = {"note": {"type": "constant", "value": "-"}, "grade": {"type": "integer", "min": 0, "max": 10**6}}


@pytest.fixture
def tickets():
    """Many rows share a grade, and so a point, while their notes differ."""
    rng = np.random.default_rng(0)
    notes = [f"{word} on order {at}" for at, word in enumerate(rng.choice(["refund", "thanks"], 400))]
    return pd.DataFrame({"note": notes, "grade": rng.integers(0, 10, 400) * 10**5})


def triage(rows):
    return np.where(rows.note.str.contains("refund") | (rows.grade > 750_000), "escalate", "close")


def test_the_figure_on_real_rows_counts_errors_from_free_text(quick, tickets):
    result = quick(triage, SPACE, test_rows=tickets)
    assert result.real_fidelity.error == np.mean(result.model.predict(tickets) != triage(tickets)) > 0.3
    assert 'The copy cannot read "note"' in result.summary()


def test_compare_shadow_and_the_report_name_the_column_too(quick, tickets, tmp_path):
    model = quick(triage, SPACE, folder=tmp_path).model
    log, words = tickets.assign(decision=triage(tickets)), "The copy cannot read"
    assert f'{words} "note"' in str(copista.compare(triage, model, rows=tickets))
    assert words not in str(copista.compare(lambda rows: triage(rows.assign(note="-")), model, rows=tickets))
    copista.report(tmp_path, tmp_path / "report.html", rows=log, answers="decision")
    assert words in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f'{words} "note"' in str(copista.shadow(tmp_path, log, "decision"))


def test_no_column_is_named_when_the_copy_is_right(quick, tickets):
    result = quick(lambda rows: rows.grade > 750_000, SPACE, test_rows=tickets)
    assert "cannot read" not in result.summary()


@pytest.mark.parametrize("logged", [False, True])
def test_free_text_is_not_taken_for_noise_or_for_another_original(quick, recorded, tickets, tmp_path, logged):
    original = recorded(triage)
    given = {"rows": tickets, "answers": triage(tickets) if logged else None, "folder": tmp_path}
    first = quick(original, SPACE, **given)
    assert original.rows.note.isin(tickets.note).any()
    more = quick(triage, SPACE, **given, budget=2_500)
    assert first.rechecks.differing == more.rechecks.differing == 0
    assert not any(b"refund" in path.read_bytes() for path in tmp_path.iterdir())


def test_a_folder_pays_once_for_such_rows_and_again_when_their_text_changes(quick, recorded, tickets, tmp_path):
    first = quick(triage, SPACE, test_rows=tickets, folder=tmp_path)
    assert list(RunFolder(tmp_path).real_judging().labels) == list(triage(tickets))
    refit = quick(None, SPACE, test_rows=tickets, folder=tmp_path, seed=1)
    assert (refit.queries, refit.real_fidelity.error) == (first.queries, first.real_fidelity.error)
    polite = tickets.assign(note=tickets.note.str.replace("refund", "praise"))
    assert quick(triage, SPACE, test_rows=polite, folder=tmp_path, budget=3_000).real_fidelity.error == 0


def test_long_integers_and_exact_times_keep_their_last_digits():
    big = 2**60 + np.arange(200) * 1_000_003
    times = pd.date_range("2024-01-01", periods=200, freq="90061000001ns")
    rows = pd.DataFrame({"big": big, "at": times})
    described = {
        "big": {"type": "real", "min": 0, "max": 2.0**61, "pandas_dtype": "int64"},
        "at": {"type": "date", "min": "2024-01-01", "max": "2024-12-31", "format": "datetime64[ns]"},
    }
    assert as_given(copista.Space.from_dict(described), rows).equals(rows)


def test_the_figure_says_how_many_rows_the_space_rules_out(quick, tickets):
    rows = tickets.assign(grade=tickets.grade.mask(tickets.index < 7))
    with pytest.warns(copista.CopistaWarning, match="7 of 400"):
        found = quick(triage, SPACE, test_rows=rows).real_fidelity
    assert found.size == 393
    assert "not counting 7 rows" in found.measured_on
