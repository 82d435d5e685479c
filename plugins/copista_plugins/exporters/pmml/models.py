"""Expressions that have the pattern of one of PMML's model elements."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import attrs
import numpy as np

from copista import Space
from copista.programs import ByBand, ByLevel, Call, Cell, Expression, If, Number, Step
from copista_plugins.exporters.pmml.expressions import Expressions
from copista_plugins.exporters.pmml.fields import keys_of
from copista_plugins.exporters.pmml.markup import TRUE, element
from copista_plugins.tabulating import Sums, Term, terms_of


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

    def as_segment(self, number: int, any_field: str, parts: Sequence[str] = (), target: str | None = None) -> str:
        """The element as one of the models in a MiningModel. One that reads no field must still list `any_field`."""
        schema = [element("MiningField", name=name) for name in dict.fromkeys(self.reads) or [any_field]]
        if target is not None:
            schema.insert(0, element("MiningField", name=target, usageType="target"))
        return element("Segment", TRUE, self.written(schema, parts), id=number)


def combined(method: str, function: str, segments: Sequence[str], reads: Iterable[str]) -> Body:
    """A MiningModel, whose segments are added up ("sum") or run in turn ("modelChain")."""
    return Body("MiningModel", function, [element("Segmentation", *segments, multipleModelMethod=method)], reads)


def regression(fields: Expressions, total: Expression, labels: Sequence[Any] = ()) -> Body:
    """A RegressionModel for a sum. With two `labels`, the sum is the log-odds of the second."""
    intercept, numeric, categorical = 0.0, dict[str, float](), dict[tuple[str, Any], float]()
    for term in terms_of(total):
        match term:
            case Number(float(value)):
                intercept += value
            case ByLevel(Cell(column) as key, levels, values, Number(float(other))) if fields.is_categorical(key):
                # A missing level adds nothing in PMML, so the other levels count from it.
                intercept += other
                for level, own in zip(keys_of(fields.inputs[column], levels), values, strict=True):
                    pair = fields.field_of(key), level
                    categorical[pair] = categorical.get(pair, 0) + getattr(own, "value", 0) - other
            case _:
                name = fields.number_field(term, "term")
                numeric[name] = numeric.get(name, 0) + 1.0

    predictors = [element("NumericPredictor", name=name, coefficient=weight) for name, weight in numeric.items()]
    for (name, key), weight in categorical.items():
        predictors.append(element("CategoricalPredictor", name=name, value=key, coefficient=weight))
    reads = [*numeric, *(name for name, _ in categorical)]
    if not labels:
        return Body(
            "RegressionModel", "regression", [element("RegressionTable", *predictors, intercept=intercept)], reads
        )
    tables = [
        element("RegressionTable", *predictors, intercept=intercept, targetCategory=labels[1]),
        element("RegressionTable", intercept=0, targetCategory=labels[0]),
    ]
    return Body("RegressionModel", "classification", tables, reads, {"normalizationMethod": "logit"})


def tree(fields: Expressions, root: Expression, labels: Sequence[Any] = ()) -> Body:
    """A TreeModel for nested `If`s. With `labels` they give class codes, and otherwise constants."""
    reads: list[str] = []
    score: Callable[[float], Any] = (lambda code: labels[int(code)]) if labels else float

    def node(value: Expression, predicate: str) -> str:
        if isinstance(value, Number):
            return element("Node", predicate, score=None if value.value is None else score(value.value))
        if isinstance(value, If):
            pairs = zip(value.conditions, value.values, strict=True)
            children = [node(own, fields.predicate(condition, reads)) for condition, own in pairs]
            return element("Node", predicate, *children, node(value.otherwise, TRUE))
        tests = [fields.predicate(Call("==", [value, Number(code)]), reads) for code in range(len(labels))]
        return element("Node", predicate, *(node(Number(code), test) for code, test in enumerate(tests)))

    content = [node(root, TRUE)]
    return Body("TreeModel", "classification" if labels else "regression", content, reads)


def sum_of_trees(fields: Expressions, total: Expression, any_field: str) -> Body:
    """One TreeModel, or a MiningModel that adds several."""
    bodies = [tree(fields, term) for term in terms_of(total)]
    if len(bodies) == 1:
        return bodies[0]
    segments = [body.as_segment(number, any_field) for number, body in enumerate(bodies, 1)]
    return combined("sum", "regression", segments, [any_field, *(name for body in bodies for name in body.reads)])


def rule_set(fields: Expressions, rules: If, labels: Sequence[Any]) -> Body:
    """A RuleSetModel, in which the first rule that holds decides."""
    reads: list[str] = []
    predicates = [*(fields.predicate(condition, reads) for condition in rules.conditions), TRUE]
    codes = [getattr(value, "value", 0) for value in (*rules.values, rules.otherwise)]
    written = [
        element("SimpleRule", predicate, id=number, score=labels[int(code)])
        for number, (predicate, code) in enumerate(zip(predicates, codes, strict=True), 1)
    ]
    method = element("RuleSelectionMethod", criterion="firstHit")
    return Body("RuleSetModel", "classification", [element("RuleSet", method, *written)], reads)


def card_of(node: Expression, space: Space) -> Sums | None:
    """The tables of a step that only adds up tables of constants."""
    if not isinstance(node, Step) or not any(isinstance(term, ByBand | ByLevel) for term in terms_of(node.value)):
        return None
    sums = Sums.of([node.value], space)
    return sums if sums and sums.is_card and not np.isnan(sums.lines).any() else None


def scorecard(fields: Expressions, card: Sums, reasons_for: str | None = None) -> Body:
    """With reason codes if `reasons_for` is "low" or "high". A column's reason code is its name."""
    characteristics, reads = [], list[str]()
    for term in card.terms:
        name, best = fields.field_of(term.cells.quantity), (np.min if reasons_for == "high" else np.max)(term.values)
        lines = [(fields.predicate(test, reads), own) for test, own in _lines(term)]
        attributes = [element("Attribute", test, partialScore=own) for test, own in lines]
        attributes.append(element("Attribute", TRUE, partialScore=float(term.values[-1, 0])))
        reason = {"reasonCode": name, "baselineScore": float(best)} if reasons_for else {}
        characteristics.append(element("Characteristic", *attributes, name=name, **reason))
    settings: dict[str, object] = {"initialScore": float(card.base[0]), "useReasonCodes": bool(reasons_for)}
    if reasons_for:
        settings["reasonCodeAlgorithm"] = "pointsAbove" if reasons_for == "high" else "pointsBelow"
        settings["baselineMethod"] = "min" if reasons_for == "high" else "max"
    return Body("Scorecard", "regression", [element("Characteristics", *characteristics)], reads, settings)


def _lines(term: Term) -> list[tuple[Expression, float]]:
    """The last line, which is left out, is for a missing value and whatever has its points."""
    lines = [mask for mask in term.cells.lines(term.values) if not mask[-1]]
    return [(term.cells.condition(mask), float(term.values[mask.argmax(), 0])) for mask in lines]
