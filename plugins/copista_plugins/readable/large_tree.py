"""The hypothesis "large-tree"."""

from collections.abc import Collection, Sequence

import attrs
import numpy as np

from copista.forms import Encoder, Fitted, Trees
from copista.plugin import Array, Copy, Labelled, Scored, Task, setting
from copista_plugins.hypotheses.capacities import doublings
from copista_plugins.hypotheses.cart import plain
from copista_plugins.readable.distilled import Distilled

_NEAR, _OF_THE_REST = 0.25, 0.15  # the shares of the points that are kept: a tree errs near the boundary


@attrs.frozen(kw_only=True)
class LargeTree(Distilled):
    """One tree of any size. It is grown on how sure the teacher is, which finds better splits than its labels do."""

    points: int = setting(900_000, help="how many points the teacher labels, at no query", least=100)

    @property
    def offers(self) -> Collection[str]:
        """It is not fitted to the original's scores."""
        return [offer for offer in self.teacher.offers if offer != "original scores"]

    def capacities(self, task: Task) -> Sequence[float]:
        """Numbers of leaves."""
        return doublings(2, self.points // 8)

    def _training_data(self, task: Task, teacher: Copy) -> Labelled:
        """Each point's weight is how sure the teacher is of it, from 0 to 1."""
        if not isinstance(teacher, Scored):
            data = super()._training_data(task, teacher)
            return Labelled(data.points, data.labels)
        is_balanced = task.objective == "balanced"
        points = super()._training_data(task, teacher).points if is_balanced else self._draw(task, self._size(task))
        scores = teacher.scores(points)
        margins = teacher.margins_of(scores)
        data = Labelled(points, scores.argmax(axis=1), np.tanh(margins / (np.median(margins) + 1e-12)))
        return data[(margins <= np.quantile(margins, _NEAR)) | (task.rng.random(len(points)) < _OF_THE_REST)]

    def distil(self, task: Task, data: Labelled) -> Fitted:
        """A regression tree on the teacher's probabilities."""
        from sklearn.tree import DecisionTreeRegressor

        encoder = Encoder.for_trees(task.space, task.data)
        votes = np.eye(task.classes)[data.labels] * data.weights[:, None]
        shares = votes + (1 - data.weights[:, None]) / task.classes
        grower = DecisionTreeRegressor(
            max_leaf_nodes=int(task.capacity) if task.capacity else None,
            min_impurity_decrease=2e-3 / len(data),
            random_state=int(task.rng.integers(2**31)),
        )
        # The first class's share follows from the others.
        tree = grower.fit(encoder.encode(data.points), shares[:, 1:] if task.classes == 2 else shares).tree_
        values = tree.value[:, :, 0]
        values = np.column_stack([1 - values, values]) if task.classes == 2 else values
        return Fitted(encoder, _pruned(plain(tree, np.maximum(values, 0))))


def _pruned(tree: Trees) -> Trees:
    """A subtree whose leaves all give one label becomes a leaf."""
    labels, splits = tree.values.argmax(axis=1), np.flatnonzero(tree.left >= 0)
    for node in splits[::-1]:
        labels[node] = labels[tree.left[node]] if labels[tree.left[node]] == labels[tree.right[node]] else -1
    mixed = labels < 0
    kept = np.unique(np.concatenate([[0], tree.left[mixed], tree.right[mixed]]))

    def children(of: Array) -> Array:
        return np.where(mixed[kept], np.searchsorted(kept, of[kept]), -1).astype(np.int32)

    arrays = {name: getattr(tree, name)[kept] for name in ("feature", "threshold", "missing_left", "values")}
    return attrs.evolve(tree, left=children(tree.left), right=children(tree.right), **arrays)
