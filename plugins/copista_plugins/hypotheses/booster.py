"""An xgboost model as a copy: quick to ask during a run, and reduced to plain trees at its end."""

import json
from typing import Any

import attrs
import numpy as np

from copista.forms import Encoder, Fitted, Trees
from copista.plugin import Array, Points, Scored


@attrs.frozen(eq=False)
class Booster(Scored):
    """The model must have been trained from a margin of 0."""

    encoder: Encoder
    model: Any

    def scores(self, points: Points) -> Array:
        margins = self.model.inplace_predict(self.encoder.encode(points), predict_type="margin")
        return np.asarray(np.column_stack([np.zeros_like(margins), margins]) if margins.ndim == 1 else margins)

    @property
    def size(self) -> int:
        return self.finished().size

    def finished(self) -> Fitted:
        stored = json.loads(self.model.save_raw("json"))["learner"]["gradient_booster"]["model"]
        outputs = stored["tree_info"] if any(stored["tree_info"]) else [1] * len(stored["trees"])
        bias = np.zeros(max(outputs) + 1)
        trees = [_plain(tree, output, bias) for tree, output in zip(stored["trees"], outputs, strict=True)]
        return Fitted(self.encoder, Trees.joined(trees))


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
