from collections.abc import Collection, Sequence
from typing import Any

import attrs
import numpy as np

from copista.forms import Encoder, Indicators, Scaled
from copista.plugin import Copy, CopyHypothesis, Task, setting
from copista_plugins.hypotheses import monotone
from copista_plugins.hypotheses.booster import Booster
from copista_plugins.hypotheses.ladder import doublings


@attrs.frozen
class Boosted(CopyHypothesis):
    """Its capacity is the number of boosting rounds."""

    rounds: int | None = setting(None, help="boosting rounds; by default, more for more points", least=1)
    depth: int = setting(5, help="the depth of each tree", least=1, most=30)
    learning_rate: float = setting(0.3, help="the share of each tree that is kept", above=0, most=1)
    monotone: Any = setting(None, help=monotone.HELP)
    extra: Any = None

    def __attrs_post_init__(self) -> None:
        monotone.check(self.monotone)

    @property
    def forms(self) -> Collection[str]:
        return ("trees",)

    def capacities(self, task: Task) -> Sequence[float]:
        return doublings(1, self._rounds(task))

    def fit(self, task: Task) -> Copy:
        import xgboost

        data, encoder = task.data, Encoder.for_trees(task.space, task.data)
        settings = self._settings(task, encoder)
        features = encoder.encode(data.points)
        matrix = xgboost.QuantileDMatrix(features, data.labels, max_bin=settings["max_bin"], nthread=task.threads)
        matrix.set_weight(data.weights)
        rounds = int(task.capacity or self._rounds(task))
        return Booster(encoder, xgboost.train(settings, matrix, rounds if task.final else rounds // 4 + 1))

    def _rounds(self, task: Task) -> int:
        return self.rounds or int(np.clip(3 * len(task.data) ** 0.5, 100, 1000))

    def _settings(self, task: Task, encoder: Encoder) -> dict[str, Any]:
        settings: dict[str, Any] = {"objective": "binary:logistic", "base_score": 0.5}
        if task.classes > 2:
            settings = {"objective": "multi:softprob", "num_class": task.classes, "base_score": 0.0}
        settings |= {"max_depth": self.depth, "eta": self.learning_rate, "min_child_weight": 0.01, "lambda": 0.3}
        settings |= {"max_bin": 256 if task.final else 64, **(self.extra or {})}
        if directions := monotone.directions(self.monotone, task):
            towards, signs = 1 if monotone.later_class(task) else -1, []
            for block in encoder.blocks:
                for at in range(block.width):
                    rises = isinstance(block, Scaled) or (isinstance(block, Indicators) and block.values[at] == 1)
                    falls = isinstance(block, Indicators) and block.values[at] == 0
                    signs.append(towards * directions.get(block.column, 0) * (rises - falls))
            settings["monotone_constraints"] = tuple(signs)
        return settings | {"nthread": task.threads, "seed": int(task.rng.integers(2**31))}
