"""Boost regression trees on the original's scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from copista.forms import Encoder
from copista.plugin import Array
from copista_plugins.hypotheses.booster import RegressionBooster
from copista_plugins.hypotheses.regression import Regression
from copista_plugins.training.boosting import paced_rounds

_USUAL = {"lambda": 2, "min_child_weight": 0.1}
_EXACT = 2e-5  # of the targets' spread: no tree is added once every residual is smaller


def boost(regression: Regression, encoder: Encoder, stages: Sequence[tuple[int, dict[str, Any]]]) -> RegressionBooster:
    """One tree for each output in each round, on a weighted squared error that respects the targets' bounds.

    Each stage is a number of rounds, and the settings of xgboost that change at its start.
    """
    import xgboost

    task, targets, weights = regression.task, regression.targets, regression.weights
    *starts, rounds = np.cumsum([0, *(rounds for rounds, _ in stages)]).tolist()
    changes = dict(zip(starts, (own for _, own in stages), strict=True))
    settings = {**_USUAL, **stages[0][1], "base_score": 0.0}
    features = encoder.encode(task.data.points)
    matrix = xgboost.DMatrix(features, (targets.values - targets.middle) / targets.spread, nthread=task.threads)
    settings |= {"nthread": task.threads, "seed": int(task.rng.integers(2**31))}
    model, curvatures = xgboost.Booster(settings, [matrix]), weights.astype(np.float32)
    for done in paced_rounds(model, rounds, task.threads):
        if done in changes:
            model.set_param(changes[done])
        outputs: Array = model.predict(matrix, output_margin=True, training=True).reshape(weights.shape)
        residuals = targets.standard_residuals(outputs, weights)
        if done and np.abs(residuals).max() < _EXACT:
            break
        model.boost(matrix, done, grad=(residuals * weights).astype(np.float32), hess=curvatures)
    return RegressionBooster(encoder, model, targets.middle, targets.spread, regression.scale.link, task.cutoffs)
