"""The PMML exporter, and the check of its files in pypmml."""

import json
import os
import shutil
from collections.abc import Sequence
from typing import Any, Literal

import attrs

from copista.plugin import Export, Exporter, NoRuntimeError, Trial, TrialResult, setting
from copista_plugins.exporters.pmml.document import Document
from copista_plugins.exporters.pmml.fields import field_type
from copista_plugins.exporters.results import results_of, trial_result
from copista_plugins.exporters.runtimes import library, reported
from copista_plugins.exporters.values import Input, inputs

_NO_INTEGER = -(2**63)  # what pypmml gives for a label that is an integer, if the row is invalid


@attrs.frozen
class Pmml(Exporter):
    """Writes a PMML 4.4 document with the output field "prediction"."""

    forms = ("linear", "trees", "rules")
    supports = ("programs",)
    reasons_for: Literal["low", "high"] = setting("low", help="which totals a scorecard's reason codes explain")

    def write(self, export: Export) -> None:
        """Write the document."""
        export.path.write_bytes(Document(export, self.reasons_for).text().encode())

    def run(self, trial: Trial) -> TrialResult:
        """Run the document in pypmml, which starts a Java process and keeps it until Python ends."""
        pypmml = library("pypmml", "pmml")
        if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
            raise NoRuntimeError("pypmml needs Java, and there is no program named java on the PATH")

        # pypmml would round the numbers of a frame to ten digits, so the rows go as JSON.
        with reported(Exception, "pypmml"):  # its errors have no class in common
            rows = json.loads(pypmml.Model.fromFile(str(trial.path)).predict(json.dumps(records(trial))))
        names = [result.name for result in results_of(trial.model, trial.model.program)]
        given = [[None if row.get(name) == _NO_INTEGER else row.get(name) for name in names] for row in rows]
        return trial_result(f"pypmml {pypmml.__version__}", trial.model, given)


def records(trial: Trial) -> list[dict[str, Any]]:
    """Each row as a mapping, with its values in the types of their fields. A missing value is left out."""
    rows: list[dict[str, Any]] = [{} for _ in trial.columns[trial.model.space.names[0]]]
    for source in inputs(trial.model):
        cells = trial.columns[source.name]
        for row, cell, value in zip(rows, cells, _typed(source, cells), strict=True):
            if cell is not None:
                row[source.name] = value
    return rows


def _typed(source: Input, cells: Sequence[Any]) -> Sequence[Any]:
    if field_type(source) == "boolean":
        return cells
    return source.texts(cells) if field_type(source) == "string" else source.doubles(cells)
