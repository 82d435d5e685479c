from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from filelock import FileLock

HERE = Path(__file__).parent
GOLDEN = (HERE / "spec-1.toml").read_text()
SMALL = 'problems = ["moons"]\nbudgets = [200]\nseeds = 2\nrounds = 2\nshared.hypothesis = "tree"\n'
MINE = """
import os
from pathlib import Path
from copista.plugin import Sampler
from knobs import POWER

class Mine(Sampler):
    def sample(self, round):
        return round.space.quantile(round.rng.random((round.remaining, 2)) ** POWER)

class Raises(Mine):
    def sample(self, round):
        if Path("trouble").exists():
            raise {"error": ZeroDivisionError("=no luck"), "interrupt": KeyboardInterrupt}[Path("trouble").read_text()]
        return super().sample(round)

class Dies(Sampler):
    def sample(self, round):
        os._exit(9)

class Spy(Sampler):
    def sample(self, round):
        with open(f"{type(self).__name__}.log", "a") as log:
            print(round.size, len(round.rows), hash(round.seen.points.tobytes()), file=log)
        return round.space.draw(round.remaining, round.rng, self.shape)

class Flat(Spy):
    shape = "uniform"

class Bell(Spy):
    shape = "normal"
"""


@pytest.fixture(autouse=True)
def _local_files(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "knobs.py").write_text("def half(): return 0.5\nPOWER = 2\n")


def untimed(cells):
    return cells.drop(columns=["seconds", "cpu_seconds"])


def test_version_1_of_the_spec_gives_its_tables(bench):
    done = bench(GOLDEN)
    assert done.status == 0
    for line in (HERE / "columns-1.txt").read_text().splitlines():
        name, columns = line.split(": ")
        assert ",".join(getattr(done, name)) == columns
    cells = done.cells
    assert len(cells) == 2 * 3 * 2 * 2
    assert list(cells.method.unique()) == ["random", "boundary depth=3", "paper"]
    assert (cells.queries <= cells.budget).all()
    assert (cells.error < cells.constant_error).all()
    assert cells.error.equals(cells["metric:real-fidelity"])
    assert np.allclose(cells.estimated_accuracy, cells.original_accuracy * (1 - cells.synthetic_error), atol=1e-5)
    exact = cells[cells.original == "rule"]
    assert np.allclose(exact.accuracy, 1 - exact.error)
    texts = set(ElementTree.parse("out/curves.svg").getroot().itertext())
    assert {"moons (rule)", "sklearn-iris (linear-svm)", "boundary depth=3"} <= texts


def test_samplers_get_the_same_first_points_and_round_sizes_and_no_real_row(bench):
    bench(SMALL + 'samplers = ["mine:Flat", "mine:Bell"]')
    flat, bell = (np.loadtxt(f"{name}.log", dtype=np.int64).reshape(2, 2, 3) for name in ("Flat", "Bell"))
    assert len({*flat[..., 0].flat, *bell[..., 0].flat}) == 1
    assert not flat[..., 1].any()
    assert (flat[:, 0, 2] == bell[:, 0, 2]).all()
    assert (flat[:, 1, 2] != bell[:, 1, 2]).all()
    assert flat[0, 0, 2] != flat[1, 0, 2]


def test_only_what_an_edit_changes_is_run_again(bench):
    spec = SMALL + 'samplers = ["mine:Mine"]\n'
    first = bench(spec)
    again = bench(spec)
    assert "4 cached, 0 to run" in again.said
    assert again.cells.equals(first.cells)
    assert "4 cached, 2 to run" in bench(spec.replace("seeds = 2", "seeds = 3"), "--dry-run").said
    assert "0 cached" in bench(spec.replace("rounds = 2", "rounds = 3"), "--dry-run").said
    assert "0 cached" in bench(spec + 'space = "ranges"', "--dry-run").said

    Path("mine.py").write_text(MINE.replace("** POWER", "** half()").replace("import POWER", "import half"))
    edited = bench(spec)
    assert "2 cached, 2 to run" in edited.said
    assert list(edited.cells.error == first.cells.error) == [True, True, False, False]
    Path("knobs.py").write_text("def half(): return 0.25\n")
    assert "2 cached, 2 to run" in bench(spec, "--dry-run").said


