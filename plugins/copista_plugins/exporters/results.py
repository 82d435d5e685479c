"""What a file gives for each row, and under which names."""

from collections.abc import Sequence
from typing import Any

import attrs

from copista import InputError, Model
from copista.plugin import TrialResult
from copista.programs import Output, Program
from copista_plugins.exporters.values import Names

SEPARATOR = "; "
"""Between the members of a set, in a format that gives it as text."""


def results_of(model: Model, program: Program) -> list[Output]:
    """One for each of several outputs. Otherwise each score of a copy that also has a label, and then the prediction.

    None has the name of one of the row's own columns.
    """
    names, outputs = Names(model.space.names), program.outputs
    if not model.outputs:
        *scores, prediction = outputs
        if prediction.type == "number" and len(prediction.values) > 1:
            raise InputError("only a finished copy can be exported: one that gives either a label or a single number")
        values = scores[0].values if scores else ()
        suffixes = [""] if len(values) == 1 else [f"_{at}" for at in range(len(values))]
        pairs = zip(suffixes, values, strict=True)
        each = [Output(f"predicted_score{suffix}", "number", [value]) for suffix, value in pairs]
        outputs = (*each, attrs.evolve(prediction, name="prediction"))
    return [attrs.evolve(output, name=names.free(output.name)) for output in outputs]


def trial_result(runtime: str, model: Model, rows: Sequence[Sequence[Any]]) -> TrialResult:
    """From what a file gave for each row, with an entry for each of `results_of`."""
    if model.outputs:
        return TrialResult(runtime, [dict(zip(model.outputs, row, strict=True)) for row in rows])
    scores = [row[:-1] for row in rows]
    return TrialResult(runtime, [row[-1] for row in rows], scores if any(map(len, scores)) else None)
