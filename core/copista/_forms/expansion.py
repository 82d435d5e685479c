"""Write rules, trees and linear forms with scalar nodes."""

from collections.abc import Callable
from functools import cache, cached_property

import attrs
import numpy as np

from copista._base.arrays import Array
from copista._forms.apply import Apply, Part
from copista._forms.encoder import Block, Indicators, Lookup, Scaled
from copista._forms.rules import Rules
from copista._forms.smooth import Linear
from copista._forms.thresholds import raw_thresholds
from copista._forms.trees import Trees
from copista._program.compound import ByLevel, In
from copista._program.expression import Call, Expression, If, Number, Step, call, joined
from copista._program.program import Program

_NEVER = call("<", 1, 0)


@attrs.frozen(eq=False, slots=False)
class Expansion:
    """Splits keep their exact branches. A linear form is computed in float64, so it may differ in the seventh digit."""

    apply: Apply
    most_listed: int | None = 64
    """Where the levels of a column have more distinct features, a split compares those, and does not list levels."""
    _tests: dict[tuple[int, float, bool, bool], Expression] = attrs.field(factory=dict, init=False)
    _features: dict[int, Expression] = attrs.field(factory=dict, init=False)

    @classmethod
    def of_program(cls, program: Program, keep: Callable[[Apply], bool] = lambda apply: False) -> Program:
        """The program with scalar nodes for its rules, trees and linear forms, but for those to `keep`."""
        scores = cache(lambda apply: cls(apply).scores())

        def expanded(node: Expression) -> Expression:
            return scores(node.apply)[node.index] if isinstance(node, Part) and not keep(node.apply) else node

        return program.rewritten(expanded)

    def scores(self) -> tuple[Expression, ...]:
        """The form's scores. A network or a kernel stays opaque."""
        return tuple(self.score(part.index) for part in self.apply.parts())

    def score(self, index: int) -> Expression:
        """One of `scores`."""
        form = self.apply.form
        if isinstance(form, Rules):
            return If([call("==", self.label(), index)], [1], 0)
        if isinstance(form, Trees):
            return self._sum_of_trees(form, index)
        if isinstance(form, Linear):
            return self._line(form.weights[:, index], form.bias[index])
        return Part(self.apply, index)

    def label(self) -> Expression:
        """The class code. Rules and a single tree give it directly."""
        form = self.apply.form
        if isinstance(form, Rules):
            tests = [[self.test(at) for at in form.conditions(rule)] for rule in range(form.size - 1)]
            conditions = [joined("and", some) for some in tests]
            return If(conditions, form.outcomes[:-1], form.outcomes[-1]) if tests else Number(form.outcomes[-1])
        if isinstance(form, Trees) and len(form.roots) == 1 and form.values.shape[1] == len(form.bias):
            return self._tree(form, form.roots[0], lambda leaf: np.argmax(form.values[leaf] + form.bias))
        return Call("argmax", self.scores())

    def _tree(self, form: Trees, node: int, value: Callable[[int], float | np.intp]) -> Expression:
        reached = [int(node)]
        for at in reached:
            reached += [int(form.left[at]), int(form.right[at])] if form.left[at] >= 0 else []
        built: dict[int, Expression] = {}
        for at in reversed(reached):  # without recursion, as a tree may be thousands of splits deep
            if form.left[at] < 0:
                built[at] = Number(float(value(at)))
            else:
                left, right = built[form.left[at]], built[form.right[at]]
                built[at] = left if isinstance(left, Number) and left == right else If([self.test(at)], [left], right)
        return built[node]

    def _sum_of_trees(self, form: Trees, score: int) -> Expression:
        def tree(root: int, first: int) -> Expression:
            return self._tree(form, root, lambda leaf: form.values[leaf, score - first])

        pairs = zip(form.roots, form.outputs, strict=True)
        trees = [tree(root, first) for root, first in pairs if first <= score < first + form.values.shape[1]]
        return joined("+", [*trees, Number(form.bias[score])] if form.bias[score] or not trees else trees)

    def _line(self, weights: Array, bias: float) -> Expression:
        terms: list[Expression] = [Number(bias)]
        ends = np.cumsum([block.width for block in self.apply.blocks])
        for block, own in zip(self.apply.blocks, np.split(weights.astype(float), ends), strict=False):
            if own.any():
                terms.append(_weighted(self.apply.inputs[block.column], block, own))
        return joined("+", terms)

    def test(self, at: int) -> Expression:
        """The condition of the rules at this position, or the one on which this node of the trees sends a row left."""
        form = self.apply.form
        assert isinstance(form, Rules | Trees)
        above, missing = (form.above[at], form.missing[at]) if isinstance(form, Rules) else (0, form.missing_left[at])
        key = int(form.feature[at]), float(form.threshold[at]), bool(above), bool(missing)
        if key not in self._tests:
            self._tests[key] = self._test(*key, self.thresholds[at])
        return self._tests[key]

    @cached_property
    def thresholds(self) -> Array:
        """For each node or condition, the greatest value of its `feature` that is not above its threshold."""
        form = self.apply.form
        assert isinstance(form, Rules | Trees)
        raw = raw_thresholds(self.apply.encoder, form)
        return np.where(np.isnan(raw), form.threshold, raw)

    def feature(self, position: int) -> Expression:
        """One of the form's features. A number is in the units of its input, with no shift and no scale."""
        if position not in self._features:
            block, offset = self._sources[position]
            key = self.apply.inputs[block.column]
            if isinstance(block, Scaled):
                self._features[position] = _unless_blank(key, block, key, block.shift)
            else:
                self._features[position] = _weighted(key, block, np.eye(block.width)[offset])
        return self._features[position]

    @cached_property
    def _sources(self) -> list[tuple[Block, int]]:
        return [(block, offset) for block in self.apply.blocks for offset in range(block.width)]

    def _test(self, position: int, threshold: float, above: bool, missing: bool, raw: float) -> Expression:
        block, offset = self._sources[position]
        key = self.apply.inputs[block.column]

        def holds(*values: float | None) -> Array:
            features = np.empty((len(values), block.width), dtype=np.float32)
            block._write(np.array(values, dtype=float), features)
            return np.where(np.isnan(features[:, offset]), missing, (features[:, offset] > threshold) == above)

        when_missing = [call("missing", key)] if holds(None)[0] else []
        if isinstance(block, Lookup) and len(np.unique(block.table[:, offset])) > (self.most_listed or np.inf):
            if not isinstance(feature := self.feature(position), Step):
                feature = self._features[position] = Step("level score", feature)
            return call(">" if above else "<=", feature, threshold)
        if isinstance(block, Lookup):
            levels = np.flatnonzero(holds(*range(len(block.table) - 1)))
            return joined("or", ([In(key, levels)] if len(levels) else []) + when_missing or [_NEVER])
        if isinstance(block, Indicators):
            value = block.values[offset]
            is_value = call("missing", key) if value is None else In(key, [value])
            if (threshold < 0) == (threshold < 1):
                return call("not", _NEVER) if holds(value)[0] else _NEVER
            return is_value if above else call("not", is_value)
        last = float(np.clip(raw, *np.nextafter([-np.inf, np.inf], 0)))
        side: Expression = call(">" if above else "<=", key, last)
        if len(repr(first := float(np.nextafter(last, np.finfo(float).max)))) < len(repr(last)):
            side = call(">=" if above else "<", key, first)
        # A special value has the feature 0, which may lie on the other side of the threshold than it does.
        if apart := [value for value in block.blank if holds(value)[0] != ((value > raw) == above)]:
            is_apart = In(key, apart)
            side = call("or", side, is_apart) if holds(apart[0])[0] else call("and", side, call("not", is_apart))
        return joined("or", [side, *when_missing])


def _unless_blank(key: Expression, block: Scaled, value: Expression, filled: float) -> Expression:
    """`value`, but `filled` for the keys that the block turns into 0."""
    blank: list[Expression] = [In(key, block.blank)] if block.blank else []
    blank += [] if block.keep_missing else [call("missing", key)]
    return If([joined("or", blank)], [filled], value) if blank else value


def _weighted(key: Expression, block: Block, weights: Array) -> Expression:
    """The block's features, times their weights."""
    if isinstance(block, Scaled):
        line = (key - block.shift if block.shift else key) * (weights[0] / block.scale)
        return _unless_blank(key, block, line, 0)
    if isinstance(block, Lookup):
        *values, missing = block.table @ weights
        return ByLevel(key, range(len(values)), values, missing)
    table = dict(zip(block.values, weights, strict=True))
    missing = table.pop(None, 0)
    present = ByLevel(key, list(table), list(table.values()), 0) if table else Number(0)  # type: ignore[arg-type]
    return If([call("missing", key)], [missing], present) if missing else present
