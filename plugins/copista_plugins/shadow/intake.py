"""Read a new log beside the copy, and refuse one that cannot be the original's."""

from typing import Any

import attrs
import numpy as np
import pandas as pd

from copista import InputError, Model, Space
from copista.features import Faults, RunFolder, sendable_rows
from copista.plugin import Array
from copista_plugins.compare.answers import PairedAnswers
from copista_plugins.compare.logs import read_log
from copista_plugins.compare.outputs import as_text
from copista_plugins.compare.rows import ComparedRows
from copista_plugins.compare.sides import CopySide
from copista_plugins.compare.table import Table
from copista_plugins.compare.words import amount, listed
from copista_plugins.shadow.log import Log

_CHECK_THE_COLUMN = "Check that this column holds the original's own answers."


def read_beside(model: Model, space: Space, rows: Any, answers: Any) -> tuple[Log, PairedAnswers]:
    """The log, and its answers paired with the copy's. `space` is the original's."""
    faults, copy = Faults(), CopySide("the copy", model)
    with faults.under("rows"):
        table = Table.of(rows, space)
        space.encode(table.frame)
    faults.raise_any()
    with faults.under("answers"):
        logged = attrs.evolve(read_log(answers, table, copy), name="the log")
        if inputs := [name for name in logged.columns if name in space.names]:
            raise InputError(f"{listed(inputs)} is one of the original's inputs, so it cannot hold its answers")
    faults.raise_any()
    chosen = ComparedRows.of_table(table.frame, space, [logged, copy], None, np.random.default_rng(0))
    with faults.under("answers"):
        paired = PairedAnswers.collect([logged, copy], attrs.evolve(chosen, measured_on="rows of the log"))
        if not model.outputs and not paired.undecided.all():
            _check_labels(paired.only(~paired.undecided, "rows of the log"), model)
            _check_scores(paired, model)
    usable = np.zeros(len(chosen), dtype=bool)
    with faults.under("rows"):
        usable[sendable_rows(space, chosen.table, chosen.points)] = True
    faults.raise_any()
    scores = _in_copys_shape(paired.first.scores, model, chosen.table)
    labels = paired.first.labels if paired.first.fields is None else as_text(paired.first.fields)
    return Log(points=chosen.points, labels=labels, scores=scores, usable=usable), paired


def log_of_run(run: RunFolder, model: Model) -> Log | None:
    """The rows that were given to the run itself with their answers, and that its copy learned from."""
    if not (kept := run.log()):
        return None
    labels = as_text(kept.labels) if model.outputs else kept.labels if kept.scores is None else None
    scores = _in_copys_shape(kept.scores, model, run.space.decode(kept.points[:0]))
    return Log(points=kept.points, labels=labels, scores=scores, usable=np.ones(len(kept.points), dtype=bool))


def _check_labels(paired: PairedAnswers, model: Model) -> None:
    if paired.first.labels is None:
        return
    if unknown := sorted(set(paired.first.labels) - set(model.labels), key=str):
        raise InputError(
            f"the log has {listed(unknown[:5])}, and the copy's labels are {listed(model.classes_.tolist()[:20])}. "
            "Spell them alike. If the original has a class that the copy never met, give this log to copista run."
        )
    fidelity, own = paired.fidelity(), model.fidelity.error if model.fidelity else 0.0
    if fidelity.lower > max(0.5, fidelity.constant_error, 2 * own):
        raise InputError(
            f"the log differs from the copy on {fidelity.error:.0%} of its rows, as if its labels were swapped. "
            + _CHECK_THE_COLUMN
        )


def _check_scores(paired: PairedAnswers, model: Model) -> None:
    found, own = paired.score_fidelity(), model.score_fidelity
    if found and own and found.lower > max(own.constant_error, 2 * own.error):
        raise InputError(
            f"the log's scores differ from the copy's by {amount(found.error)} on average, which is more than they "
            f"vary, as if they were on another scale. {_CHECK_THE_COLUMN}"
        )


def _in_copys_shape(scores: Array | None, model: Model, table: pd.DataFrame) -> Array | None:
    """A log may hold one score of two, and another month's may hold both."""
    if scores is None or scores.shape[1] > 1 or model.predict_scores(table.iloc[:0]).ndim == 1:
        return scores
    return np.hstack([1 - scores if model.provenance.get("probabilities") else -scores, scores])
