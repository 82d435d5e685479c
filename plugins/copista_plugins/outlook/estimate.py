"""Turn the errors on simulated populations into a range for the error on real traffic."""

import attrs
import numpy as np

from copista.features import percent
from copista.plugin import Array, Evaluation, Extension, Feedback, Outcome
from copista_plugins.outlook.simulation import simulated_errors
from copista_plugins.references.guesses import is_bare

ALLOWANCES = {"described": (0.054, 0.036), "bare": (0.086, 0.117)}
"""How far the range reaches past its first ends, below and above, in square roots of an error.

Real traffic is unlike every simulated population. These are set so that the real error was below the range in 5% of
calibration runs, and above it in 5%. They are wider for columns that have only a range or a list of levels.
tests/benchmarks/fit_outlook.py repeats that.
"""
_QUANTILES = (0.1, 0.9)  # of the populations


@attrs.frozen(kw_only=True)
class Outlook:
    """The range in which the error on real traffic is expected to lie. It is an estimate, and not a bound."""

    lower: float
    upper: float
    """The real error is meant to be above it in about one run of twenty."""

    def __str__(self) -> str:
        if self.upper == 1:
            return "Outlook: nothing can be said of the error on real traffic."
        return (
            f"Outlook: on real traffic, expect an error of {percent(self.lower)} to {percent(self.upper)}. That is an "
            "estimate and not a bound: about one run in twenty is worse, and more if the space has a wrong range or "
            "unit. To measure it, give some real rows."
        )


@attrs.frozen
class WithOutlook(Extension):
    has_real_rows: bool

    def findings(self, outcome: Outcome) -> dict[str, Outlook | None]:
        if self.has_real_rows or not outcome.model.labels or not len(outcome.evaluation.synthetic.points):
            return {"outlook": None}
        return {"outlook": outlook(outcome.evaluation, outcome.feedback)}


def outlook(evaluation: Evaluation, feedback: Feedback) -> Outlook:
    """It makes no query."""
    judged = evaluation.synthetic
    if judged.exact and np.array_equal(judged.original, judged.copy):
        return Outlook(lower=0.0, upper=0.0)
    if len(np.unique(judged.original)) < 2:  # the points have missed the boundary, wherever real rows are
        return Outlook(lower=0.0, upper=1.0)
    bare = np.mean([is_bare(column) for column in evaluation.space.columns])
    below, above = np.average([ALLOWANCES["described"], ALLOWANCES["bare"]], axis=0, weights=[1 - bare, bare])
    roots = first_ends(simulated_errors(evaluation, feedback), len(judged.points)) + np.array([-below, above])
    lower, upper = 1000 * np.clip(roots, 0, 1) ** 2
    return Outlook(lower=float(np.floor(lower)) / 1000, upper=float(np.ceil(upper)) / 1000)


def first_ends(errors: Array, judged: int) -> Array:
    """The square roots of a low and a high error among the populations, moved apart by one standard error each.

    The square root of a share has the same standard error whatever the share is: that of `judged` points is used.
    """
    return np.asarray(np.sqrt(np.quantile(errors, _QUANTILES)) + np.array([-0.5, 0.5]) / np.sqrt(judged))
