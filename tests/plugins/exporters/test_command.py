import json

import pytest
from click.testing import CliRunner

import copista
from copista_plugins.cli.shell import main


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    space = copista.Space.from_dict({"age": {"type": "integer", "min": 18, "max": 900}})
    result = copista.copy(lambda rows: rows.age > 40, space, budget=300, seed=0, hypothesis="tree", loop="single-pass")
    result.model.save(path := tmp_path_factory.mktemp("copy") / "model.copista")
    return path


@pytest.fixture
def export(saved, tmp_path):
    return lambda name, *options: CliRunner().invoke(main, ["export", str(saved), str(tmp_path / name), *options])


def test_it_says_what_was_checked(export, tmp_path):
    result = export("copy.py")
    assert result.exit_code == 0
    assert "agreed with the copy on 1,003 of 1,003 rows (1,000 fresh, 3 at thresholds)" in result.stdout
    assert "def predict(row)" in (tmp_path / "copy.py").read_text()


def test_settings_and_json(export, tmp_path):
    said = json.loads(export("copy.SQL", "--set", "table=a=b c", "--json").stdout)
    assert said.pop("runtime").startswith("SQLite")
    counts = {"rows": 1003, "edge_rows": 3, "ties": 0, "agreement": 1}
    assert said == {"path": str(tmp_path / "copy.SQL"), "exporter": "sql", **counts}
    assert 'FROM "a=b c"' in (tmp_path / "copy.SQL").read_text()


def test_an_unchecked_file_is_called_so(export):
    assert "unchecked" in export("copy.c", "--no-check").stdout
    assert "Warning: " in export("copy.sql", "--set", "dialect=postgresql").stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["copy.txt"], "no exporter writes"),
        (["copy.sql", "--set", "duckdb"], "as in dialect=duckdb"),
        (["copy.sql", "--set", "dialect=oracle"], "dialect: must be one of"),
        (["copy.sql", "--set", "model=1"], "model: no such setting"),
    ],
)
def test_faults_are_sentences(export, tmp_path, arguments, said):
    result = export(*arguments)
    assert result.exit_code
    assert said in result.stderr
    assert not list(tmp_path.iterdir())
