"""`copista.report`."""

import importlib.util
import warnings
from collections.abc import Iterator, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import copista
from copista_plugins.report.auditing import audited
from copista_plugins.report.figures import figures_of
from copista_plugins.report.original import BudgetedOriginal
from copista_plugins.report.page import page
from copista_plugins.report.real_rows import real_rows
from copista_plugins.report.record import FinishedRun

_LEAST_BUDGET = 500


def report(
    folder: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    columns: Sequence[str] | None = None,
    rows: Any = None,
    answers: Any = None,
    outcomes: Any = None,
    labels: Any = None,
    protected: Sequence[str] = (),
    positive: Any = None,
    original: Any = None,
    budget: int | None = None,
    batch_size: int | None = None,
) -> dict[str, Any]:
    """Write a run's report as one HTML file that needs no network, and return its figures as plain values.

    Args:
        folder: The folder of a finished run. The report is made from its answers, with no new query.
        out: The file to write. The default is report.html in the folder.
        columns: The two columns of the slice. The default is the two with the most influence.
        rows: Real rows, as a frame or a file, for the validator's tables and for the audit. The default for the
            tables is the log of the last shadow round, or else the real rows that judged the copy.
        answers: The original's decisions or scores for `rows`, or the name of the column that holds them.
        outcomes: For each of `rows`, 1 or True if it turned out bad, 0 or False if good, and missing if that is not
            known; or the name of the column that holds these. They give bad rates, Gini and KS.
        labels: For the audit, as in `copista.audit`. So are `protected` and `positive`.
        original: If given, it is asked to confirm each column's influence and direction, and to draw its slice.
        budget: The most rows to send to `original`.
        batch_size: The most rows in one call to it.

    Raises:
        InputError: Before any query.
        OracleError: If the original fails, or does not give one label for each row.
    """
    if not importlib.util.find_spec("matplotlib"):
        raise copista.InputError('a report needs an extra. Install it with: pip install "copista[report]"')
    run, path = FinishedRun.read(Path(folder)), Path(folder, "report.html") if out is None else Path(out)
    if faults := list(_faults(run.space, path, columns, original, budget, batch_size)):
        raise copista.InputError.of(faults)

    real = real_rows(run, rows, answers, outcomes)
    asked = BudgetedOriginal(run, original, budget, batch_size) if budget else None
    # The audit comes first, as it checks its arguments before any query.
    audit = audited(run, asked, rows=rows, answers=answers, labels=labels, protected=protected, positive=positive)
    figures = {**figures_of(run, real, columns, asked), "audit": audit}
    if figures["original_changed"]:
        message = f"the original no longer gives the answers that {folder} holds. The report says so."
        warnings.warn(message, copista.CopistaWarning, stacklevel=2)
    try:
        path.write_text(page(figures), encoding="utf-8")
    except OSError as error:
        raise copista.InputError(f"cannot write {path}: {error.strerror}") from error
    return figures


def _faults(
    space: copista.Space, path: Path, columns: Any, original: Any, budget: Any, batch_size: Any
) -> Iterator[str]:
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        yield f"out: must be the name of an .html file; got {path}"
    elif not path.parent.is_dir():
        yield f"out: there is no folder {path.parent}"
    varying = [column.name for column in space.columns if column.type != "constant"]
    if columns is not None and (isinstance(columns, str) or len(columns) != 2 or len({*columns} & {*varying}) != 2):
        yield f"columns: must be two different names among {varying!r:.300}; got {columns!r}"
    if original is None and budget is not None:
        yield "original: is required to spend a budget"
    elif original is not None and not (isinstance(budget, int) and budget >= _LEAST_BUDGET):
        yield f"budget: must be a whole number of at least {_LEAST_BUDGET} to ask the original; got {budget!r}"
    if batch_size is not None and not (isinstance(batch_size, Integral) and int(batch_size) >= 1):
        yield f"batch_size: must be a whole number of at least 1; got {batch_size!r}"
