"""Gradient-boosted trees, grown by xgboost."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from copista import Space
from copista.forms import Encoder, Indicators, Scaled
from copista.plugin import Copy, CopyHypothesis, Task, setting
from copista_plugins.hypotheses import monotone
from copista_plugins.hypotheses.booster import Booster, RegressionBooster
from copista_plugins.hypotheses.capacities import doublings
from copista_plugins.hypotheses.regression import OFFERS, Regression
from copista_plugins.hypotheses.score_boosting import boost
from copista_plugins.training.boosting import paced_rounds

_AFFORDABLE = 40  # columns times trees in a round, past which there are fewer rounds, on fewer points
_SMALL_BUDGET = 30_000
_SCORE_RATE = 0.35  # of the learning rate: a step on a squared error goes further than one on a cross-entropy
_FEW = 4_000  # points, which are cheap to fit
_GROWTH = 4 / 3
_BETWEEN_LOOKS = 20  # rounds
_NEGLIGIBLE = 0.003  # a validation error


@attrs.frozen
class Boosted(CopyHypothesis):
    """Its capacity is the number of boosting rounds.

    A fit that only guides the next round has a fraction of the rounds. Past a few thousand points, the last guide is
    kept until there are a third more.
    """

    forms = ("trees",)
    offers = OFFERS
    rounds: int | None = setting(None, help="boosting rounds; by default, more for a larger budget", least=1)
    depth: int | None = setting(None, help="each tree's depth; by default, more for a larger budget", least=1, most=30)
    learning_rate: float = setting(0.4, help="the share of each tree that is kept", above=0, most=1)
    monotone: Any = setting(None, help=monotone.HELP)

    def __attrs_post_init__(self) -> None:
        monotone.check(self.monotone)

    def faults(self, space: Space) -> Iterator[str]:
        """Monotone columns that the space lacks, or that have no order."""
        return monotone.faults(self.monotone, space)

    def capacities(self, task: Task) -> Sequence[float]:
        """One round, two, four and so on."""
        return doublings(1, self._rounds(task))

    def fit(self, task: Task) -> Copy:
        """Boost on the cross-entropy of the labels, or on the squared error of the scores."""
        import xgboost

        if task.learn_from == "scores":
            return self._fit_scores(Regression.of(task))
        guides, is_cheap = not (task.final or task.capacity), len(task.data) <= _FEW
        last = task.previous if isinstance(task.previous, Booster) else None
        if last and guides and not is_cheap and len(task.data) < _GROWTH * task.state.get("fitted to", 0):
            return last
        task.state["fitted to"] = len(task.data)
        data, encoder = task.data, Encoder.for_trees(task.space, task.data)
        settings = self._settings(task, encoder)
        matrix = xgboost.DMatrix(encoder.encode(data.points), data.labels, weight=data.weights, nthread=task.threads)
        rounds = int(task.capacity or self._rounds(task))
        if guides:
            rounds = rounds // (4 if is_cheap and (not last or task.budget <= 2 * _FEW) else 10) + 2
        may_end_early = not (guides or is_cheap or task.capacity or self.rounds)
        copy = Booster(encoder, xgboost.Booster(settings, [matrix]))
        for at in paced_rounds(copy.model, rounds, task.threads):
            copy.model.update(matrix, at)
            if may_end_early and (at + 1) % _BETWEEN_LOOKS == 0 and _has_nothing_to_learn(copy, matrix, task):
                break
        copy.model.reset()  # frees the memory of training
        if guides:  # it is asked about small batches, or about several side by side
            copy.model.set_param("nthread", 1)
        return copy

    def _fit_scores(self, regression: Regression) -> RegressionBooster:
        task, encoder = regression.task, regression.tree_encoder()
        rounds = int(task.capacity or self._rounds(task))
        rate = self.learning_rate * _SCORE_RATE / _affordable_share(task) ** 0.5
        if not (task.final or task.capacity):
            rounds, rate = rounds // 4 + 1, 2.5 * rate
        depth = int(np.clip(np.log2(len(task.data) / regression.targets.values.shape[1]) / 2 - 1.2, 3, 8))
        settings: dict[str, Any] = {"max_depth": self.depth or depth, "eta": min(rate, 1)}
        settings["max_bin"] = int(256 * max(_affordable_share(task), 0.4))
        if len(task.data) > _FEW or _affordable_share(task) < 1:
            settings["colsample_bynode"] = 0.4 + 0.6 / encoder.width
        if self.monotone:
            settings["monotone_constraints"] = tuple(self._signs(task, encoder))
        return boost(regression, encoder, [(rounds, settings)])

    def _rounds(self, task: Task) -> int:
        if task.learn_from == "scores":
            return self.rounds or int(np.clip(8 * task.budget**0.5, 200, 700) * _affordable_share(task))
        # Past the first few hundred, rounds gain little unless there are fifty points for each.
        rounds = min(48 * task.budget**0.25, max(task.budget / 50, 400))
        return self.rounds or int(np.clip(rounds, 200, 1000) * _affordable_share(task))

    def _settings(self, task: Task, encoder: Encoder) -> dict[str, Any]:
        settings: dict[str, Any] = {"objective": "binary:logistic", "base_score": 0.5}
        if task.classes > 2:
            settings = {"objective": "multi:softprob", "num_class": task.classes, "base_score": 0.0}
        depth = int(np.clip(np.log(task.budget * _affordable_share(task) ** 2 / task.classes**2) / 1.1 - 2.5, 3, 8))
        settings |= {"max_depth": self.depth or depth, "eta": self.learning_rate, "min_child_weight": 0.01, "lambda": 8}
        # Labels have no noise, so leaving out points or columns buys only time, which a small budget does not need.
        columns, points = (0.6, 1) if task.budget <= _SMALL_BUDGET else (0.3, max(_affordable_share(task), 0.3))
        settings |= {"colsample_bynode": min(columns + 1 / encoder.width, 1), "subsample": points}
        settings |= {"max_bin": int(np.clip(task.budget**0.5 * (2 if task.final else 0.5), 64, 1024))}
        if self.monotone:
            settings["monotone_constraints"] = tuple(self._signs(task, encoder))
        return settings | {"nthread": task.threads, "seed": int(task.rng.integers(2**31))}

    def _signs(self, task: Task, encoder: Encoder) -> Iterator[int]:
        directions, towards = monotone.directions(self.monotone, task), monotone.upward(task)
        for block in encoder.blocks:
            sign = towards * directions.get(block.column, 0)
            if isinstance(block, Indicators) and task.space.columns[block.column].type == "boolean":
                yield from (sign * ((value == 1) - (value == 0)) for value in block.values)
            else:
                yield from [sign * isinstance(block, Scaled)] * block.width


def _has_nothing_to_learn(copy: Booster, matrix: Any, task: Task) -> bool:
    """Whether the trees fit every point, and next to no new draw shows them wrong."""
    margins, held = copy.model.predict(matrix, output_margin=True), task.validation
    if np.any((margins > 0 if margins.ndim == 1 else margins.argmax(axis=1)) != task.data.labels) or not len(held):
        return False
    wrong = copy.predict(held.points) != held.labels
    return bool(np.average(wrong, weights=held.weights) <= _NEGLIGIBLE)


def _affordable_share(task: Task) -> float:
    """The share of the usual rounds that can be afforded: 1 for a narrow problem, and less as a round costs more."""
    outputs = task.classes if task.data.original_scores is None else task.data.original_scores.shape[1]
    work = len(task.space.columns) * (outputs if outputs > 2 else 1)
    return float(np.clip(_AFFORDABLE / work, 0.04, 1) ** 0.5)
