"""A Python module that needs only the standard library."""

import json
import platform
import sys
from collections.abc import Collection
from typing import Any

import attrs

from copista.plugin import Export, Exporter, Trial, TrialResult
from copista_plugins.exporters.programs import FORMS, lines, numbers, write_program
from copista_plugins.exporters.runtimes import output_of

_DRIVER = """
import json, runpy, sys
predict, columns = runpy.run_path(sys.argv[1])["predict"], json.load(sys.stdin)
json.dump([predict(dict(zip(columns, cells))) for cells in zip(*columns.values())], sys.stdout)
"""


@attrs.frozen
class Python(Exporter):
    @property
    def forms(self) -> Collection[str]:
        return FORMS

    def write(self, export: Export) -> None:
        model, filters = export.model, {"literal": repr, "array": _array}
        write_program(export, "copy.py.jinja", filters, columns=tuple(model.space.names), labels=model.labels)

    def run(self, trial: Trial) -> TrialResult:
        columns = json.dumps(dict(trial.columns), default=lambda moment: moment.isoformat())
        # -I and -S leave it no installed package.
        labels = output_of([sys.executable, "-I", "-S", "-c", _DRIVER, trial.path], columns.encode())
        return TrialResult(f"Python {platform.python_version()}", json.loads(labels))


def _array(given: Any) -> str:
    """As one text, because Python takes gigabytes to compile a list of a few million numbers."""
    array = numbers(given)
    text = "\n".join(lines(array.words, " "))
    return f'_array("{array.type}", """\n{text}\n""")' if "\n" in text else f'_array("{array.type}", "{text}")'
