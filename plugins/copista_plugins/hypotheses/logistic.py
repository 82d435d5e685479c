import warnings
from collections.abc import Collection, Sequence

import attrs
import numpy as np

from copista.forms import Encoder, Fitted, Linear
from copista.plugin import CopyHypothesis, Task, setting


@attrs.frozen
class Logistic(CopyHypothesis):
    """Its capacity is `c`."""

    c: float = setting(1e4, help="the inverse of the penalty on the weights", above=0)

    @property
    def forms(self) -> Collection[str]:
        return ("linear",)

    def capacities(self, task: Task) -> Sequence[float]:
        return [10.0**power for power in range(-4, 12) if 10.0**power < self.c]

    def fit(self, task: Task) -> Fitted:
        from sklearn.linear_model import LogisticRegression

        data, encoder = task.data, Encoder.standardised(task.space, task.data)
        with warnings.catch_warnings(action="ignore"):
            model = LogisticRegression(C=task.capacity or self.c, max_iter=300, tol=1e-7)
            model.fit(encoder.encode(data.points), data.labels, data.weights)
        weights, bias = model.coef_.T, model.intercept_
        if task.classes == 2:
            weights, bias = np.column_stack([0 * weights, weights]), np.append(0, bias)
        return Fitted(encoder, Linear(weights, bias))
