import json
import tomllib

import pytest
from click.testing import CliRunner

from copista import Space
from copista_plugins.cli.shell import main

TABLE = "größe,job,opened,label\n1.5,cook,2024-01-31,yes\n2.5,clerk,2024-02-29,no\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_text(TABLE, encoding="utf-8")
    return lambda *arguments: CliRunner().invoke(main, ["space", *arguments])


def test_the_toml_and_the_json_are_the_same_space(run, tmp_path):
    (tmp_path / "space.toml").write_bytes(run("table.csv", "--drop", "label").stdout_bytes)
    space = Space.read(tmp_path / "space.toml")
    assert space.names == ["größe", "job", "opened"]
    assert Space.from_dict(json.loads(run("table.csv", "--drop", "label", "--json").stdout)) == space


@pytest.mark.filterwarnings("always")
def test_notes_stay_out_of_the_toml(run, tmp_path):
    (tmp_path / "people.csv").write_text("who,age\n" + "".join(f"person {at},{at % 7}\n" for at in range(30)))
    result = run("people.csv")
    assert "--drop" in result.stderr
    assert list(tomllib.loads(result.stdout)["columns"]) == ["who", "age"]
    assert "person" not in result.output
    assert not run("people.csv", "--drop", "who").stderr


def test_the_template_reads_back_as_a_dictionary(run, tmp_path):
    (tmp_path / "dictionary.csv").write_text(run("--template").stdout)
    columns = tomllib.loads(run("--dictionary", "dictionary.csv", "--drop", "income").stdout)["columns"]
    assert next(iter(columns.items())) == ("age", {"type": "integer", "min": 18, "max": 90})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Give one of"),
        (["table.csv", "--template"], "Give one of"),
        (["--template", "--json"], "no other option"),
        (["absent.csv"], "does not exist"),
        (["table.csv", "--drop", "lable"], 'Did you mean "label"'),
        (["--dictionary", "table.csv"], 'no "name" heading'),
    ],
)
def test_a_mistake_gets_its_cause_and_no_output(run, arguments, cause):
    result = run(*arguments)
    assert result.exit_code != 0
    assert cause in result.stderr
    assert not result.stdout
