"""A support vector machine with a Gaussian kernel, fitted by scikit-learn."""

from collections.abc import Sequence

import attrs
import numpy as np

from copista.forms import Encoder, Fitted, Kernel, Linear
from copista.plugin import CopyHypothesis, Labelled, Task, setting


@attrs.frozen
class RbfSvm(CopyHypothesis):
    """One machine for each class against the rest. Its capacity is gamma."""

    forms = ("kernel",)
    gamma: float | None = setting(None, help="the kernel's sharpness; by default, from the columns' number", above=0)
    c: float = setting(100.0, help="the price of a point on the wrong side", above=0)
    most_points: int = setting(10_000, help="fit to a sample this large: time grows with its square", least=10)

    def capacities(self, task: Task) -> Sequence[float]:
        """Ten halvings of gamma, the smoothest first."""
        return [self._gamma(task) / 2**halvings for halvings in range(10, 0, -1)]

    def fit(self, task: Task) -> Fitted:
        """Fit the machines to a sample of the synthetic points."""
        from sklearn.svm import SVC

        data, gamma = self._sample(task), task.capacity or self._gamma(task)
        encoder = Encoder.standardised(task.space, task.data)
        features = encoder.encode(data.points).astype(float)
        weights, bias = np.zeros((len(data), task.classes)), np.zeros(task.classes)
        for label in range(1 if task.classes == 2 else 0, task.classes):
            members = data.labels == label
            if members.all() or not members.any():
                bias[label] = 1 if members.any() else -1e3
                continue
            machine = SVC(C=self.c, gamma=gamma, cache_size=400).fit(features, members, data.weights)
            weights[machine.support_, label], bias[label] = machine.dual_coef_[0], machine.intercept_[0]
        support = weights.any(axis=1)
        return Fitted(encoder, Kernel(features[support], gamma, Linear(weights[support], bias)), {"gamma": gamma})

    def _gamma(self, task: Task) -> float:
        columns = len(task.space.columns)
        return self.gamma or max(1 / columns, 8 / columns**2)

    def _sample(self, task: Task) -> Labelled:
        """Synthetic points only, since the support vectors are saved. Rare classes are the last to be thinned."""
        data = task.data[~task.data.real]
        turns = task.rng.random(len(data)) * np.sqrt(np.bincount(data.labels)[data.labels])
        return data[np.sort(np.argsort(turns)[: self.most_points])]
