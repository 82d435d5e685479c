import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.tree import DecisionTreeClassifier

import copista
from copista_plugins.cli.shell import main

GOLDEN = Path(__file__).parents[1] / "golden"


@pytest.fixture
def files(tmp_path, monkeypatch, square, disc, fresh):
    rows = fresh(square, 500)
    joblib.dump(DecisionTreeClassifier(max_depth=4).fit(rows, disc(rows)), tmp_path / "model.joblib")
    rows.assign(label=disc(rows)).to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "space.toml").write_text(square.to_toml())
    monkeypatch.chdir(tmp_path)
    return tmp_path


def copista_(*words):
    return CliRunner().invoke(main, words, catch_exceptions=False)


FLAGS = ("--oracle", "model.joblib", "--space", "space.toml", "--budget", "2000", "--out", "out", "--seed", "0")


def test_from_a_table_and_a_pickle_to_labels(files, square, fresh):
    Path("space.toml").write_text(copista_("space", "rows.csv", "--drop", "label").stdout)
    done = copista_("run", *FLAGS, "--hypothesis", '{name = "tree", max_leaves = 40}')
    assert "Fidelity error" in done.stdout
    labels = json.loads(copista_("predict", "out/model.copista", "rows.csv", "--json").stdout)["predictions"]
    assert np.mean(joblib.load("model.joblib").predict(fresh(square, 500)) == labels) > 0.98


def test_a_version_1_config_runs_from_any_folder_and_flags_override_it(files, monkeypatch):
    Path("run.toml").write_text((GOLDEN / "config-v1.toml").read_text())
    monkeypatch.chdir(files.parent)
    figures = json.loads(copista_("run", str(files / "run.toml"), "--budget", "1500", "--json").stdout)
    assert figures["queries"] == 1_500
    assert figures["settings"]["sampler"]["base"] == {"name": "uniform"}
    assert figures["scores"]["accuracy"]["size"] == 500
    assert copista.load(files / "runs" / "disc" / "model.copista").size == figures["size"] <= 32


def test_every_fault_of_a_config_is_listed(files):
    Path("run.toml").write_text('oracle = "absent.pkl"\nspace = "space.toml"\nbuget = 100\nsampler = "boundry"\n')
    done = copista_("run", "run.toml")
    assert done.exit_code == 1
    for cause in ('Did you mean "budget"', "folder: is required", "no file absent.pkl", 'Did you mean "boundary"'):
        assert cause in done.stderr


def test_a_log_alone_needs_no_budget_and_its_folder_stands_for_the_copy(files):
    done = copista_("run", "--space", "space.toml", "--rows", "rows.csv", "--answers", "label", "--out", "out")
    assert "held-out rows of the log" in " ".join(done.stdout.split())
    by_folder, by_file = (copista_("predict", copy, "rows.csv").stdout for copy in ("out", "out/model.copista"))
    assert by_folder == by_file != ""


def test_the_column_of_answers_cannot_be_an_input(files):
    Path("space.toml").write_text(copista_("space", "rows.csv").stdout)
    done = copista_("run", "--space", "space.toml", "--rows", "rows.csv", "--answers", "label", "--out", "out")
    assert done.exit_code == 1
    assert '"label" is also a column of the space' in done.stderr


def test_a_pickle_whose_module_is_not_found_says_where_to_put_it(files):
    Path("model.joblib").write_bytes(b"cown_features\nModel\n.")
    assert "No module named 'own_features'. If that is a file of yours" in copista_("run", *FLAGS).stderr


def test_the_help_warns_of_pickles():
    assert "runs its code" in " ".join(copista_("run", "--help").stdout.split())


def test_ctrl_c_leaves_no_traceback(files):
    Path("slow.py").write_text("import time\ndef model(rows):\n    print('asked', flush=True)\n    time.sleep(60)\n")
    words = [str(Path(sys.executable).with_name("copista")), "run", *FLAGS[2:], "--oracle", "slow:model"]
    with subprocess.Popen(
        words,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == "asked\n"
        os.kill(process.pid, signal.SIGINT)
        complaint = process.stderr.read()
    assert process.returncode == 130
    assert "Interrupted" in complaint
    assert "The same command resumes" in complaint
    assert "Traceback" not in complaint


def test_the_demo_is_judged_on_synthetic_and_on_real_rows():
    figures = json.loads(copista_("demo", "--budget", "2000", "--json").stdout)
    assert figures["fidelity"]["error"] < figures["fidelity"]["constant_error"] / 3
    assert figures["real_fidelity"]["size"] == 228
    assert figures["real_fidelity"]["error"] < 0.08


@pytest.mark.filterwarnings("always")
def test_a_warning_is_printed_once(files):
    code = "import warnings, copista\ndef model(rows):\n    warnings.warn('old', copista.CopistaWarning)\n"
    Path("noisy.py").write_text(code + "    return rows.iloc[:, 0] > 0\n")
    done = copista_("run", *FLAGS[2:], "--oracle", "noisy:model", "--batch-size", "200", "--hypothesis", "tree")
    assert done.stderr.count("Warning: old") == 1


def test_hints_name_flags_and_a_configs_faults_name_its_keys(files):
    Path("amounts.py").write_text("def model(rows):\n    return rows.iloc[:, 0] * 1.5\n")
    assert "set --learn-from scores" in copista_("run", *FLAGS[2:], "--oracle", "amounts:model").stderr
    assert "--batch-size: " in copista_("run", *FLAGS, "--batch-size", "0").stderr
    assert '"max_calls"' in copista_("run", *FLAGS, "--exclude", "max_calls").stderr
    Path("run.toml").write_text("batch_size = 0\n")
    assert "batch_size: " in copista_("run", "run.toml", *FLAGS).stderr
