import io
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.dummy import DummyClassifier

import copista
from copista.features import ask_labels
from copista.plugin import resolve
from copista_plugins.cli.shell import main

ROWS = pd.DataFrame({"x": [1.0, 2.0]})


@pytest.fixture(scope="module")
def python(environment):
    return environment("COPISTA_LEGACY_ENV") / "python"


@pytest.fixture(scope="module")
def legacy(python, loans, tmp_path_factory):
    folder = tmp_path_factory.mktemp("legacy")
    script, path = shutil.copy(Path(__file__).with_name("train_legacy.py"), folder), folder / "loans.pkl"

    def run(task, rows):
        text = rows.to_csv(index=False).encode()
        return subprocess.run([python, "-E", script, task, path], input=text, capture_output=True, check=True).stdout

    rows, labels = loans.history()
    run("fit", rows.assign(label=labels))
    oracle = {"name": "interpreter", "python": python, "path": path, "main": "train_legacy"}
    return SimpleNamespace(path=path, oracle=oracle, directly=lambda rows: run("label", rows).decode().split())


def labels(oracle, rows, batch_size=None):
    with resolve("oracle", oracle).opened() as opened:
        return list(ask_labels(opened, rows, batch_size))


def function(python, folder, body, **settings):
    """The oracle for a pickled function of `rows`."""
    (folder / "own.py").write_text(f"import os, time\ndef model(rows):\n    {body}\n", encoding="utf-8")
    (folder / "own.pkl").write_bytes(b"cown\nmodel\n.")
    return {"name": "interpreter", "python": python, "path": folder / "own.pkl", **settings}


def test_the_environment_is_the_old_one(python, tmp_path):
    body = "import sys, sklearn, xgboost; return [sys.version[:3], sklearn.__version__[:4] + ' ' + xgboost.__version__]"
    assert labels(function(python, tmp_path, body), ROWS) == ["3.6", "0.21 0.90"]


def test_a_legacy_pipeline_is_copied_and_the_copy_needs_nothing_of_it(legacy, assert_copies, loans, tmp_path):
    assert_copies(legacy.oracle, legacy.directly, batch_size=300)
    rows = loans.history(500)[0]
    rows.to_csv(tmp_path / "rows.csv", index=False)
    printed = CliRunner().invoke(main, ["predict", str(tmp_path / "run/model.copista"), str(tmp_path / "rows.csv")])
    assert np.mean(pd.read_csv(io.StringIO(printed.stdout)).iloc[:, -1] == legacy.directly(rows)) > 0.9
    assert "train_legacy" not in sys.modules


def test_its_scores_come_with_its_classes(legacy, loans):
    rows = loans.history(200)[0]
    assert labels({**legacy.oracle, "argmax": True}, rows) == legacy.directly(rows)


def test_opening_it_directly_points_to_the_interpreter(legacy, copy_loans):
    with pytest.raises(copista.OracleError, match=r'(?s)cannot open .*name = "interpreter"'):
        copy_loans(legacy.path)


def test_a_class_that_cannot_be_found_says_how_to_supply_it(legacy):
    with pytest.raises(copista.OracleError, match=r"(?s)Features.*set main"):
        labels({**legacy.oracle, "main": None}, ROWS)


def test_a_config_finds_the_pickle_and_its_python_beside_it(legacy, python, loans):
    folder = legacy.path.parent
    (folder / "env").symlink_to(python.parent.parent)
    (folder / "space.toml").write_text(copista.Space.from_dict(loans.COLUMNS).to_toml())
    (folder / "retire.toml").write_text(
        'space = "space.toml"\nbudget = 300\nfolder = "run"\nloop = "single-pass"\nhypothesis = "tree"\nthreads = 1\n'
        '[oracle]\nname = "interpreter"\npython = "env/bin/python"\npath = "loans.pkl"\nmain = "train_legacy"\n'
    )
    assert "Saved as" in CliRunner().invoke(main, ["run", str(folder / "retire.toml")]).output


def test_a_pickle_that_loads_and_then_fails_points_there_too(tmp_path, monkeypatch):
    model = DummyClassifier().fit(ROWS, [0, 1])
    del model._strategy
    with monkeypatch.context() as patch:
        patch.setattr("sklearn.base.__version__", "0.21.3")
        joblib.dump(model, tmp_path / "old.joblib")
    with (
        pytest.warns(copista.CopistaWarning, match=r"from scikit-learn 0\.21\.3"),
        pytest.raises(copista.OracleError, match=r"(?s)AttributeError.*interpreter"),
    ):
        labels(tmp_path / "old.joblib", ROWS)


