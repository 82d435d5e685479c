"""The figures of the report's section on scores: one entry for each set of rows on which they were compared."""

import math
from typing import Any

import numpy as np

from copista.features import for_json
from copista_plugins.compare.answers import PairedAnswers
from copista_plugins.compare.words import band_names
from copista_plugins.report.real_rows import paired_with_copy
from copista_plugins.report.record import FinishedRun

_MOST_PLOTTED = 600


def score_figures(run: FinishedRun, real: PairedAnswers | None) -> list[dict[str, Any]]:
    """The latest real rows first, then the run's own, and then the synthetic points."""
    entries = []
    if real and (fidelity := real.score_fidelity()):
        entries.append(_entry(for_json(fidelity), real))
    for key, recorded in (("real_score_fidelity", run.real_judging), ("score_fidelity", run.synthetic_judging)):
        stored = run.result.get(key)
        if stored and not any(_is_same(stored, entry["fidelity"]) for entry in entries):
            entries.append(_entry(stored, paired_with_copy(run, recorded)))
    return entries


def _is_same(one: dict[str, Any], other: dict[str, Any]) -> bool:
    return bool(one["size"] == other["size"]) and math.isclose(one["value"], other["value"], rel_tol=1e-6)


def _entry(fidelity: dict[str, Any], answers: PairedAnswers | None) -> dict[str, Any]:
    return {"fidelity": fidelity, "bands": band_names(fidelity["bands"]), "pairs": _pairs(answers) if answers else []}


def _pairs(answers: PairedAnswers) -> list[list[float]]:
    """The original's and the copy's score for a random sample of the rows. It is the score that the bands divide."""
    theirs, ours = answers.first.scores, answers.second.scores
    if theirs is None or ours is None:
        return []
    rows = np.random.default_rng(0).permutation(len(theirs))[:_MOST_PLOTTED]
    columns = theirs[rows].argmax(axis=1) if theirs.shape[1] > 2 else -1
    pairs = np.column_stack([theirs[rows, columns], ours[rows, columns]])
    return [[float(f"{score:.6g}") for score in pair] for pair in pairs.tolist()]
