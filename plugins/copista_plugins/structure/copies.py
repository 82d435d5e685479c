"""Turn what the search has found into plain forms."""

from collections.abc import Iterable, Sequence

import numpy as np

from copista.forms import Block, Derived, Encoder, Fitted, FittedRegressor, Indicators, Linear, Scaled
from copista.programs import Expansion, Expression, If, Number, Output, Program
from copista_plugins import tabulating
from copista_plugins.readable import build, conditions
from copista_plugins.structure.conditions import MISSING, Among, Condition, Quantity, Side
from copista_plugins.structure.draws import Draws
from copista_plugins.structure.rule_list import Rule, RuleList, Split, Tree
from copista_plugins.structure.sums import Slope, Sums

_TYPICAL_LEAD = 4.0  # in log-odds. Labels do not show the scale of a linear model, so its copy is given a usual one.


class CopyBuilder:
    """Builds a copy from some conditions. The ratios and differences among them become its derived columns."""

    def __init__(self, used: Iterable[Condition], draws: Draws, classes: int) -> None:
        self._vocabulary = draws.vocabulary
        self._derived = list(dict.fromkeys(one.quantity for one in used if one.quantity.is_derived))
        columns = tuple(_derived_column(quantity, draws) for quantity in self._derived)
        self._builder = build.Builder(draws.vocabulary.space, classes, columns)

    def rule_list(self, form: RuleList) -> Fitted:
        """A copy whose form is `Rules`."""
        rules = [([self._condition(one) for one in rule.conditions], rule.label) for rule in form.rules]
        if rules and not rules[-1][0]:  # a rule with no condition is the default
            return self._builder.rule_list(rules[:-1], rules[-1][1])
        return self._builder.rule_list(rules, form.otherwise)

    def tree(self, form: Tree) -> Fitted:
        """A copy that is one tree."""
        return self._builder.tree(self._branch(form))

    def card(self, form: Sums, lines: list[tuple[Condition, float]]) -> Fitted:
        """A copy that is a sum of trees with one split each."""
        slopes = np.zeros(self._builder.classes)
        bias = np.full(self._builder.classes, form.constants.min() - 1)
        slopes[: len(form.loadings)], bias[: len(form.loadings)] = form.loadings[:, 0], form.constants
        stumps = [build.Fork(self._condition(condition), points * slopes, 0 * slopes) for condition, points in lines]
        return self._builder.trees(stumps or [0 * slopes], bias, "softmax")

    def tables(self, lines: list[tuple[Condition, float]]) -> list[Expression]:
        """For a builder of one class: a table for each column, which gives the points of its lines."""
        space, none = self._vocabulary.space, np.zeros(1)
        stumps = [build.Fork(self._condition(condition), np.array([points]), none) for condition, points in lines]
        fitted = self._builder.trees(stumps, none, "softmax")
        (points,) = FittedRegressor(fitted.encoder, fitted.form).lowered(space).outputs[0].values
        expanded = Expansion.of_program(Program([Output("points", "number", [points.operands[0]])]))
        sums = tabulating.Sums.of(expanded.outputs[0].values, space)
        assert sums
        return [*sums.tables(np.ones(1)), *(Number(base) for base in sums.base.tolist() if base)]

    def _branch(self, tree: Tree) -> build.Branch:
        if not isinstance(tree, Split):
            return tree
        return build.Fork(self._condition(tree.condition), self._branch(tree.yes), self._branch(tree.no))

    def _condition(self, condition: Condition) -> conditions.Condition:
        quantity, space = condition.quantity, self._vocabulary.space
        position = len(space.columns) + self._derived.index(quantity) if quantity.is_derived else quantity.columns[0]
        if isinstance(condition, Side):
            return conditions.Condition(position, condition.test, condition.cut.threshold, condition.or_missing)
        if position not in self._vocabulary.ordered:
            levels = tuple(sorted(int(value) for value in condition.values - {MISSING}))
            return conditions.Condition(position, "in", levels, MISSING in condition.values)
        (value,) = condition.values
        if value == MISSING:
            return conditions.Condition(position, "not missing" if condition.negated else "missing")
        return conditions.Condition(position, "!=" if condition.negated else "==", value)


def tables_of(lines: list[tuple[Condition, float]], draws: Draws) -> list[Expression]:
    """The terms of the sum of these lines' points."""
    return CopyBuilder([condition for condition, _ in lines], draws, 1).tables(lines) if lines else []


def expressions_of(groups: Sequence[Sequence[Condition]], draws: Draws) -> list[Expression]:
    """For each group, the condition that all of it holds. A ratio that several use is one step."""
    rules = RuleList(tuple(Rule(tuple(group), at) for at, group in enumerate(groups)), len(groups))
    fitted = CopyBuilder([one for group in groups for one in group], draws, len(groups) + 1).rule_list(rules)
    (label,) = fitted.lowered(draws.vocabulary.space).outputs[0].values
    assert isinstance(label, If)
    return list(label.conditions)


def linear_copy(form: Sums, typical_lead: float, classes: int) -> Fitted:
    """A copy whose form is `Linear`. Features with no weight are left out."""
    blocks: list[Block] = []
    order = []
    for column, positions in sorted(form.by_column.items()):
        values: list[float | None] = []
        for position in positions[form.weights[positions].any(axis=1)]:
            order.append(position)
            feature = form.features[position]
            if isinstance(feature, Slope):
                blocks.append(Scaled(column, feature.shift, feature.scale, feature.column.line.special))
            elif isinstance(feature, Among):
                values += [None if value == MISSING else value for value in feature.values]
        if values:
            blocks.append(Indicators(column, tuple(values)))
    weights, bias = form.weights[order] @ form.loadings.T, form.constants - form.constants[0]
    absent = classes - len(bias)  # classes that only real rows outside the space's ranges have had
    weights, bias = np.pad(weights, ((0, 0), (0, absent))), np.pad(bias, (0, absent), constant_values=-typical_lead)
    factor = _TYPICAL_LEAD / typical_lead
    return Fitted(Encoder(tuple(blocks)), Linear(factor * weights, factor * bias))


def _derived_column(quantity: Quantity, draws: Draws) -> Derived:
    thresholds = [cut.threshold for cut in draws.vocabulary.cuts_on(quantity)]
    values = np.concatenate([quantity.values(draws.wide(2_000)), thresholds])
    low, high = np.nanquantile(values, [0.02, 0.98])
    return Derived(quantity.name, quantity.expression, float(min(low, *thresholds)), float(max(high, *thresholds)))
