"""The check of a metric."""

import math
from numbers import Integral, Real
from typing import Any

from copista.features import for_json
from copista.plugin import Metric, Score
from copista_plugins.checks.cases import PLAIN, Case
from copista_plugins.checks.trial import Script, require, try_cases


def check_metric(metric: Any) -> None:
    """Check that a metric gives a whole `Score`, the same each time, from no more than it says that it needs."""

    def outcome(metric: Metric, case: Case) -> Any:
        rows = case.rows(case.budget // 4)
        given = {"test_rows": rows} if metric.needs else {}
        given |= {"test_labels": case.original(rows)} if "true labels" in metric.needs else {}
        (score,) = case.run(metrics=[metric], loop=Script((1,)), **given)[0].scores.values()
        require(isinstance(score, Score), f"returned {score!r:.40}. Return a copista.plugin.Score.")
        require(
            isinstance(score.value, Real) and isinstance(score.size, Integral),
            f"gave a value of {score.value!r:.40} and a size of {score.size!r:.40}. Each is one number.",
        )
        require(score.measured_on, "does not say what it was measured on. Pass on evaluation.synthetic.measured_on.")
        require(case is not PLAIN or math.isfinite(score.value), f"gave {score.value} where there is much to measure.")
        require(
            not (score.lower is not None and score.lower > score.value)
            and not (score.upper is not None and score.upper < score.value),
            f"gave {score.value:g}, which is outside its own bounds of {score.lower} and {score.upper}.",
        )
        return for_json(score)

    try_cases("metric", metric, outcome, None)
