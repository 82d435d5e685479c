"""Write rules, trees and linear forms with scalar nodes."""

from collections.abc import Callable
from functools import cached_property

import attrs
import numpy as np

from copista._base.arrays import Array
from copista._forms.apply import Apply
from copista._forms.encoder import Block, Indicators, Lookup, Scaled
from copista._forms.rules import Rules
from copista._forms.smooth import Linear
from copista._forms.thresholds import raw_thresholds
from copista._forms.trees import Trees
from copista._program.compound import ByLevel, In
from copista._program.expression import Call, Expression, If, Number, call

_NEVER = call("<", 1, 0)


def _joined(function: str, parts: list[Expression]) -> Expression:
    return parts[0] if len(parts) == 1 else Call(function, parts)


@attrs.frozen(eq=False, slots=False)
class Expansion:
    """Splits keep their exact branches. A linear form is computed in float64, so it may differ in the seventh digit."""

    apply: Apply

    def scores(self) -> tuple[Expression, ...]:
        """The form's scores. A network or a kernel stays opaque."""
        form, parts = self.apply.form, self.apply.parts()
        if isinstance(form, Rules):
            return tuple(If([call("==", self.label(), part.index)], [1], 0) for part in parts)
        if isinstance(form, Trees):
            return tuple(self._sum_of_trees(form, part.index) for part in parts)
        if isinstance(form, Linear):
            return tuple(self._line(form.weights[:, part.index], form.bias[part.index]) for part in parts)
        return parts

    def label(self) -> Expression:
        """The class code. Rules and a single tree give it directly."""
        form = self.apply.form
        if isinstance(form, Rules):
            tests = [[self._tests[at] for at in form.conditions(rule)] for rule in range(form.size - 1)]
            conditions = [_joined("and", some) for some in tests]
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
            is_leaf = form.left[at] < 0
            built[at] = (
                Number(float(value(at)))
                if is_leaf
                else If([self._tests[at]], [built[form.left[at]]], built[form.right[at]])
            )
        return built[node]

    def _sum_of_trees(self, form: Trees, score: int) -> Expression:
        def tree(root: int, first: int) -> Expression:
            return self._tree(form, root, lambda leaf: form.values[leaf, score - first])

        pairs = zip(form.roots, form.outputs, strict=True)
        trees = [tree(root, first) for root, first in pairs if first <= score < first + form.values.shape[1]]
        return _joined("+", [*trees, Number(form.bias[score])] if form.bias[score] or not trees else trees)

    def _line(self, weights: Array, bias: float) -> Expression:
        terms: list[Expression] = [Number(bias)]
        ends = np.cumsum([block.width for block in self.apply.blocks])
        for block, own in zip(self.apply.blocks, np.split(weights.astype(float), ends), strict=False):
            if own.any():
                terms.append(_weighted(self.apply.inputs[block.column], block, own))
        return _joined("+", terms)

    @cached_property
    def _tests(self) -> dict[int, Expression]:
        """Each condition of the rules, or the condition on which each node of the trees sends a row left."""
        form = self.apply.form
        assert isinstance(form, Rules | Trees)
        features = [(block, offset) for block in self.apply.blocks for offset in range(block.width)]
        raw = raw_thresholds(self.apply.encoder, form)
        if isinstance(form, Rules):
            tested, above, missing = np.arange(len(raw)), form.above, form.missing
        else:
            tested, above, missing = np.flatnonzero(form.left >= 0), np.zeros(len(raw), bool), form.missing_left
        return {
            at: self._test(*features[form.feature[at]], form.threshold[at], raw[at], above[at], missing[at])
            for at in tested.tolist()
        }

    def _test(self, block: Block, offset: int, threshold: float, raw: float, above: bool, missing: bool) -> Expression:
        key = self.apply.inputs[block.column]

        def holds(*values: float | None) -> Array:
            features = np.empty((len(values), block.width), dtype=np.float32)
            block._write(np.array(values, dtype=float), features)
            return np.where(np.isnan(features[:, offset]), missing, (features[:, offset] > threshold) == above)

        when_missing = [call("missing", key)] if holds(None)[0] else []
        if isinstance(block, Lookup):
            levels = np.flatnonzero(holds(*range(len(block.table) - 1)))
            return _joined("or", ([In(key, levels)] if len(levels) else []) + when_missing or [_NEVER])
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
        return _joined("or", [side, *when_missing])


def _weighted(key: Expression, block: Block, weights: Array) -> Expression:
    """The block's features, times their weights."""
    if isinstance(block, Scaled):
        line = (key - block.shift if block.shift else key) * (weights[0] / block.scale)
        blank = [In(key, block.blank)] if block.blank else []
        blank_or_missing = blank if block.keep_missing else [*blank, call("missing", key)]
        return If([_joined("or", [*blank_or_missing])], [0], line) if blank_or_missing else line
    if isinstance(block, Lookup):
        *values, missing = block.table @ weights
        return ByLevel(key, range(len(values)), values, missing)
    table = dict(zip(block.values, weights, strict=True))
    missing = table.pop(None, 0)
    present = ByLevel(key, list(table), list(table.values()), 0) if table else Number(0)  # type: ignore[arg-type]
    return If([call("missing", key)], [missing], present) if missing else present
