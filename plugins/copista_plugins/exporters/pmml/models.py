"""The forms as PMML's model elements."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

import attrs
import numpy as np

from copista.forms import Linear, Rules, Trees
from copista.plugin import Array, Export
from copista_plugins.exporters.conditions import Conditions
from copista_plugins.exporters.features import FIRST_KEY, MISSING, Number
from copista_plugins.exporters.pmml.fields import Fields, field_type, keys_of
from copista_plugins.exporters.pmml.markup import TRUE, compound, element
from copista_plugins.exporters.trees import Chains, tree_of_node


@attrs.frozen
class Body:
    """A model element, but for the parts that depend on whether it is the whole model or a segment of one."""

    tag: str
    function: str
    """Either "regression" or "classification"."""
    content: Sequence[str]
    reads: Iterable[str]
    """The names of the fields that it reads."""
    attributes: dict[str, Any] = attrs.field(factory=dict)

    def written(self, schema: Sequence[str], parts: Sequence[str] = ()) -> str:
        """The element, with these mining fields. `parts` are its Output and its LocalTransformations."""
        children = [element("MiningSchema", *schema), *parts, *self.content]
        return element(self.tag, *children, functionName=self.function, **self.attributes)

    def as_segment(self, number: int, parts: Sequence[str] = (), target: str | None = None) -> str:
        """The element as one of the models in a MiningModel."""
        schema = [element("MiningField", name=name) for name in dict.fromkeys(self.reads)]
        if target is not None:
            schema.insert(0, element("MiningField", name=target, usageType="target"))
        return element("Segment", TRUE, self.written(schema, parts), id=number)


def combined(method: str, function: str, segments: Sequence[str], reads: Iterable[str]) -> Body:
    """A MiningModel, whose segments are added up ("sum") or run in turn ("modelChain")."""
    return Body("MiningModel", function, [element("Segmentation", *segments, multipleModelMethod=method)], reads)


def regression(fields: Fields, form: Linear, mix: Array, labels: Sequence[Any] = ()) -> Body:
    """A RegressionModel for the form's outputs, each times its entry of `mix`.

    With two `labels`, that sum is the log-odds of the second, and the model is a logistic regression.
    """
    weights, intercept = form.weights @ mix, float(form.bias @ mix)
    numeric: dict[str, float] = {}
    categorical: dict[tuple[str, Any], float] = {}
    for step in fields.steps:
        if isinstance(step, Number):
            if weights[step.start]:
                name = fields.scaled(step)
                numeric[name] = numeric.get(name, 0) + float(weights[step.start])
            continue
        points = step.rows @ weights[step.start : step.start + step.rows.shape[1]]
        if field_type(step.source) != "double" and step.keys:
            # A missing level adds nothing in PMML, so the other levels count from it.
            intercept += float(points[MISSING])
            for key, own in zip(keys_of(step.source, step.keys), points[FIRST_KEY:] - points[MISSING], strict=True):
                categorical[step.source.name, key] = categorical.get((step.source.name, key), 0) + float(own)
        elif points.any():
            name = fields.looked_up(step, points)
            numeric[name] = numeric.get(name, 0) + 1.0

    categorical = {pair: weight for pair, weight in categorical.items() if weight}
    predictors = [element("NumericPredictor", name=name, coefficient=weight) for name, weight in numeric.items()]
    for (name, key), weight in categorical.items():
        predictors.append(element("CategoricalPredictor", name=name, value=key, coefficient=weight))
    reads = fields.at_least_one([*numeric, *(name for name, _ in categorical)])
    if not labels:
        return Body(
            "RegressionModel", "regression", [element("RegressionTable", *predictors, intercept=intercept)], reads
        )
    tables = [
        element("RegressionTable", *predictors, intercept=intercept, targetCategory=labels[1]),
        element("RegressionTable", intercept=0, targetCategory=labels[0]),
    ]
    return Body("RegressionModel", "classification", tables, reads, {"normalizationMethod": "logit"})


def first_match(function: str, branches: Sequence[tuple[str, Any]], reads: Iterable[str]) -> Body:
    """A TreeModel of one level, which gives the result beside the first predicate that holds."""
    nodes = [element("Node", predicate, score=result) for predicate, result in branches]
    return Body("TreeModel", function, [element("Node", TRUE, *nodes)], reads)


class Tests:
    """Writes the trees or the rules of one copy. A predicate that is unknown for a row counts as false."""

    def __init__(self, export: Export, fields: Fields) -> None:
        self._fields, self._conditions = fields, Conditions(export)
        self._predicate = cache(lambda test, is_left: fields.test(self._conditions.of(test, is_left)))

    def rule_set(self, rules: Rules, labels: Sequence[Any]) -> Body:
        """A RuleSetModel, in which the first rule that holds decides."""
        written, reads = [], list[str]()
        for rule, outcome in enumerate(rules.outcomes):
            conditions = rules.conditions(rule) if rule < rules.size - 1 else ()
            predicates = [self._side(at, not rules.above[at], reads) for at in conditions]
            written.append(element("SimpleRule", compound("and", predicates), id=rule + 1, score=labels[outcome]))
        method = element("RuleSelectionMethod", criterion="firstHit")
        return Body("RuleSetModel", "classification", [element("RuleSet", method, *written)], reads)

    def trees(self, trees: Trees, results: Array, function: str, score: Callable[[float], Any] = float) -> list[Body]:
        """A TreeModel for each tree, which gives the `score` of the one of `results` at the leaf that a row reaches."""
        chains = Chains(trees, results)

        def node(at: int, predicate: str, reads: list[str]) -> str:
            leaving, last = chains.chain(at)
            if not leaving:
                return element("Node", predicate, score=score(last))
            children = [node(child, self._side(split, is_left, reads), reads) for split, is_left, child in leaving]
            return element("Node", predicate, *children, element("Node", TRUE, score=score(last)))

        def tree(root: int) -> Body:
            reads: list[str] = []
            content = [node(root, TRUE, reads)]
            return Body("TreeModel", function, content, self._fields.at_least_one(reads))

        return [tree(root) for root in trees.roots.tolist()]

    def sum_of_trees(self, trees: Trees, mix: Array) -> Body:
        """The form's outputs, each times its entry of `mix`: one TreeModel, or a MiningModel that adds several."""
        tree_mixes = mix[trees.outputs[:, None] + np.arange(trees.values.shape[1])]
        results = (trees.values * tree_mixes[tree_of_node(trees)]).sum(axis=1)
        bias = float(trees.bias @ mix)
        if len(trees.roots) == 1:
            return self.trees(trees, results + bias, "regression")[0]

        used = attrs.evolve(trees, roots=trees.roots[tree_mixes.any(axis=1)])
        start = Body("TreeModel", "regression", [element("Node", TRUE, score=bias)], self._fields.at_least_one([]))
        bodies = [*self.trees(used, results, "regression"), start]
        segments = [body.as_segment(number) for number, body in enumerate(bodies, 1)]
        return combined("sum", "regression", segments, [name for body in bodies for name in body.reads])

    def _side(self, test: int, is_left: bool, reads: list[str]) -> str:
        name, predicate = self._predicate(self._conditions.tests[test], is_left)
        reads.append(name)
        return str(predicate)
