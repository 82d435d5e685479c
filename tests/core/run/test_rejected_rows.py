import numpy as np
import pytest

import copista

SPACE = {name: {"type": "real", "min": 0, "max": 1} for name in "xy"}
QUICK = {
    "budget": 500,
    "seed": 0,
    "loop": "single-pass",
    "hypothesis": "tree",
    "reference": "independent",
    "threads": 1,
}


def picky(frame):
    if (frame["x"] > 0.9).any():
        raise ValueError("x is too high")
    return np.where(frame["y"] > 0.5, "a", "b")


def test_a_rejected_row_stops_a_run_that_was_not_told_to_skip():
    with pytest.raises(copista.OracleError, match="x is too high"):
        copista.copy(picky, SPACE, **QUICK)


@pytest.mark.parametrize("sampler", ["reference", "boundary"])
def test_rejected_rows_are_found_counted_and_not_asked_again(tmp_path, sampler):
    settings = {**QUICK, "sampler": sampler, "skip_rejected": True, "folder": tmp_path}
    result = copista.copy(picky, SPACE, **settings)
    table = copista.read_answers(tmp_path)
    assert table["label"].isna().equals(table["x"] > 0.9)
    assert result.rejected == result.to_dict()["rejected"] == table["label"].isna().sum() > 10
    assert result.queries <= 500
    assert result.fidelity.size == table[table["purpose"] == "judging"]["label"].count()
    assert f"rejected {result.rejected} of" in result.summary()
    again = copista.copy(picky, SPACE, **settings)
    assert (again.rejected, again.calls) == (result.rejected, result.calls + 1)


def test_a_lost_connection_is_no_rejection():
    def offline(frame):
        raise ConnectionError("no route")

    with pytest.raises(copista.OracleError, match="ConnectionError on a batch of 8"):
        copista.copy(offline, SPACE, skip_rejected=True, **QUICK)


def test_an_original_that_breaks_down_does_not_use_up_the_budget():
    answers = iter([["a"] * 8, ["a"] * 8])
    with pytest.raises(copista.OracleError, match="rejected 500 rows on end"):
        copista.copy(lambda _: next(answers), SPACE, skip_rejected=True, **QUICK | {"budget": 100_000})
