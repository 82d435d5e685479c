import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from click.testing import CliRunner

from copista_plugins.cli.shell import main


@pytest.fixture
def bench(tmp_path, monkeypatch):
    """Run `copista bench` on a spec's text, in this process unless told otherwise. Local files are imported afresh."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for file in tmp_path.glob("*.py"):
            sys.modules.pop(file.stem, None)

    def run(spec, *flags, out="out"):
        forget()
        Path("spec.toml").write_text(spec)
        where = () if {"--workers", "--executor"} & set(flags) else ("--workers", "1")
        done = CliRunner().invoke(main, ["bench", "spec.toml", "--out", out, *where, *flags], catch_exceptions=False)
        found = {file.stem: pd.read_csv(file) for file in Path(out).glob("*.csv")}
        return SimpleNamespace(status=done.exit_code, said=done.output, **found)

    yield run
    forget()
