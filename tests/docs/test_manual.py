"""The manual builds, and its code is true of today's copista."""

import ast
import inspect
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
import tomllib
from pathlib import Path

import click
import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.formula.translate import Translator

import copista
from copista._registry.plugins import registry
from copista.plugin import resolve
from copista_plugins.cli.shell import main

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page.read_text() for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
BLOCK = re.compile(r'^( *)```(\w+)(?: title="(.+?)")?\n(.*?)^\1```', re.MULTILINE | re.DOTALL)
# On other pages, commands name the reader's own files. Those of plugins.md install a package: see .ci/wheel.
WITH_COMMANDS = ("first-copy.md", "bench.md")
WHOLE = [
    name
    for name, text in PAGES.items()
    if name in WITH_COMMANDS or re.search(r"^(import|from) copista\b", text, re.MULTILINE)
]


def blocks(page):
    return [(language, title, textwrap.dedent(code)) for _, language, title, code in BLOCK.findall(PAGES[page])]


@pytest.mark.parametrize("page", WHOLE)
def test_a_page_that_imports_copista_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for language, title, code in blocks(page):
        if title:
            Path(title).parent.mkdir(exist_ok=True)
            Path(title).write_text(code)
        elif language == "python":
            exec(compile(code, page, "exec"), names)
        elif language == "sh" and page in WITH_COMMANDS:
            subprocess.run(["bash", "-euc", code], check=True)


def test_the_readme_shows_what_its_example_prints(capsys):
    (_, _, code), (_, _, shown), *_ = blocks("README.md")
    exec(code, {})
    assert shown.partition("\nCopy:")[0] in capsys.readouterr().out


@pytest.mark.skipif(not shutil.which("soffice"), reason="no LibreOffice: source .ci/spreadsheet")
def test_the_workbook_tutorial_gives_the_originals_premium_to_the_cent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    shutil.copy(ROOT / "docs/examples/rater.xlsx", tmp_path)
    for language, _, code in blocks("formulas.md"):
        if language == "sh":
            subprocess.run(["bash", "-euc", code], check=True)
        else:
            assert code.strip() in copista.load("runs/rater").describe()

    model = copista.load("runs/rater")
    rows, book = (
        model.space.decode(model.space.draw(500, np.random.default_rng(9))),
        openpyxl.load_workbook("copy.xlsx"),
    )
    formulas = [Translator(cell.value, cell.coordinate) for cell in book["Rows"][2][len(rows.columns) :]]
    book["Rows"].delete_rows(2, 100)
    for row in rows.astype(object).to_numpy().tolist():
        book["Rows"].append([*row, *(one.translate_formula(row_delta=book["Rows"].max_row - 1) for one in formulas)])
    book.save("filled.xlsx")
    profile = f"-env:UserInstallation={tmp_path.as_uri()}/user"
    subprocess.run(["soffice", profile, "--convert-to", "csv", "filled.xlsx"], check=True)
    premiums = resolve("oracle", {"name": "excel", "path": "rater.xlsx", "output": "premium"}).predict(rows)
    assert pd.read_csv("filled.csv").prediction.tolist() == premiums


@pytest.mark.parametrize("page", PAGES)
def test_fragments_use_names_arguments_and_flags_that_exist(page):
    for language, _, code in blocks(page):
        if language == "toml":
            tomllib.loads(code)
        elif language == "python":
            for call in (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call)):
                if named := re.fullmatch(r"copista\.(\w+)", ast.unparse(call.func)):
                    given = {keyword.arg: None for keyword in call.keywords if keyword.arg}
                    inspect.signature(getattr(copista, named[1])).bind_partial(*call.args, **given)
        elif language == "sh":
            for line in re.findall(r"^copista \w.*", code.replace("\\\n", " "), re.MULTILINE):
                _, name, *words = shlex.split(line, comments=True)
                if name == "shares":  # the tutorial's own command, which .ci/wheel installs and runs
                    continue
                command = main.get_command(context := click.Context(main), name)
                flags = {flag for one in command.get_params(context) for flag in (*one.opts, *one.secondary_opts)}
                assert {word.partition("=")[0] for word in words if word.startswith("--")} <= flags, line


def test_the_tutorial_builds_the_example_package():
    package = ROOT / "docs/examples/plugin"
    files = {
        file.relative_to(package).as_posix(): file for file in package.rglob("*") if file.suffix in (".py", ".toml")
    }
    shown = {title: code for _, title, code in blocks("plugins.md") if title}
    assert shown == {name: file.read_text() for name, file in files.items()}
    assert len(shown["copista_example/gaps.py"].splitlines()) < 40


def test_it_builds_strictly_with_its_references(tmp_path):
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--strict", "-d", tmp_path], cwd=ROOT, check=True)
    built = {page.stem: page.read_text() for page in (tmp_path / "reference").glob("*.html")}
    for record, package in registry().records:
        assert package != "copista" or f'id="{record.kind}-{record.name}"' in built["components"]
    assert [name for name in copista.__all__ if f'id="copista.{name}"' not in built["api"]] == []
    assert 'id="copista.plugin.Round.query"' in built["plugin"]
    assert "Usage: copista bench" in built["commands"]
    assert "special_shares" in built["config"]
