import json
import os
import subprocess
import sys

import pytest

import copista
from copista.plugin import INTERFACE_VERSION

PLUGIN = """
from copista.plugin import Component, Sampler

class Corner(Sampler):
    def sample(self, round):
        return round.space.quantile(round.rng.random((round.remaining, len(round.space.columns))) ** 2)

def copista_components():
    yield Component("sampler", {name!r}, "Near a corner.", __name__ + ":Corner")
"""
COPY = (
    "import copista; print(copista.copy(lambda rows: rows.x > 0.5, {'x': {'type': 'real', 'min': 0, 'max': 1}},"
    "budget=100, loop='single-pass', hypothesis='logistic', sampler=%r).model.provenance['settings']['sampler'])"
)


@pytest.fixture
def python(tmp_path):
    """Run Python with some packages installed, each a module with an entry point."""

    def run(code, **packages):
        for package, source in packages.items():
            (tmp_path / f"{package}.py").write_text(source)
            (info := tmp_path / f"{package}-1.dist-info").mkdir()
            (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1\n")
            (info / "entry_points.txt").write_text(f"[copista]\nmain = {package}\n")
        path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
        environment = {**os.environ, "PYTHONPATH": path}
        return subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)

    return run


def test_a_broken_plugin_is_named_and_the_others_work(python):
    done = python(COPY % "corner", abroken="import nowhere", good=PLUGIN.format(name="corner"))
    assert done.stdout.strip() == "{'name': 'corner'}"
    assert "of abroken was skipped: ModuleNotFoundError" in done.stderr


def test_a_repeated_name_gives_both_packages(python):
    done = python(COPY % "uniform", rival=PLUGIN.format(name="uniform"))
    assert 'rival ("rival:Corner") and copista (' in done.stderr


def test_a_plugin_for_a_later_interface_is_skipped(python):
    later = PLUGIN.format(name="corner").replace('":Corner")', f'":Corner", interface={INTERFACE_VERSION + 1})')
    done = python(COPY % "uniform", later=later)
    assert done.stdout.strip() == "{'name': 'uniform'}"
    assert 'of later was skipped: ValueError: its sampler "corner" needs a later copista' in done.stderr


def test_a_component_that_fails_to_import_is_named_by_its_package(python):
    lost = PLUGIN.format(name="corner").replace("__name__ +", "'nowhere' +")
    assert 'the sampler "corner" of lost is broken: cannot import' in python(COPY % "corner", lost=lost).stderr


def test_a_class_in_a_local_file_needs_no_package(quick, square, disc, tmp_path, monkeypatch):
    (tmp_path / "my_corner.py").write_text(PLUGIN.format(name="corner"))
    monkeypatch.chdir(tmp_path)
    result = quick(disc, square, sampler="my_corner:Corner")
    assert result.model.provenance["settings"]["sampler"] == {"name": "my_corner:Corner"}
    with pytest.raises(copista.InputError, match=r"not a subclass of copista\.plugin\.Loop"):
        quick(disc, square, loop="my_corner:Corner")


def test_help_and_components_load_no_ml_library(python):
    done = python(
        "import sys; from copista_plugins.cli.shell import main\n"
        "for words in (['--help'], ['components'], ['components', '--json']): main(words, standalone_mode=False)\n"
        "print({'sklearn', 'torch', 'xgboost', 'matplotlib', 'onnx', 'dask'} & set(sys.modules))"
    )
    *_, listed, loaded = done.stdout.splitlines()
    assert loaded == "set()"
    assert not [entry for entry in json.loads(listed) if entry["problem"]]
    assert "max_leaves" in done.stdout


def test_a_file_given_for_a_module_is_spelled_out(quick, square, disc):
    with pytest.raises(copista.InputError, match='not its file: "mine:Mine"'):
        quick(disc, square, sampler="mine.py:Mine")
