"""A Python module that needs only the standard library."""

import json
import platform
import sys
from collections.abc import Mapping
from typing import Any, ClassVar

import attrs
import numpy as np

from copista.plugin import Export, Exporter, Trial, TrialResult
from copista.programs import ByBand, ByLevel, Expression, If, In
from copista_plugins.exporters.runtimes import output_of
from copista_plugins.exporters.source import FORMS, Source, lines, numbers
from copista_plugins.exporters.values import Input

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

    forms = FORMS
    supports = ("programs",)

    def write(self, export: Export) -> None:
        """Write the module."""
        _Module(export).write(export, "copy.py.jinja", repr, _array, column=_column)

    def run(self, trial: Trial) -> TrialResult:
        """Run the module in a Python that has no installed package."""
        columns = json.dumps(dict(trial.columns), default=lambda moment: moment.isoformat())
        printed = output_of([sys.executable, "-I", "-S", "-c", _DRIVER, trial.path], columns.encode())
        return TrialResult(f"Python {platform.python_version()}", *json.loads(printed))


class _Module(Source):
    finite = "_finite"
    operators: ClassVar[Mapping[str, str]] = {
        name: name for name in ("+", "-", "*", "<", "<=", ">", ">=", "==", "and", "or")
    }
    functions: ClassVar[Mapping[str, str]] = {
        "/": "_of(operator.truediv, {all})",
        "min": "_of(_least, {all})",
        "max": "_of(_greatest, {all})",
        "power": "_of(math.pow, {all})",
        "floor": "_of(math.floor, {0})",
        "exp": "_of(math.exp, {0})",
        "log": "_of(math.log, {0})",
        "!=": "_differ({all})",
        "missing": "math.isnan({0})",
        "not": "(not ({0}))",
    }

    def written(self, node: Expression) -> str:
        match node:
            case In(key, members):
                return f"({self.written(key)} in {set(members)})"
            case ByLevel(key, levels, values, otherwise):
                pairs = ", ".join(f"{level}: {self.written(one)}" for level, one in zip(levels, values, strict=True))
                return f"{{{pairs}}}.get({self.written(key)}, {self.written(otherwise)})"
            case ByBand(key, cuts, values, missing, closed):
                starts = np.where(closed, np.nextafter(cuts, np.inf), cuts).tolist()
                return f"_band({self.written(key)}, {starts}, [{', '.join(map(self.written, (*values, missing)))}])"
        return super().written(node)

    def number(self, value: float | None) -> str:
        return "math.nan" if value is None else repr(value)

    def choice(self, node: If) -> str:
        pairs = zip(node.conditions, node.values, strict=True)
        branches = "".join(f"\n        {self.written(value)} if {self.written(test)} else" for test, value in pairs)
        return f"({branches.lstrip() if len(node.values) == 1 else branches} {self.written(node.otherwise)})"


def _column(name: str, source: Input) -> str:
    if source.kind == "number":
        return f"_number(row, {source.name!r})"
    if source.kind != "date":
        return f"_code(row[{source.name!r}], _LEVELS_{name})"
    written_as = getattr(source.column, "format", "")
    pattern = written_as if "%" in written_as else ""
    zone = source.zone or ("UTC" if "%z" in pattern else "")
    return f"_seconds(row[{source.name!r}], {pattern!r}, {zone!r})"


def _array(given: Any) -> str:
    """As one text, because Python takes gigabytes to compile a list of a few million numbers."""
    array = numbers(given)
    text = "\n".join(lines(array.words, " "))
    return f'_array("{array.type}", """\n{text}\n""")' if "\n" in text else f'_array("{array.type}", "{text}")'
