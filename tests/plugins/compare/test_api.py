import json

import numpy as np
import pandas as pd
import pytest

import copista

SMALL = {"a": {"type": "integer", "min": 0, "max": 9}, "b": {"type": "categorical", "levels": ["NA", "01", "x"]}}


class Counted:
    def __init__(self, function):
        self.function, self.batches = function, []

    def predict(self, frame):
        self.batches.append(frame)
        return self.function(frame)

    @property
    def rows(self):
        return sum(map(len, self.batches))


@pytest.fixture(scope="module")
def table(space):
    return space.decode(space.draw(600, np.random.default_rng(1)))


def test_the_same_model_has_no_disagreement_and_a_bound(original, space):
    comparison = copista.compare(original, original, space, budget=1000, seed=0)
    assert (comparison.fidelity.error, comparison.regions, len(comparison.differences)) == (0, (), 0)
    assert comparison.fidelity.upper == pytest.approx(1 - 0.05 ** (1 / 1000))
    assert [comparison.within(limit) for limit in (0, 0.001, 0.01)] == [True, False, True]


def test_each_side_gets_the_budget_in_batches(original, space):
    first, second = Counted(original), Counted(original)
    copista.compare(first, second, space, budget=250, batch_size=100)
    assert first.rows == second.rows == 250
    assert max(map(len, first.batches)) == 100


def test_a_fault_in_the_second_side_costs_the_first_little(original, space):
    first = Counted(original)
    with pytest.raises(copista.OracleError, match="looks like scores"):
        copista.compare(first, lambda rows: rows.debt, space, budget=5000)
    assert first.rows <= 10


def test_a_small_space_is_compared_whole():
    comparison = copista.compare(lambda r: r.a > 4, lambda r: r.a > 5, SMALL, budget=100)
    assert comparison.fidelity.exact
    assert (comparison.fidelity.classes, comparison.fidelity.confusion) == ((False, True), ((15, 0), (3, 12)))
    assert [comparison.within(0.1), comparison.within(0.1, True), comparison.within(0, False)] == [True, False, True]
    assert not comparison.within(1, "absent")


def test_a_seed_repeats_the_comparison_and_avoids_the_runs_own_points(original, space):
    asked = Counted(original)
    result = copista.copy(asked, space, budget=500, seed=7, loop="single-pass", hypothesis="tree", threads=1)
    met, asked = set(pd.concat(asked.batches).debt), Counted(original)
    figures = [copista.compare(asked, result, budget=500, seed=7).to_dict() for _ in range(2)]
    assert json.dumps(figures[0]) == json.dumps(figures[1])
    assert not met & set(pd.concat(asked.batches).debt) - {0, 1}


def test_a_copy_tells_whether_its_original_has_changed(original, flipped, made):
    assert copista.compare(original, made, budget=2000, seed=0).changed is False
    assert copista.compare(flipped(lambda r: r.age > 70), made, budget=2000, seed=0).changed is True
    assert copista.compare(original, made, budget=2000, reference="independent").changed is None
    assert copista.compare(made, made, budget=2000).changed is None


