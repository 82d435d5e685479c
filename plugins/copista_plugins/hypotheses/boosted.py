from collections.abc import Collection, Sequence
from typing import Any

import attrs

from copista.forms import Encoder
from copista.plugin import Copy, CopyHypothesis, Task, setting
from copista_plugins.hypotheses.booster import Booster
from copista_plugins.hypotheses.ladder import doublings


@attrs.frozen
class Boosted(CopyHypothesis):
    """Its capacity is the number of boosting rounds."""

    rounds: int = setting(300, help="boosting rounds", least=1)
    depth: int = setting(6, help="the depth of each tree", least=1, most=30)
    learning_rate: float = setting(0.3, help="the share of each tree that is kept", above=0, most=1)

    @property
    def forms(self) -> Collection[str]:
        return ("trees",)

    def capacities(self, task: Task) -> Sequence[float]:
        return doublings(1, self.rounds)

    def fit(self, task: Task) -> Copy:
        import xgboost

        data, encoder = task.data, Encoder.for_trees(task.space, task.data)
        settings: dict[str, Any] = {"objective": "binary:logistic", "base_score": 0.5}
        if task.classes > 2:
            settings = {"objective": "multi:softprob", "num_class": task.classes, "base_score": 0.0}
        settings |= {"max_depth": self.depth, "eta": self.learning_rate, "min_child_weight": 0.01, "lambda": 0.3}
        settings |= {"nthread": task.threads, "seed": int(task.rng.integers(2**31))}
        matrix = xgboost.DMatrix(encoder.encode(data.points), data.labels, weight=data.weights, nthread=task.threads)
        rounds = int(task.capacity or (self.rounds if task.final else self.rounds // 3 + 1))
        return Booster(encoder, xgboost.train(settings, matrix, rounds))
