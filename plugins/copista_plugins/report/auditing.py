"""The report's audit: on the rows that it is given, or on the real ones that judged the copy."""

import importlib.util
import warnings
from collections.abc import Sequence
from typing import Any

import copista
from copista_plugins.report.record import Record
from copista_plugins.report.witness import Witness


def audited(
    record: Record, witness: Witness | None, rows: Any, labels: Any, protected: Sequence[str], positive: Any
) -> dict[str, Any] | None:
    settings: dict[str, Any] = {"protected": protected, "positive": positive, "seed": record.result["settings"]["seed"]}
    if rows is not None:
        if witness:
            settings |= {"budget": witness.remaining // 2, "batch_size": witness.batch_size}
        audit = copista.audit(witness and witness.original, record.folder, rows=rows, labels=labels, **settings)
        if witness:
            witness.spent += audit.queries
        return audit.to_dict()

    judged = record.judging_rows
    if labels is not None or ((protected or positive is not None) and judged is None):
        raise copista.InputError("rows: are required for this audit, since synthetic points cannot show a proxy")
    if judged is None:
        return None
    if not protected and positive is None:  # an audit that nobody asked for must not stop the report
        if not record.result["settings"]["exclude"] or len(record.model.labels) != 2:
            return None
        if not importlib.util.find_spec("fairlearn"):
            message = 'the report has no audit, which needs an extra. Install it with: pip install "copista[audit]"'
            warnings.warn(message, copista.CopistaWarning, stacklevel=3)
            return None
    return copista.audit(record.answers.label[judged], record.folder, rows=record.rows[judged], **settings).to_dict()
