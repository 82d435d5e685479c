"""The Excel exporter, and the check of its files in formualizer."""

from importlib import metadata
from typing import Any

import attrs
import formualizer

from copista.plugin import Export, Exporter, Trial, TrialResult
from copista_plugins.exporters.excel.columns import Columns
from copista_plugins.exporters.excel.workbook import ROWS_SHEET, cell_values, laid_out
from copista_plugins.exporters.results import results_of, trial_result
from copista_plugins.exporters.runtimes import reported
from copista_plugins.exporters.values import inputs


@attrs.frozen
class Excel(Exporter):
    """Writes a workbook with a sheet of rows, a sheet of tables and a sheet of test cases."""

    forms = ("linear", "trees", "rules")
    supports = ("programs",)

    def write(self, export: Export) -> None:
        """Write the workbook, with the value of each formula, so that a viewer that does not calculate shows it."""
        laid_out(Columns(export)).save(export.path)
        formualizer.recalculate_xlsx_file(str(export.path))

    def run(self, trial: Trial) -> TrialResult:
        """Type each row into the first line of the sheet of rows, and read its results."""
        columns = [cell_values(source, trial.columns[source.name]) for source in inputs(trial.model)]
        with reported(formualizer.ExcelEvaluationError, "formualizer"):
            book = formualizer.Workbook.from_path(str(trial.path))
            last = len(columns)
            while book.get_formula(ROWS_SHEET, 2, last + 1):
                last += 1
            count = len(results_of(trial.model, trial.model.program))
            targets = [(ROWS_SHEET, 2, at + 1) for at in range(last - count, last)]
            rows: list[list[Any]] = []
            for row in zip(*columns, strict=True):
                book.set_values_batch(ROWS_SHEET, 2, 1, [list(row)])
                rows.append([None if isinstance(one, dict) else one for one in book.evaluate_cells(targets)])
        return trial_result(f"formualizer {metadata.version('formualizer')}", trial.model, rows)