def test_one_process_answers_every_batch_and_is_gone_afterwards(python, tmp_path):
    (pid,) = set(labels(function(python, tmp_path, "os.write(1, b'noise'); return [os.getpid()]"), ROWS, 1))
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_columns_keep_their_dtypes_and_values(python, tmp_path):
    day = {"type": "date", "min": "2020-01-01", "max": "2020-01-01"}
    space = copista.Space.from_dict(
        {
            "n": {"type": "integer", "min": 2**53 - 1, "max": 2**53 - 1},
            "x": {"type": "real", "min": 0.1, "max": 0.1},
            "größe": {"type": "categorical", "levels": ["z", "a"], "weights": [1, 0]},
            "b": {"type": "boolean", "mean": 1},
            "gap": {"type": "constant"},
            "moment": {**day, "timezone": "Europe/Madrid"},
            "day": {**day, "format": "date"},
        }
    )
    body = "return ['|'.join([f'{n} {rows[n].dtype} {rows[n][0]}' for n in rows] + [*rows.größe.cat.categories])]"
    (seen,) = labels(function(python, tmp_path, body), space.decode(space.draw(1, np.random.default_rng(0))))
    assert seen.split("|") == [
        "n int64 9007199254740991",
        "x float64 0.1",
        "größe category z",
        "b bool True",
        "gap float64 nan",
        "moment datetime64[ns, Europe/Madrid] 2020-01-01 00:00:00+01:00",
        "day object 2020-01-01",
        "z",
        "a",
    ]
    assert labels(function(python, tmp_path, "return rows[:, 0] > 1", inputs="matrix"), ROWS) == [False, True]


def test_dtypes_that_the_old_pandas_lacks_become_their_nearest(python, tmp_path):
    rows = pd.DataFrame(
        {
            7: pd.array([None, 1], "Int8"),
            "arrow": pd.array([None, 1], "int64[pyarrow]"),
            "real": pd.array([None, 1], "Float32"),
            "text": pd.Series([np.nan, "a"]),
            "band": pd.cut([5, 15], [0, 10, 20]),
        }
    )
    body = "return ['|'.join(f'{n!r} {rows[n].dtype} {rows[n][0]}' for n in rows), repr(rows.band.cat.ordered)]"
    seen, ordered = labels(function(python, tmp_path, body), rows)
    assert seen == "7 Int8 <NA>|'arrow' float64 nan|'real' float32 nan|'text' object nan|'band' category (0, 10]"
    assert ordered == "True"


def test_an_old_native_xgboost_is_asked_from_a_pickle_or_its_own_file(python, tmp_path):
    train = (
        "import pickle, pandas, xgboost\n"
        "rows = pandas.DataFrame({'x': range(100), 'y': 0})\n"
        "model = xgboost.XGBClassifier(n_estimators=9).fit(rows, rows.x > 50)\n"
        "pickle.dump(model.get_booster(), open('native.pkl', 'wb'))\n"
        "model.get_booster().save_model('native.model')"
    )
    subprocess.run([python, "-E", "-c", train], cwd=tmp_path, check=True)
    rows, oracle = pd.DataFrame({"y": [0, 0], "x": [1, 99]}), {"name": "interpreter", "python": python}
    assert labels({**oracle, "path": tmp_path / "native.pkl", "threshold": 0.5}, rows) == [0, 1]
    # That version's own file keeps no names.
    assert labels({**oracle, "path": tmp_path / "native.model", "threshold": 0.5}, rows[["x", "y"]]) == [0, 1]


@pytest.mark.parametrize(
    ("body", "settings", "words"),
    [
        ("raise KeyError('salary')", {}, "KeyError: 'salary'"),
        ("os.write(2, b'out of memory'); os._exit(3)", {}, "status 3. out of memory"),
        ("time.sleep(60)", {"timeout": 1}, "timeout of 1 s"),
        ("pass", {"python": "no/such/python"}, "there is no program"),
    ],
)
def test_a_failure_on_the_other_side_is_reported(python, tmp_path, body, settings, words):
    with pytest.raises(copista.CopistaError, match=words):
        labels(function(python, tmp_path, body) | settings, ROWS)
