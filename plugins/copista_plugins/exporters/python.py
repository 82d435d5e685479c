"""A Python module that needs only the standard library."""

import json
import platform
import sys
from collections.abc import Collection
from typing import Any

import attrs

from copista.plugin import Export, Exporter, Trial, TrialResult
from copista_plugins.exporters.arithmetic import Arithmetic
from copista_plugins.exporters.programs import FORMS, lines, numbers, write_program
from copista_plugins.exporters.runtimes import output_of
from copista_plugins.exporters.scoring import SUPPORTED
from copista_plugins.exporters.values import Input, derived_inputs, inputs

_DRIVER = """
import json, runpy, sys
module, columns = runpy.run_path(sys.argv[1]), json.load(sys.stdin)
rows = [dict(zip(columns, cells)) for cells in zip(*columns.values())]
functions = [module[name] for name in ("predict", "predict_scores") if name in module]
json.dump([list(map(function, rows)) for function in functions], sys.stdout)
"""


@attrs.frozen
class Python(Exporter):
    """Writes a module with `predict(row)` and, for a copy made from scores, `predict_scores(row)`."""

    @property
    def forms(self) -> Collection[str]:
        """Every form but the kernel."""
        return FORMS

    @property
    def supports(self) -> Collection[str]:
        """Scores and derived columns."""
        return SUPPORTED

    def write(self, export: Export) -> None:
        """Write the module."""
        model = export.model
        write_program(
            export,
            "copy.py.jinja",
            repr,
            _array,
            read=_ARITHMETIC.written,
            columns=tuple(model.space.names),
            labels=model.labels,
            has_dates=any(source.kind == "date" for source in inputs(model)),
            has_derived=bool(derived_inputs(model)),
        )

    def run(self, trial: Trial) -> TrialResult:
        """Run the module in a Python that has no installed package."""
        columns = json.dumps(dict(trial.columns), default=lambda moment: moment.isoformat())
        printed = output_of([sys.executable, "-I", "-S", "-c", _DRIVER, trial.path], columns.encode())
        return TrialResult(f"Python {platform.python_version()}", *json.loads(printed))


def _column(source: Input) -> str:
    if source.kind == "number":
        return f"_number(row, {source.name!r})"
    if source.kind != "date":
        return f"row[{source.name!r}]"
    written_as = getattr(source.column, "format", "")
    pattern = written_as if "%" in written_as else ""
    zone = source.zone or ("UTC" if "%z" in pattern else "")
    return f"_seconds(row[{source.name!r}], {pattern!r}, {zone!r})"


def _operation(operator: str, left: str, right: str) -> str:
    return f"_ratio({left}, {right})" if operator == "/" else f"({left} {operator} {right})"


_ARITHMETIC = Arithmetic(column=_column, number=repr, operation=_operation, finite="_finite({})".format)


def _array(given: Any) -> str:
    """As one text, because Python takes gigabytes to compile a list of a few million numbers."""
    array = numbers(given)
    text = "\n".join(lines(array.words, " "))
    return f'_array("{array.type}", """\n{text}\n""")' if "\n" in text else f'_array("{array.type}", "{text}")'
