"""The core works alone, and a plugin needs only those plugins that it says it needs."""

import ast
import importlib.metadata
import re
import subprocess
import sys
from pathlib import Path

import pytest

import copista
import copista_plugins
from copista._registry import plugins
from copista._registry.plugins import registry

CORE, PLUGINS = Path(copista.__file__).parent, Path(copista_plugins.__file__).parent
BUILT_IN = {plugin.name: plugin for plugin in registry().plugins if plugin.package == "copista"}
SHARED = {"probing", "tabulating", "training"}  # libraries of the plugins, with no entry point

STRANGER = """
import sys
import click, numpy as np
sys.modules["copista_plugins"] = None
import copista
from copista.forms import Encoder, Fitted, Linear
from copista.plugin import *

class Line(Oracle):
    def predict(self, frame): return np.where(frame.x > frame.y, "above", "below")
class Draws(Sampler):
    def sample(self, round): return round.reference.draw(round.remaining, round.rng)
class Fit(CopyHypothesis):
    forms = ("linear",)
    def fit(self, task):
        encoder = Encoder.standardised(task.space, task.data)
        weights = np.linalg.lstsq(encoder.encode(task.data.points), np.eye(2)[task.data.labels] - 0.5)[0]
        return Fitted(encoder, Linear(weights, np.zeros(2)))
class Largest(CapacityController):
    def select(self, search): return search.fit()
class Agreement(Metric):
    def score(self, evaluation): return evaluation.synthetic.fidelity()
class Once(Loop):
    def step(self, run):
        run.sample(run.remaining)
        run.stop("budget")
        return run.fit()

hello = click.command()(lambda: click.echo("hello from a stranger"))
def copista_components():
    classes = dict(oracle=Line, sampler=Draws, hypothesis=Fit, capacity=Largest, metric=Agreement, loop=Once)
    for kind, cls in classes.items():
        yield Component(kind, "mine", "", f"__main__:{cls.__name__}", default=lambda settings: 1)
def copista_commands(): yield Command("hello", "Greets.", "__main__:hello")
def copista_features():
    yield Feature("greeting", "__main__:GREETING")
    yield Feature("cost", "__main__:cost", on="Result")
def cost(result, price): return result.queries * price
class Doubling(Extension):
    def __init__(self, number): self.number = number
    settings = property(lambda self: {"lucky_number": self.number})
    def findings(self, outcome): return {"doubled": 2 * self.number}
def copista_settings(): yield RunSetting("lucky_number", "Is doubled.", type=int, default=1)
def copista_extension(settings): return Doubling(settings.lucky_number)
GREETING = "good day"

import importlib.metadata as metadata
metadata.entry_points = lambda group: [metadata.EntryPoint("mine", "__main__", group)]
space = {name: {"type": "real", "min": -1, "max": 1} for name in "xy"}
result = copista.copy("mine", space, budget=500, seed=0, metrics=["mine"], folder=sys.argv[1])
assert result.scores["mine"].value < 0.05 and "Fidelity(value=" in str(result)
assert copista.load(sys.argv[1]).predict({"x": 0.9, "y": 0}) == ["above"]
assert copista.greeting == GREETING and not hasattr(copista, "compare")
assert result.cost(2) == 2 * result.queries and result.doubled == result.to_dict()["doubled"] == 2
lucky = copista.copy("mine", space, budget=100, lucky_number=3)
assert lucky.model.provenance["settings"]["lucky_number"] == 3
print("doubled:", lucky.doubled)
try:
    copista.copy("mine", space, budget=500, exclude=["y"])
except copista.InputError as error:
    print(error)

del sys.modules["copista_plugins"]  # the command line is a plugin
from copista_plugins.cli.run import run
from copista_plugins.cli.shell import main
assert main.list_commands(None) == ["hello"] and "--lucky-number" in run.get_help(click.Context(main))
main(["hello"], standalone_mode=False)
"""


def test_the_core_runs_with_a_strangers_components_alone(tmp_path):
    done = subprocess.run([sys.executable, "-c", STRANGER, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == [
        "doubled: 6",
        "exclude: no such setting, in copista or in an installed plugin.",
        "hello from a stranger",
    ]


def test_the_core_holds_no_name_of_a_component_in_a_string():
    kinds = ("oracle", "sampler", "hypothesis", "loop", "reference", "exporter")
    names = {record.name for record, _ in registry().records if record.kind in kinds}
    # These are also words of the core's own: a kind, an objective, a column's shape, a form, or a key of a stored file.
    names -= {"reference", "balanced", "uniform", "normal", "logistic", "rules", "python", "copy", "command"}
    names -= {"outputs"}  # a setting of a run
    for path in CORE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                assert not names & {node.value, *re.findall(r'"([\w-]+)"', node.value)}, path
                assert "copista_plugins" not in node.value, path


def needed_by(name):
    return {name}.union(*map(needed_by, BUILT_IN[name].needs))


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_plugin_imports_only_what_it_says_it_needs(name):
    sources = "".join(path.read_text() for path in (PLUGINS / name).rglob("*.py"))
    assert set(re.findall(r"copista_plugins\.(\w+)", sources)) <= needed_by(name) | SHARED


@pytest.mark.parametrize("removed", BUILT_IN)
def test_removing_a_plugin_takes_only_those_that_need_it(removed, monkeypatch, recwarn):
    entries = [entry for entry in importlib.metadata.entry_points(group="copista") if entry.name != removed]
    monkeypatch.setattr(importlib.metadata, "entry_points", lambda group: entries)
    lost = set(BUILT_IN) - {plugin.name for plugin in plugins.registry.__wrapped__().plugins}
    assert lost == {name for name in BUILT_IN if removed in needed_by(name)}
    assert len(recwarn) == len(lost) - 1