def test_a_log_is_compared_without_reaching_the_original(original, flipped, table):
    log = table.assign(decision=flipped(lambda r: r.job == "pilot")(table)).set_axis(table.index[::-1] // 2)
    asked = Counted(original)
    comparison = copista.compare("decision", asked, rows=log, seed=0)
    assert list(asked.batches[0]) == list(table)
    assert [region.rule for region in comparison.regions] == ['job = "pilot"']
    expected = log[log.job == "pilot"]
    assert comparison.differences.index.equals(expected.index)
    assert comparison.differences["first"].tolist() == expected.decision.tolist()


def test_a_budget_draws_from_the_table(original, table):
    asked = Counted(original)
    comparison = copista.compare(asked, original(table), rows=table, budget=100)
    assert (asked.rows, comparison.fidelity.size, comparison.fidelity.error) == (100, 100, 0)


def test_a_polars_frame_is_read_by_name(original, made, table):
    import polars

    log = table.assign(said=original(table))
    expected = copista.compare("said", made, rows=log, seed=0).to_dict()
    swapped = polars.from_pandas(log[log.columns[::-1]])
    assert copista.compare("said", made, rows=swapped.lazy(), seed=0).to_dict() == expected
    assert copista.compare(swapped["said"], made, rows=swapped, seed=0).to_dict() == expected


@pytest.mark.parametrize("with_space", [True, False])
@pytest.mark.parametrize(
    ("labels", "written"),
    [
        (("01", "NA"), ("01", "NA")),
        ((-1, 40), ("-1.0", "40")),
        ((True, False), ("TRUE", "false")),
        ((True, False), ("1", "0")),
    ],
)
def test_a_file_spells_labels_in_its_own_way(tmp_path, labels, written, with_space):
    (tmp_path / "log.csv").write_text(f"a,b,said\n1,x,{written[1]}\n7,x,{written[0]}\n8,x,{written[1]}\n")
    space = SMALL if with_space else None
    comparison = copista.compare("said", lambda r: np.where(r.a > 4, *labels), space, rows=tmp_path / "log.csv")
    assert set(comparison.fidelity.classes) == set(labels)
    assert comparison.differences.a.tolist() == [8]


def test_rows_that_cannot_be_compared_are_left_out_aloud():
    rows = pd.DataFrame({"a": [1, 2, 7, 8], "b": ["x", "new", "x", "x"], "said": [False, False, None, True]})
    with pytest.warns(copista.CopistaWarning) as caught:
        comparison = copista.compare("said", lambda r: r.a > 4, SMALL, rows=rows)
    assert (comparison.fidelity.size, comparison.fidelity.error, len(caught)) == (2, 0, 2)


@pytest.mark.filterwarnings("ignore::copista.CopistaWarning")
def test_a_row_that_gets_no_decision_is_no_agreement(made, table):
    rows = table.assign(job=table.job.astype(object).mask(np.arange(len(table)) < 30, "diver"))
    rows["decision"] = made.model.predict(rows, guess=True)
    for first in ("decision", made):
        comparison = copista.compare(first, made, rows=rows)
        assert (comparison.undecided, comparison.fidelity.error) == (30, 30 / len(rows))
        assert "30 of 600 rows got no decision" in str(comparison)


def test_labels_that_never_match_are_pointed_out(original, space):
    with pytest.warns(copista.CopistaWarning, match="share no label"):
        copista.compare(original, lambda rows: rows.age > 40, space, budget=50)


def test_an_original_needs_the_columns_that_its_copy_excluded(original, space):
    settings = {"loop": "single-pass", "hypothesis": "tree", "exclude": ["age"], "threads": 1}
    result = copista.copy(original, space, budget=500, seed=0, **settings)
    with pytest.raises(copista.InputError, match='space: give one that has "age"'):
        copista.compare(original, result, budget=100)
    assert copista.compare(original, result, space, budget=100).fidelity.size == 100


@pytest.mark.parametrize(
    ("second", "arguments", "cause"),
    [
        (None, {"budget": 10}, "space: is required"),
        (None, {"space": SMALL}, "budget: is required"),
        (None, {"space": SMALL, "budget": 0}, "budget: must be at least 1"),
        ("sad", {"rows": {"a": [1], "said": [1]}}, 'no column of the rows. Did you mean "said"'),
        ("gone.copista", {"space": SMALL, "budget": 9}, "second: cannot read"),
        ([1, 0], {"rows": {"a": [1]}}, "one label for each of 1 rows"),
        ([0.3], {"rows": {"a": [1]}}, "looks like scores"),
        ([1], {"space": SMALL, "budget": 9}, "logged decisions need rows"),
        (None, {"rows": {"a": []}}, "no row to compare on"),
        (None, {"rows": {"a": [1]}, "space": SMALL}, 'no column "b"'),
        (None, {"rows": {"a": [1]}, "reference": "independent"}, "reference: has no use"),
    ],
)
def test_bad_input_costs_no_query(second, arguments, cause):
    asked = Counted(lambda rows: rows.a > 4)
    with pytest.raises(copista.InputError, match=cause):
        copista.compare(asked, second or asked, **arguments)
    assert not asked.rows
