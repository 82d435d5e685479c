"""Turn weighted boxes into a copy that can be saved and exported: an encoder and plain trees."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from copista import Space
from copista.forms import Encoder, Indicators, Lookup, Scaled, Trees
from copista.plugin import Array, Leveled, Ordered
from copista_plugins.boxes.conditions import Box, Condition, Term


@attrs.define
class _Node:
    weight: float = 0.0
    """What it adds to every leaf beneath it."""
    split: Condition | None = None
    children: tuple["_Node", ...] = ()
    """The side where the split holds, and the side where it does not."""


def as_trees(weights: Mapping[Term, float], space: Space, outputs: int) -> tuple[Encoder, Trees]:
    """Trees whose sum is that of the weighted boxes. Boxes that start with the same conditions share a tree."""
    bias, roots = np.zeros(outputs), []
    for output in range(outputs):
        own = {term.box: weight for term, weight in weights.items() if term.output == output}
        bias[output] = own.pop(frozenset(), 0.0)
        roots += [(root, output) for root in _packed(own)]
    features = _Features(space, sorted({one.split for term in weights for one in term.box}))
    nodes: list[list[Any]] = []
    starts = [_append(root, 0.0, features, nodes) for root, _ in roots or [(_Node(), 0)]]
    feature, threshold, missing_left, left, right, values = zip(*nodes, strict=True)
    return features.encoder, Trees(
        feature=np.array(feature, dtype=np.int32),
        threshold=np.array(threshold, dtype=np.float32),
        left=np.array(left, dtype=np.int32),
        right=np.array(right, dtype=np.int32),
        missing_left=np.array(missing_left, dtype=bool),
        values=np.array(values, dtype=np.float32)[:, None],
        roots=np.array(starts, dtype=np.int32),
        outputs=np.array([output for _, output in roots] or [0], dtype=np.int32),
        bias=bias,
        link="softmax",
    )


def with_complement(trees: Trees) -> Trees:
    """Trees that give (1 - p, p), from trees that give p."""
    return attrs.evolve(
        trees, values=np.hstack([-trees.values, trees.values]), bias=np.append(1 - trees.bias, trees.bias)
    )


def scaled(space: Space, position: int) -> Scaled:
    """The feature on which the trees compare an ordered column with its thresholds."""
    column = space.columns[position]
    assert isinstance(column, Ordered)
    # A float32 cannot tell neighbouring values apart far from zero, as in dates.
    shift = column.line.low if abs(column.centre) > 1e3 * column.scale or column.type == "date" else 0.0
    return Scaled(position, shift, 1.0 if 1e-30 < column.scale < 1e30 else column.scale, keep_missing=True)


def _packed(weights: Mapping[Box, float]) -> list[_Node]:
    uses = Counter(one.split for box in weights for one in box)
    trees: defaultdict[Condition, list[_Node]] = defaultdict(list)  # by the split at their root
    for box, weight in sorted(weights.items(), key=lambda item: len(item[0])):
        conditions = sorted(box, key=lambda one: (-uses[one.split], one))
        places = [place for one in conditions for root in trees[one.split] if (place := _place(root, conditions))]
        if not places:
            trees[conditions[0].split].append(root := _Node())
            places = [(root, conditions)]
        node, lacking = min(places, key=lambda place: len(place[1]))
        for one in lacking:
            node.split, node.children = one.split, (_Node(), _Node())
            node = node.children[one.negated]
        node.weight += weight
    return [root for roots in trees.values() for root in roots]


def _place(node: _Node, conditions: list[Condition]) -> tuple[_Node, list[Condition]] | None:
    """The node to which a box's conditions lead, and those that are left over. None if the tree asks about others."""
    while node.split and conditions:
        if (met := next((one for one in conditions if one.split == node.split), None)) is None:
            return None
        node, conditions = node.children[met.negated], [one for one in conditions if one != met]
    return node, conditions


class _Features:
    """One feature for each column that has thresholds, and one for each other split: 1 where the split holds."""

    def __init__(self, space: Space, splits: Iterable[Condition]) -> None:
        blocks: list[Scaled | Indicators | Lookup] = []
        self.tests: dict[Condition, tuple[int, float, bool]] = {}
        """For each split: its feature, its threshold on that feature, and whether missing values go left."""
        for split in splits:
            block = _block(space, split)
            if block not in blocks[-1:]:
                blocks.append(block)
            threshold = (split.threshold - block.shift) / block.scale if isinstance(block, Scaled) else 0.5
            self.tests[split] = (len(blocks) - 1, threshold, split.missing and split.has_threshold)
        self.encoder = Encoder(tuple(blocks))


def _block(space: Space, split: Condition) -> Scaled | Indicators | Lookup:
    column = space.columns[split.column]
    if split.has_threshold:
        return scaled(space, split.column)
    if len(split.levels) + split.missing == 1:
        return Indicators(split.column, (None if split.missing else float(split.levels[0]),))
    assert isinstance(column, Leveled)
    table: Array = split.holds(np.append(np.arange(len(column.values)), np.nan))
    return Lookup(split.column, table.astype(np.float32)[:, None])


def _append(node: _Node, above: float, features: _Features, nodes: list[list[Any]]) -> int:
    """Add a node and all beneath it to the list, parents first. Returns its position."""
    position, total = len(nodes), above + node.weight
    if node.split is None:
        nodes.append([0, 0.0, False, -1, -1, total])
        return position
    nodes.append([])
    children = node.children if node.split.has_threshold else node.children[::-1]
    left, right = (_append(child, total, features, nodes) for child in children)
    nodes[position] = [*features.tests[node.split], left, right, 0.0]
    return position
