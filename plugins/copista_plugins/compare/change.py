"""Tell whether an original has changed since it was copied."""

import math

import numpy as np

from copista import Fidelity, ScoreFidelity
from copista.features import percent
from copista_plugins.compare.answers import PairedAnswers
from copista_plugins.compare.sides import CopySide, FolderSide, OriginalSide
from copista_plugins.compare.words import amount

_SIGNIFICANCE = 0.01 / 3  # shared by three tests: one of the labels, and two of the scores
# From a 95% bound to one at that significance, for a count of rare misses, whose tail is the longest: ln 300 / ln 20.
_WIDER = 1.9


def change_since_copied(answers: PairedAnswers) -> tuple[bool | None, str]:
    """The answer, or None where these sides cannot tell, and its grounds in words."""
    if any(isinstance(side, OriginalSide) for side in answers.sides):
        for side in answers.sides:
            if isinstance(side, FolderSide):
                return _against_folder(answers, side)
            if isinstance(side, CopySide):
                return _against_copy(answers, side)
    return None, ""


def _has_risen(then: tuple[int, int], now: tuple[int, int]) -> bool:
    """Whether a share has risen by more than chance explains. Each is given as a count and a number of rows."""
    from scipy.stats import fisher_exact  # it is slow to load, and most comparisons do not need it

    counts = [[count, rows - count] for count, rows in (now, then)]
    return bool(fisher_exact(np.array(counts), alternative="greater").pvalue < _SIGNIFICANCE)


def _disagreements(fidelity: Fidelity) -> tuple[int, int]:
    """The number of rows on which the labels differ, and the number of all rows."""
    return round(fidelity.error * fidelity.size), fidelity.size


def differs_beyond_noise(answers: PairedAnswers, rechecks: tuple[int, int]) -> bool:
    """Whether an original's answers differ from those of a log, whose scores may have been rounded."""
    first, second, differ = answers.first, answers.second, answers.differ()
    if first.labels is None and first.scores is not None and second.scores is not None:
        decimals = next(
            (places for places in range(10) if np.allclose(first.scores.round(places), first.scores, 0, 1e-12)), 10
        )
        differ &= (np.abs(first.scores - second.scores) > 10.0**-decimals).any(axis=1)
    # Even a perfect log has the odd row that was overridden, or recorded wrongly.
    return bool(differ.sum() > 1) and (not rechecks[0] or _has_risen(rechecks, (int(differ.sum()), len(differ))))


def _against_folder(answers: PairedAnswers, folder: FolderSide) -> tuple[bool, str]:
    differ = answers.differ()
    if not differ.any():
        return False, "No change shown. The original gives the recorded answer for each of these rows."
    if folder.rechecks[0] and not _has_risen(folder.rechecks, (int(differ.sum()), len(differ))):
        return False, "No change shown. Some answers differ, but no more than they did when the run repeated a row."
    return True, "Changed. The original no longer gives the answers that the run recorded."


def _against_copy(answers: PairedAnswers, copy: CopySide) -> tuple[bool | None, str]:
    labels_then, scores_then = copy.model.fidelity, copy.model.score_fidelity
    labels_now, scores_now = answers.fidelity(), answers.score_fidelity()
    errors, risen = [], []
    if labels_then and labels_then.size and labels_now.size:
        errors.append(f"on {percent(labels_then.error)} of the rows")
        risen.append(label_error_has_risen(labels_then, labels_now))
    if scores_then and scores_now:
        errors.append(f"by {amount(scores_then.error)} in its scores")
        risen.append(score_error_has_risen(scores_then, answers))
    if not errors or not labels_then:
        return None, ""
    before = f"When it was made, the copy differed from its original {' and '.join(errors)}."
    if labels_then.measured_on != labels_now.measured_on:
        return None, f"{before} Those were other rows ({labels_then.measured_on}), so this does not show a change."
    if any(risen):
        return True, f"Changed. {before} The rise is more than chance explains."
    is_perfect = labels_now.exact and not answers.differ().any()
    caution = "" if is_perfect else " A change smaller than the copy's own error can hide in it."
    return False, f"No change shown. {before}{caution}"


def label_error_has_risen(then: Fidelity, now: Fidelity) -> bool:
    """Whether the labels differ more often than they did, by more than chance explains."""
    return now.error > then.error if now.exact else _has_risen(_disagreements(then), _disagreements(now))


def score_error_has_risen(then: ScoreFidelity, answers: PairedAnswers) -> bool:
    """The same for scores: whether their mean error has risen, or more rows exceed what 99% of them stayed within."""
    now, scores = answers.score_fidelity(), (answers.first.scores, answers.second.scores)
    if now is None or scores[0] is None or scores[1] is None:
        return False
    if now.exact:
        return now.error > then.error and not np.isclose(now.error, then.error)
    # The bound in an older file does not allow for the misses that its sample lacked: up to 3 in its number of rows.
    margin_then = max(then.upper - then.error, 3 * (now.worst or 0) / then.size)
    if now.error - then.error > _WIDER * math.hypot(margin_then, now.error - now.lower):
        return True
    is_beyond = (np.abs(scores[0] - scores[1]).mean(axis=1) > then.percentile_99 * 1.0001) & answers.scores_differ()
    return _has_risen(((then.size - 1) // 100, then.size), (int(is_beyond.sum()), now.size))
