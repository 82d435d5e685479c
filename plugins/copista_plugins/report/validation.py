"""The tables that a model validator asks for: swap sets, agreement by segment, Gini and KS, and stability."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc, ndtr

from copista import ScoreFidelity
from copista.features import for_json
from copista.plugin import Array, Compared, Score
from copista_plugins.compare.answers import PairedAnswers
from copista_plugins.compare.segments import segments_of
from copista_plugins.compare.stability import Shift
from copista_plugins.report.real_rows import RealRows
from copista_plugins.report.record import FinishedRun
from copista_plugins.shadow.baseline import development_baseline

_SEGMENTS = 5
_LEAST_FOR_THE_WORST = 20
_SIGNIFICANCE = 0.01  # over all segments together


def validation(real: RealRows) -> dict[str, Any] | None:
    """The figures on real rows that have both models' answers, or None if there are no such rows."""
    if (answers := real.answers) is None:
        return None
    compared = answers.compared()
    segments = list(_segments(answers, compared))
    figures = {
        "measured_on": answers.rows.measured_on,
        "size": len(answers.rows),
        "left_out": real.left_out,
        "fidelity": answers.fidelity() if compared else None,
        "score_fidelity": answers.score_fidelity(),
        "outputs": answers.output_errors(),
        "undecided": int(answers.undecided.sum()),
        "unread": answers.unread(),
        "swap_sets": list(_swap_sets(compared, real.bad)) if compared else [],
        "segments": segments,
        "worst_segment": _worst(segments),
        "discrimination": None if real.bad is None else _discrimination(answers, real.bad),
    }
    return dict(for_json(figures))


def stability(run: FinishedRun, real: RealRows) -> dict[str, Any] | None:
    """How far the latest rows have moved from those of the run, or None if there are no later rows."""
    if real.traffic is None:
        return None
    baseline = development_baseline(run.folder, run.journal)
    return dict(for_json(Shift.between(baseline, *real.traffic, run.space, run.model)))


def _swap_sets(compared: Compared, bad: Array | None) -> Iterator[dict[str, Any]]:
    """The rows for each pair of labels that occurs, the pairs that differ first."""
    count, where = len(compared.classes), compared.measured_on
    pairs = compared.original * count + compared.copy
    for pair in sorted(np.unique(pairs).tolist(), key=lambda pair: pair // count == pair % count):
        inside = pairs == pair
        known = None if bad is None else bad[inside & ~np.isnan(bad)]
        yield {
            "original": compared.classes[pair // count],
            "copy": compared.classes[pair % count],
            "size": int(inside.sum()),
            "share": float(inside.mean()),
            "bad_rate": None if known is None else Score.share(int(known.sum()), len(known), where),
        }


def _segments(answers: PairedAnswers, compared: Compared | None) -> Iterator[dict[str, Any]]:
    """`error` is the disagreement or, for plain numbers, the mean absolute difference."""
    rows = answers.rows
    for at, column in enumerate(rows.space.columns):
        for condition in segments_of(column, rows.points[:, at], _SEGMENTS):
            inside = condition.holds(rows.points[:, at])
            if 0 < inside.sum() < len(rows):
                error, p_value = _label_error(compared, inside) if compared else _score_error(answers, inside)
                yield {"column": column.name, "segment": condition.words(), "error": error, "p_value": p_value}


def _label_error(compared: Compared, inside: Array) -> tuple[Score, float]:
    """With the chance of so many disagreements, if the segment had the rate of all the rows."""
    differ = compared.original != compared.copy
    hits, size = int(differ[inside].sum()), int(inside.sum())
    return Score.share(hits, size, compared.measured_on), float(bdtrc(hits - 1, size, differ.mean())) if hits else 1.0


def _score_error(answers: PairedAnswers, inside: Array) -> tuple[Score, float]:
    """With the chance of so high a mean, by a normal approximation, if the segment were a random sample."""
    first, second, where = answers.first.scores, answers.second.scores, answers.rows.measured_on
    assert first is not None
    assert second is not None
    found, errors = ScoreFidelity.between(first[inside], second[inside], where), np.abs(first - second).mean(axis=1)
    spread = max(errors.std(), errors[inside].std()) / np.sqrt(found.size)
    p_value = float(ndtr((errors.mean() - found.value) / spread)) if spread else 1.0
    return Score(value=found.value, size=found.size, measured_on=where, lower=found.lower, upper=found.upper), p_value


def _worst(segments: list[dict[str, Any]]) -> dict[str, Any] | None:
    """The segment whose error has the highest lower bound, so that a few unlucky rows do not decide."""
    large = [one for one in segments if one["error"].size >= _LEAST_FOR_THE_WORST and one["error"].value]
    if not large:
        return None
    worst = max(large, key=lambda one: one["error"].lower)
    return {**worst, "stands_out": worst["p_value"] < _SIGNIFICANCE / len(segments)}


def _discrimination(answers: PairedAnswers, bad: Array) -> dict[str, Any] | None:
    """None unless both models give one score, or two classes' scores, and both outcomes occur."""
    first, second, known = answers.first.scores, answers.second.scores, ~np.isnan(bad)
    is_bad = bad[known] == 1
    if first is None or second is None or first.shape[1] > 2 or is_bad.all() or not is_bad.any():
        return None
    theirs, ours = first[known, -1], second[known, -1]
    sign = 1 if _gini(theirs, is_bad) >= 0 else -1  # the original shows which way the scores point
    return {
        "size": len(is_bad),
        "bad": int(is_bad.sum()),
        "higher_is_worse": sign == 1,
        "original": {"gini": sign * _gini(theirs, is_bad), "ks": _ks(theirs, is_bad)},
        "copy": {"gini": sign * _gini(ours, is_bad), "ks": _ks(ours, is_bad)},
    }


def _gini(scores: Array, is_bad: Array) -> float:
    """Twice the area under the ROC curve, less 1. Tied scores share their ranks."""
    ranks = pd.Series(scores).rank().to_numpy()
    return float(2 * (ranks[is_bad].mean() - ranks[~is_bad].mean()) / len(scores))


def _ks(scores: Array, is_bad: Array) -> float:
    """The largest gap between the distribution functions of the bad and the good rows' scores."""
    bad, good = (np.searchsorted(np.sort(scores[part]), scores, "right") / part.sum() for part in (is_bad, ~is_bad))
    return float(np.abs(bad - good).max())
