from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from copista_plugins.bench.problems import BUNDLED, load_table, prepare
from copista_plugins.bench.toys import TOYS

ONE_PASS = 'budgets = [400]\nseeds = 1\nmethods.tree = { loop = "single-pass", hypothesis = "tree" }\n'


@pytest.fixture
def table(tmp_path, loans, lender, fresh):
    (tmp_path / "mine").mkdir()
    rows = fresh(loans, 400)
    rows.insert(0, "decision", lender(rows))
    rows.to_csv(tmp_path / "mine" / "=$a$ <b>.csv", index=False)
    return rows


@pytest.mark.parametrize("space", ["summary", "ranges"])
def test_a_folder_of_mixed_tables(bench, table, space):
    spec = f'{ONE_PASS}tables = "mine"\nlabel = "decision"\nspace = "{space}"\noriginals = ["linear-svm"]'
    (cell,) = bench(spec).cells.itertuples()
    assert cell.problem == "'=$a$ <b>"
    assert cell.original_accuracy > 0.85
    assert cell.error < cell.constant_error
    assert "=$a$ &lt;b&gt;" in Path("out/curves.svg").read_text()
    table.assign(age=table.age + 1).to_csv("mine/=$a$ <b>.csv", index=False)
    assert "0 cached" in bench(spec, "--dry-run").said


def test_a_wrong_label_column_is_refused_before_any_cell(bench, table):
    assert "Name the column of classes with `label`" in bench(ONE_PASS, "--tables", "mine").said
    assert 'Did you mean "decision"' in bench(ONE_PASS + 'label = "decison"', "--tables", "mine").said
    assert "lacks a label" in bench(ONE_PASS + 'label = "job"', "--tables", "mine").said
    assert not Path("out").exists()


def test_a_doubtful_column_is_told_with_its_table(bench, table):
    spec = ONE_PASS + 'label = "decision"\ntables = "mine"\nproblems = ["odd"]'
    table.assign(income=["ask the branch", *table.income[1:]]).to_csv("mine/odd.csv", index=False)
    assert 'odd.csv, column "income": row 2 holds "ask the branch"' in bench(spec, "--dry-run").said
    table.assign(income=np.inf).to_csv("mine/odd.csv", index=False)
    assert 'odd.csv: column "income"' in bench(spec, "--dry-run").said


@pytest.mark.parametrize("kind", ["adaboost", "ann", "random-forest", "linear-svm", "rbf-svm", "xgboost"])
def test_each_kind_of_original_learns(kind):
    problem = prepare("sklearn-wine", load_table("sklearn-wine", None, None, "ranges"), kind)
    assert np.mean(problem.test.answers == problem.test.truth) > 0.85


def test_a_stratified_fifth_is_kept_from_the_original_and_from_the_space():
    table = load_table("sklearn-iris", None, None, "ranges")
    problem = prepare("sklearn-iris", table, "linear-svm")
    assert np.bincount(problem.test.truth).tolist() == [10, 10, 10]
    both = np.concatenate([problem.test.points, problem.training.points])
    assert sorted(map(tuple, both)) == sorted(map(tuple, table.rows.to_numpy()))
    means = [column["mean"] for column in problem.space.to_dict().values()]
    assert np.allclose(means, problem.training.points.mean(axis=0))


@pytest.mark.parametrize("name", [*TOYS, *BUNDLED])
def test_no_class_of_a_built_in_problem_is_rare_among_its_rows(name):
    counts = np.bincount(load_table(name, None, None, "ranges").labels)
    assert len(counts) > 1
    assert counts.min() > counts.max() / 2


def test_the_island_takes_a_hundredth_of_the_volume():
    rows = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (100_000, 2)), columns=["x", "y"])
    assert TOYS["imbalance"](rows).mean() == pytest.approx(0.01, abs=0.001)