def test_an_original_in_a_local_file_is_fitted_again_when_it_is_edited(bench):
    source = "from sklearn.tree import DecisionTreeClassifier\nmodel = DecisionTreeClassifier(max_depth={})"
    accuracies = []
    for depth in (1, 8):
        Path("theirs.py").write_text(source.format(depth))
        cells = bench(SMALL + 'samplers = ["random"]\noriginals = ["theirs:model"]').cells
        accuracies.append(cells.original_accuracy[0])
    assert accuracies[0] < 0.9 < accuracies[1]


def test_a_bench_in_which_every_cell_fails_still_writes_its_tables(bench):
    Path("trouble").write_text("error")
    done = bench(SMALL + 'methods.only.sampler = "mine:Raises"')
    assert (done.status, done.ranks.failed.tolist(), done.curves.seeds.tolist()) == (1, [2], [0])


def test_an_interrupted_bench_resumes(bench):
    spec = SMALL + 'samplers = ["mine:Raises"]'
    Path("trouble").write_text("interrupt")
    cut = bench(spec)
    assert (cut.status, list(cut.cells.method)) == (130, ["random", "random"])
    Path("trouble").unlink()
    resumed = bench(spec)
    assert "2 cached, 2 to run" in resumed.said
    assert untimed(resumed.cells).equals(untimed(bench(spec, out="whole").cells))


def test_a_failed_cell_is_recorded_and_tried_again(bench):
    spec = SMALL + 'samplers = ["mine:Raises", "uniform"]'
    Path("trouble").write_text("error")
    done = bench(spec)
    assert done.status == 1
    assert list(done.cells.failure.fillna("")) == ["", "", *["ZeroDivisionError: =no luck"] * 2, "", ""]
    assert done.ranks.iloc[-1][["method", "rank", "failed"]].tolist() == ["mine:Raises", 3, 2]
    assert "mine.py" in Path("out/failures.txt").read_text()
    Path("trouble").unlink()
    assert "4 cached, 2 to run" in bench(spec).said
    assert not Path("out/failures.txt").exists()


def test_an_original_that_cannot_be_fitted_fails_its_own_cells(bench):
    done = bench(SMALL + 'samplers = ["random"]\noriginals = ["sklearn.naive_bayes:MultinomialNB", "rule"]')
    assert list(done.cells.failure.notna()) == [True, True, False, False]


def test_processes_give_the_serial_table_and_outlive_a_cell_that_kills_one(bench):
    spec = SMALL.replace("seeds = 2", "seeds = 1") + 'samplers = ["mine:Dies", "mine:Mine", "uniform"]'
    cells = untimed(bench(spec, "--workers", "2").cells)
    assert list(cells.method[cells.failure.notna()]) == ["mine:Dies"]
    serial = untimed(bench(spec.replace('"mine:Dies", ', ""), out="serial").cells)
    pd.testing.assert_frame_equal(cells.drop(1).reset_index(drop=True), serial, check_dtype=False)


def test_two_dask_workers_give_the_serial_table(bench):
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 60}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        spread = bench(GOLDEN, "--executor", cluster.scheduler_address)
    serial = bench(GOLDEN, out="serial")
    assert spread.status == 0
    assert untimed(spread.cells).equals(untimed(serial.cells))
    assert spread.ranks.equals(serial.ranks)


def test_a_method_that_learns_from_scores_gets_columns_of_score_errors(bench):
    methods = 'methods.labels = {}\nmethods.scores.learn_from = "scores"\n'
    spec = f'problems = ["moons"]\nbudgets = [100]\nseeds = 1\nshared.hypothesis = "logistic"\n{methods}'
    assert "gives labels only" in bench(spec).said
    originals = 'originals = ["linear-svm", "sklearn.linear_model:LogisticRegression"]\nshared.loop = "single-pass"'
    cells = bench(spec + originals).cells.set_index("method")
    assert cells.score_error["labels"].isna().all()
    assert (cells.score_error["scores"] < cells.constant_score_error["scores"] / 1000).all()
    assert (cells.error["scores"] < 0.001).all()


def test_one_bench_to_a_folder(bench):
    with FileLock("out/cache/lock"):
        assert "another bench is using out" in bench(SMALL + 'samplers = ["uniform"]').said
