"""What twice the budget would give, from the curve of a run's validation errors.

The curve is too noisy to extend, but it does tell runs that still gain from those that gain little.
tests/benchmarks/check_forecast.py checks both forecasts against runs of twice the budget.
"""

from typing import Literal

import numpy as np

from copista import Result

Trend = Literal["falling", "flat"]

SHARES: dict[Trend, tuple[float, float]] = {"falling": (0.55, 0.9), "flat": (0.75, 1.05)}
"""The range of the error at twice the budget, as a share of this run's error. Chance can take it past 1."""

_FLAT_SLOPE = -0.2  # of the log of the error against the log of the queries
_LEAST_STEPS, _LEAST_MISTAKES = 8, 10


def trend(result: Result) -> Trend | None:
    """None where no forecast holds.

    From scores, a larger budget may recover the original, and the error then drops at once. With few mistakes, the
    curve is mostly noise. A family that the user chose may reach its limit at any moment.
    """
    steps = np.array([(step.queries, step.validation_error) for step in result.history if step.validation_error >= 0])
    is_usual = result.model.provenance["settings"]["hypothesis"]["name"] == "auto" and not result.from_loop
    if not is_usual or result.model.learned_from != "labels" or result.stopped != "budget":
        return None
    if len(steps) < _LEAST_STEPS or round(result.fidelity.error * result.fidelity.size) < _LEAST_MISTAKES:
        return None
    slope = np.polyfit(np.log(steps[:, 0]), np.log(steps[:, 1] + 1 / result.fidelity.size), 1)[0]
    return "flat" if slope > _FLAT_SLOPE else "falling"


def forecast(result: Result) -> str | None:
    """The forecast in words, if there is one."""
    if (found := trend(result)) is None:
        return None
    least, most = SHARES[found]
    if found == "falling":
        return (
            "More queries: the error was still falling when the budget ended. Twice the budget usually removes "
            f"{1 - most:.0%} to {1 - least:.0%} of it."
        )
    remedies = "The original's scores" if result.rows else "Real rows, even unlabelled ones, or the original's scores"
    return (
        "More queries: the error was falling only slowly when the budget ended. Twice the budget seldom removes over "
        f"{1 - least:.0%} of it. {remedies} usually help more."
    )
