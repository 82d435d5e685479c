import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import copista
from copista.features import ask_labels
from copista.plugin import resolve
from copista_plugins.cli.shell import main

ROWS = pd.DataFrame({"text": ["=1+1", "a\rb", "$(echo x)"]})


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    program = tmp_path_factory.mktemp("a folder") / "loans"
    subprocess.run(["cc", "-o", program, Path(__file__).with_name("loans.c")], check=True)
    return program


def labels(code, *args, **settings):
    oracle = resolve("oracle", {"name": "command", "args": [sys.executable, "-S", "-c", code, *args], **settings})
    return list(ask_labels(oracle, ROWS))


def test_a_compiled_program_is_copied(program, assert_copies, loans):
    oracle = {"name": "command", "args": [str(program)], "concurrency": 2}
    assert_copies(oracle, loans.decisions, batch_size=300)


def test_a_config_finds_its_program_beside_it(program, loans):
    program.with_name("space.toml").write_text(copista.Space.from_dict(loans.COLUMNS).to_toml())
    config = program.with_name("loans.toml")
    config.write_text('space = "space.toml"\nfolder = "run"\noracle = {name = "command", args = ["./loans"]}\n')
    flags = ["--budget", "300", "--loop", "single-pass", "--hypothesis", "tree", "--threads", "1"]
    assert "Saved as" in CliRunner().invoke(main, ["run", str(config), *flags]).output


def test_cells_and_arguments_arrive_as_they_are():
    read = "import csv, sys; rows = csv.reader(open(0, newline='')); [print(repr(row[0])) for row in rows]"
    assert labels(read, header=False) == [repr(text) for text in ROWS["text"]]
    assert labels("import sys; print(*sys.argv[1:], sep='\\n')", "$HOME", "a; b", "*") == ["$HOME", "a; b", "*"]


def test_labels_that_are_numbers_become_numbers_and_scores_are_cut():
    assert labels(r"print('-1\r\n01\r\n40\r\n')") == [-1, "01", 40]
    assert labels(r"print('0.2\n0.7\n1e-3')", threshold=0.5) == [0, 1, 0]
    assert labels(r"print('1,2,3\n3,2,1\n0,1,0')", argmax=True, labels=["a", "b", "c"]) == ["c", "a", "b"]


@pytest.mark.parametrize(
    ("code", "settings", "words"),
    [
        ("raise SystemExit('no licence')", {}, "status 1: no licence"),
        ("import os; os.kill(os.getpid(), 9)", {}, "signal 9"),
        (r"print('label\n1\n2\n3')", {}, "4 lines for 3 rows, the first being 'label'"),
        (r"print('0.2\n0.7\n0.1')", {}, "looks like scores"),
        ("import time; time.sleep(60)", {"timeout": 0.2}, "raise its timeout"),
    ],
)
def test_a_program_that_fails_is_reported(code, settings, words):
    with pytest.raises(copista.OracleError, match=words):
        labels(code, **settings)


def test_a_command_is_a_list_that_names_a_program(tmp_path):
    with pytest.raises(copista.InputError, match="args: must be a list"):
        resolve("oracle", {"name": "command", "args": "score --fast"})
    with pytest.raises(copista.OracleError, match="cannot start"):
        ask_labels(resolve("oracle", {"name": "command", "args": [str(tmp_path / "absent")]}), ROWS)


@pytest.mark.parametrize("missing", ["", '""', "NA", "NaN", "null", "None", "NA,NA"])
def test_a_missing_score_is_nan_for_its_row_alone(missing):
    args = ["printf", "%s\\n", missing, "0.25,0.75", missing]
    scores = resolve("oracle", {"name": "command", "args": args}).scoring().predict(ROWS)
    assert np.array_equal(np.array(scores, float), [[np.nan] * 2, [0.25, 0.75], [np.nan] * 2], equal_nan=True)
