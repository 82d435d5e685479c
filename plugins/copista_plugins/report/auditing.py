"""The report's audit: on the rows that it is given, or else on the real rows that judged the copy."""

import importlib.util
import warnings
from collections.abc import Sequence
from typing import Any

import copista
from copista_plugins.report.original import BudgetedOriginal
from copista_plugins.report.record import FinishedRun


def audited(
    run: FinishedRun,
    original: BudgetedOriginal | None,
    *,
    rows: Any,
    answers: Any,
    labels: Any,
    protected: Sequence[str],
    positive: Any,
) -> dict[str, Any] | None:
    """The audit's figures. None if none was asked for, and the copy excluded no column or cannot be audited."""
    was_asked_for = bool(protected) or positive is not None or labels is not None
    settings: dict[str, Any] = {"protected": protected, "positive": positive, "seed": run.seed}
    if rows is None and (labels is not None or (was_asked_for and not run.real_judging)):
        raise copista.InputError("rows: are required for this audit, since synthetic points cannot show a proxy")
    if not was_asked_for and not _is_audited_by_default(run, has_rows=rows is not None or bool(run.real_judging)):
        return None
    if rows is None:
        assert run.real_judging
        judged = run.space.decode(run.real_judging.points)
        return copista.audit(run.real_judging.labels, run.folder, rows=judged, **settings).to_dict()
    if original is None:
        return copista.audit(answers, run.folder, rows=rows, labels=labels, **settings).to_dict()
    settings |= {"budget": original.remaining // 2, "batch_size": original.batch_size}
    audit = copista.audit(original.original, run.folder, rows=rows, labels=labels, **settings)
    original.spent += audit.queries
    return audit.to_dict()


def _is_audited_by_default(run: FinishedRun, has_rows: bool) -> bool:
    """An audit that nobody asked for must not stop the report."""
    if not has_rows or not run.result["settings"]["exclude"] or len(run.model.labels) != 2:
        return False
    if not importlib.util.find_spec("fairlearn"):
        message = 'the report has no audit, which needs an extra. Install it with: pip install "copista[audit]"'
        warnings.warn(message, copista.CopistaWarning, stacklevel=4)
        return False
    return True
