"""An xgboost model as a copy: quick to ask during a run, and reduced to plain trees at its end."""

import json
from typing import Any

import attrs
import numpy as np

from copista.forms import Cutoffs, Encoder, Fitted, FittedRegressor, Link, Trees
from copista.plugin import Array, Points, Regressor, Scored


@attrs.frozen(eq=False)
class Booster(Scored):
    """The model must have been trained from a margin of 0."""

    encoder: Encoder
    model: Any

    def scores(self, points: Points) -> Array:
        """The margins of the classes. Of two, the first has 0."""
        margins = self.model.inplace_predict(self.encoder.encode(points), predict_type="margin")
        return np.asarray(np.column_stack([np.zeros_like(margins), margins]) if margins.ndim == 1 else margins)

    def shortened(self, points: Points) -> "Booster":
        """The first eighth, quarter or half of the rounds, if they give these points the labels that all rounds do."""
        rounds = self.model.num_boosted_rounds()
        shorter = [Booster(self.encoder, self.model[: rounds // parts]) for parts in (8, 4, 2) if rounds >= parts]
        for some in filter(len, (points[:300], points[300:])):  # the first few usually rule them all out
            if shorter:
                labels = self.predict(some)
                shorter = [copy for copy in shorter if np.array_equal(copy.predict(some), labels)]
        return shorter[0] if shorter else self

    @property
    def size(self) -> int:
        """The leaves of all trees."""
        return self.finished().size

    def finished(self) -> Fitted:
        """The same trees as plain arrays."""
        return Fitted(self.encoder, _plain_trees(self.model, lone_output=1))


@attrs.frozen(eq=False)
class RegressionBooster(Regressor):
    """The model gives the targets less `middle`, in units of `spread`."""

    encoder: Encoder
    model: Any
    middle: Array
    spread: float
    link: Link
    cutoffs: Cutoffs

    def original_scores(self, points: Points) -> Array:
        """The trees' outputs, passed through the link."""
        outputs = self.model.inplace_predict(self.encoder.encode(points), predict_type="margin")
        return self.link.apply(outputs.reshape(len(points), len(self.middle)) * self.spread + self.middle)

    @property
    def size(self) -> int:
        """The leaves of all trees."""
        return self.finished().size

    def finished(self) -> FittedRegressor:
        """The same trees as plain arrays."""
        trees = _plain_trees(self.model, lone_output=0)
        trees = attrs.evolve(trees, values=trees.values * np.float32(self.spread), bias=self.middle)
        return FittedRegressor(self.encoder, trees, link=self.link, cutoffs=self.cutoffs)


def _plain_trees(model: Any, lone_output: int) -> Trees:
    """A model with one output adds to the output `lone_output` of the form."""
    stored = json.loads(model.save_raw("json"))["learner"]["gradient_booster"]["model"]
    outputs = stored["tree_info"] if any(stored["tree_info"]) else [lone_output] * len(stored["trees"])
    bias = np.zeros(max(outputs) + 1)
    return Trees.joined([_plain(tree, output, bias) for tree, output in zip(stored["trees"], outputs, strict=True)])


def _plain(tree: dict[str, Any], output: int, bias: Array) -> Trees:
    conditions, left = np.array(tree["split_conditions"], dtype=np.float32), np.array(tree["left_children"])
    return Trees(
        feature=np.array(tree["split_indices"], dtype=np.int32),
        threshold=np.nextafter(conditions, np.float32(-np.inf)),  # xgboost goes left when strictly below
        left=left,
        right=np.array(tree["right_children"]),
        missing_left=np.array(tree["default_left"], dtype=bool),
        values=np.where(left < 0, conditions, 0)[:, None],
        roots=np.zeros(1, dtype=np.int32),
        outputs=np.array([output], dtype=np.int32),
        bias=bias,
        link="softmax",
    )
