"""What twice the budget would give, from the curve of a run's validation errors.

The curve is too noisy to extend, but it does tell runs that still gain from those that gain little.
tests/benchmarks/check_forecast.py checks both forecasts against runs of twice the budget.
"""

from typing import Literal

import numpy as np

from copista import Result
from copista.features import percent

Trend = Literal["falling", "flat"]

SHARES: dict[Trend, tuple[float, float]] = {"falling": (0.6, 0.9), "flat": (0.8, 1.0)}
"""The range of the error at twice the budget, as a share of this run's error."""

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
    least, most = (percent(share * result.fidelity.error) for share in SHARES[found])
    expected = f"Twice the budget should bring the error on synthetic points to between {least} and {most}."
    if found == "falling":
        return f"More queries: the error was still falling when the budget ended. {expected}"
    remedies = "The original's scores, if it has any," if result.rows else "Real rows, even unlabelled ones, or scores"
    return f"More queries: the error had almost stopped falling. {expected} {remedies} would help more."
