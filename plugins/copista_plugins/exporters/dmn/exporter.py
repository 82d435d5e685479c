"""The DMN exporter, and the check of its files in dmn-elements, which runs on Node.js."""

import json
import shutil
from importlib import resources
from pathlib import Path

import attrs

from copista.plugin import Export, Exporter, NoRuntimeError, Trial, TrialResult, setting
from copista_plugins.exporters.dmn.document import Document, variable_names
from copista_plugins.exporters.results import trial_result
from copista_plugins.exporters.runtimes import output_of
from copista_plugins.exporters.values import inputs

_PACKAGES = ("dmn-elements", "dmn-moddle", "feelin")


@attrs.frozen
class Dmn(Exporter):
    """Writes a DMN 1.3 document with a decision for each step, and one named "prediction"."""

    forms = ("linear", "trees", "rules")
    supports = ("programs",)
    engine: Path = setting(Path(), help=f"for the check: a folder in which npm has installed {', '.join(_PACKAGES)}")

    def write(self, export: Export) -> None:
        """Write the document."""
        export.path.write_bytes(Document(export).text())

    def run(self, trial: Trial) -> TrialResult:
        """Evaluate the decision of each result, for each row."""
        modules = self.engine / "node_modules"
        if not (node := shutil.which("node")) or not all((modules / name).is_dir() for name in _PACKAGES):
            raise NoRuntimeError(f"its engine needs Node.js. With that, run: npm install {' '.join(_PACKAGES)}")
        _, names, results = variable_names(trial.model)
        columns = {}
        for name, source in zip(names, inputs(trial.model), strict=True):
            cells = trial.columns[source.name]
            typed = (
                source.texts(cells)
                if source.kind == "text"
                else cells
                if source.kind == "boolean"
                else source.doubles(cells)
            )
            columns[name] = [None if cell is None else value for cell, value in zip(cells, typed, strict=True)]
        task = {"path": str(trial.path), "columns": columns, "decisions": [f"id_{name}" for name in results]}
        driver = resources.files(__package__).joinpath("driver.mjs").read_text(encoding="utf-8")
        printed = output_of([node, "--input-type=module", "--eval", driver], json.dumps(task).encode(), self.engine)
        version = json.loads((modules / _PACKAGES[0] / "package.json").read_bytes())["version"]
        return trial_result(f"dmn-elements {version}", trial.model, json.loads(printed))
