"""The whole PMML document: which model types hold a copy, and what they give out."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from copista.forms import Fitted, Linear, Trees
from copista.plugin import Export
from copista.programs import Call, Expansion, Expression, If, Number, Output, Part, Program, Step, call, nodes_of
from copista_plugins.exporters.pmml import models
from copista_plugins.exporters.pmml.expressions import Expressions, bands
from copista_plugins.exporters.pmml.fields import data_field, mining_field
from copista_plugins.exporters.pmml.markup import apply, data_type, element, field
from copista_plugins.exporters.pmml.models import Body
from copista_plugins.exporters.results import SEPARATOR, results_of
from copista_plugins.exporters.rewriting import chained, guarded, simplified, tabulated, with_steps
from copista_plugins.exporters.values import Names, inputs, spelled, typed_labels

_NAMESPACE = "http://www.dmg.org/PMML-4_4"
_MOST_REASONS = 4


class Document:
    """Writes one copy. `reasons_for` says whether a scorecard's reason codes explain a "low" or a "high" total.

    PMML has its own way to give no answer for a row that is ruled out, so the program has no test for that.
    """

    def __init__(self, export: Export, reasons_for: str) -> None:
        self._export, self._model, self._reasons_for = export, export.model, reasons_for
        self._lowered = tabulated(export, lambda apply: True)
        self._program = with_steps(chained(guarded(simplified(self._lowered), lambda cell: True)))
        self._results = results_of(self._model, self._program)
        self._names = Names([*self._model.space.names, *(result.name for result in self._results)])
        self._fields = Expressions(inputs(self._model), self._names)
        self._target, self._any_field = self._names.free("target"), self._model.space.names[0]
        self._labels = self._labels_of(self._results[-1])

    def text(self) -> str:
        """The XML."""
        body, outputs = self._body()
        read, sources = self._model.program.columns, self._fields.inputs
        schema = [element("MiningField", name=self._target, usageType="target")]
        schema += [mining_field(source, at in read and not self._export.guess) for at, source in enumerate(sources)]
        columns = [data_field(source, at in read) for at, source in enumerate(sources)]
        parts = [element("Output", *outputs)] if outputs else []
        root = element(
            "PMML",
            element("Header", element("Application", name="copista"), description="A copy of a model."),
            element("DataDictionary", self._target_field(body), *columns),
            body.written(schema, [*parts, *_transformations(self._fields.early)]),
            xmlns=_NAMESPACE,
            version="4.4",
        )
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{root}\n'

    def _body(self) -> tuple[Body, list[str]]:
        """The model, and its output fields."""
        fields, is_label_alone = self._fields, self._model.learned_from == "labels" and not self._model.outputs
        match self._lowered.outputs[0].values:
            case (Call("argmax", (Part(apply), Part())),) if is_label_alone and isinstance(apply.form, Linear):
                weights, bias = apply.form.weights @ [[-1.0], [1]], np.diff(apply.form.bias)
                (lead,) = Expansion(attrs.evolve(apply, form=Linear(weights, bias))).scores()
                return models.regression(fields, lead, self._labels), [
                    *self._reading_all(),
                    self._label_output(self._results[0]),
                ]

        totals = self._totals()
        fields.given = {node: self._names.free(node.name if isinstance(node, Step) else "output") for node in totals}
        if len(totals) == 1 and (isinstance(totals[0], Step) or not is_label_alone):
            return self._with_output_fields(totals[0])
        if not totals:
            return self._last_model()
        segments = [
            self._model_of(node).as_segment(
                number, self._any_field, [element("Output", _number_output(name, None, False))]
            )
            for number, (node, name) in enumerate(fields.given.items(), 1)
        ]
        last, outputs = self._last_model()
        known = [*self._model.space.names, *fields.early, *fields.given.values()]
        parts = [element("Output", *outputs), *_transformations(fields.late)]
        segments.append(attrs.evolve(last, reads=known).as_segment(len(segments) + 1, "", parts, self._target))
        return models.combined("modelChain", last.function, segments, ()), []

    def _totals(self) -> list[Expression]:
        """The values that get a model element of their own: the scores of forms, and the totals of cards."""
        totals: list[Expression] = []
        for node in self._program.nodes:
            if isinstance(node, Part) and node not in totals:
                totals.append(node)
        cards = [step for step in self._program.steps if models.card_of(step, self._model.space)]
        # The model elements cannot read each other, so a card that reads or feeds another is left as an expression.
        inner = {id(node) for total in (*totals, *cards) for node in nodes_of(total.operands)}
        outer = {id(card) for card in cards if any(isinstance(node, Part) for node in nodes_of([card]))}
        return totals + [card for card in cards if id(card) not in inner | outer]

    def _model_of(self, total: Expression, reasons_for: str | None = None) -> Body:
        if card := models.card_of(total, self._model.space):
            return models.scorecard(self._fields, card, reasons_for)
        assert isinstance(total, Part)
        expanded = Program([Output("total", "number", [Expansion(total.apply).score(total.index)])])
        if isinstance(total.apply.form, Linear):
            return models.regression(self._fields, expanded.outputs[0].values[0])
        return models.sum_of_trees(self._fields, chained(expanded).outputs[0].values[0], self._any_field)

    def _with_output_fields(self, total: Expression) -> tuple[Body, list[str]]:
        """The one total is the whole model, and its output fields compute the rest."""
        card = models.card_of(total, self._model.space)
        body, results = self._model_of(total, self._reasons_for), list(map(self._result_output, self._results))
        outputs = [_number_output(self._fields.given[total], None, is_final=bool(card))]
        outputs += [_number_output(name, expression, False) for name, expression in self._fields.late.items()]
        kind = {"optype": "categorical", "dataType": "string", "feature": "reasonCode"}
        ranks = range(1, min(len(card.terms), _MOST_REASONS) + 1) if card and not self._model.outputs else ()
        reasons = [element("OutputField", name=self._names.free(f"reason_{rank}"), **kind, rank=rank) for rank in ranks]
        return body, [*self._reading_all(), *outputs, *results, *reasons]

    def _last_model(self) -> tuple[Body, list[str]]:
        """The model that gives the prediction. With several outputs, the output fields give them all."""
        *scores, prediction = self._results
        if self._model.outputs:
            return models.tree(self._fields, Number(0)), [
                *self._reading_all(),
                *map(self._result_output, self._results),
            ]
        (value,), copy = prediction.values, self._model.copy
        outputs = [*self._reading_all(), *map(self._result_output, scores)]
        if prediction.type == "number":
            return models.regression(self._fields, Step("number", value)), [
                *outputs,
                _number_output(prediction.name, None),
            ]
        is_tree = self._fields.given or (isinstance(copy, Fitted) and isinstance(copy.form, Trees))
        if isinstance(value, If) and all(map(_is_code, (*value.values, value.otherwise))) and not is_tree:
            return models.rule_set(self._fields, value, self._labels), [*outputs, self._label_output(prediction)]
        return models.tree(self._fields, value, self._labels), [*outputs, self._label_output(prediction)]

    def _result_output(self, result: Output) -> str:
        fields = self._fields
        if result.type == "number":
            return _number_output(result.name, field(fields.number_field(result.values[0])))
        if result.type == "label":
            return self._label_output(result, _label_of(fields.number_field(result.values[0]), self._labels_of(result)))
        flags = [fields.field_of(If([value], [1], 0), "member") for value in result.values]
        texts = [""]
        for at, (flag, label) in enumerate(zip(flags, result.labels, strict=True)):
            is_later = If([call("and", result.values[at], Call("or", result.values[:at]))], [1], 0) if at else None
            texts += [_label_of(fields.field_of(is_later, "separator"), ["", SEPARATOR])] if is_later else []
            texts.append(_label_of(flag, ["", spelled(label)]))
        empty = _label_of(fields.field_of(Number(0)), [""])
        joined = apply("concat", empty, empty, *texts[1:])
        return _output(result.name, joined, optype="categorical", dataType="string")

    def _label_output(self, result: Output, expression: str | None = None) -> str:
        return _output(result.name, expression, optype="categorical", dataType=data_type(self._labels_of(result)[0]))

    def _labels_of(self, result: Output) -> tuple[Any, ...]:
        """The labels in one type. Evaluators hold an integer in 32 bits, and pypmml makes false of no boolean."""
        labels = typed_labels(result.labels)
        is_too_large = any(isinstance(label, int) and abs(label) >= 2**31 for label in labels)
        could_mislead = not self._export.guess and any(isinstance(label, bool) for label in labels)
        return tuple(map(spelled, labels)) if is_too_large or could_mislead else labels

    def _reading_all(self) -> list[str]:
        """An output field that reads each checked column. JPMML checks a value only when it is read."""
        names = [self._model.space.names[at] for at in self._model.program.columns if not self._export.guess]
        counts = [apply("if", apply("isMissing", field(name)), 1, 0) for name in names]
        return [_number_output(self._names.free("missing values"), apply("sum", 0, *counts), False)] if names else []

    def _target_field(self, body: Body) -> str:
        if body.function == "regression":
            return element("DataField", name=self._target, optype="continuous", dataType="double")
        values = [element("Value", value=label) for label in self._labels]
        return element(
            "DataField", *values, name=self._target, optype="categorical", dataType=data_type(self._labels[0])
        )


def _is_code(node: Expression) -> bool:
    return isinstance(node, Number) and node.value is not None


def _label_of(code: str, labels: Sequence[Any]) -> str:
    """The expression for the label whose code is in a field. The last band only gives the others an end."""
    cuts = [at + 0.5 for at in range(len(labels))]
    return bands(code, cuts, [*labels, labels[-1]], [False] * len(cuts), dataType=data_type(labels[0]))


def _transformations(definitions: Mapping[str, str]) -> list[str]:
    derived = [
        element("DerivedField", expression, name=name, optype="continuous", dataType="double")
        for name, expression in definitions.items()
    ]
    return [element("LocalTransformations", *derived)] if derived else []


def _number_output(name: str, expression: str | None, is_final: bool = True) -> str:
    return _output(name, expression, optype="continuous", dataType="double", isFinalResult=None if is_final else False)


def _output(name: str, expression: str | None, **attributes: Any) -> str:
    """An output field with the value of an expression or, without one, with what the model itself predicts."""
    if expression is None:
        return element("OutputField", name=name, feature="predictedValue", **attributes)
    return element("OutputField", expression, name=name, feature="transformedValue", **attributes)
