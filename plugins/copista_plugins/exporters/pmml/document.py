"""The whole PMML document: which model types hold a copy, and what they give out."""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from copista import Model
from copista.forms import Linear, Rules, Trees
from copista.plugin import Array, Export
from copista_plugins.exporters.pmml.fields import Fields, local_transformations
from copista_plugins.exporters.pmml.link import band, linked
from copista_plugins.exporters.pmml.markup import TRUE, apply, data_type, element, field, predicate
from copista_plugins.exporters.pmml.models import Body, Tests, combined, first_match, regression
from copista_plugins.exporters.pmml.scorecard import Card, is_card
from copista_plugins.exporters.scoring import Scoring, output_count
from copista_plugins.exporters.trees import decided
from copista_plugins.exporters.values import spelled, typed_labels, unused

_NAMESPACE = "http://www.dmg.org/PMML-4_4"
_MOST_REASONS = 4


def result_names(model: Model) -> tuple[str, list[str]]:
    """The names of the output fields for the prediction, and for the scores."""
    scoring = Scoring.of(model)
    scores = scoring.headings(model) if scoring and scoring.decides else []
    return unused("prediction", model.space.names), scores


def pmml_labels(model: Model) -> tuple[Any, ...]:
    """The labels in one type. Evaluators hold an integer in 32 bits, so larger ones are text."""
    labels = typed_labels(model)
    is_too_large = any(isinstance(label, int) and abs(label) >= 2**31 for label in labels)
    return tuple(map(spelled, labels)) if is_too_large else labels


class Document:
    """Writes one copy. `reasons_for` says whether a scorecard's reason codes explain a "low" or a "high" total."""

    def __init__(self, export: Export, reasons_for: str) -> None:
        self._export, self._reasons_for = export, reasons_for
        self._model, self._form = export.model, export.model.fitted.form
        self._labels, self._scoring = pmml_labels(export.model), Scoring.of(export.model)
        self._fields = Fields(export.model)
        prediction, scores = result_names(export.model)
        self._prediction, self._scores = self._fields.free(prediction), list(map(self._fields.free, scores))
        self._target = self._fields.free("target")
        self._is_card = is_card(export)
        self._tests = None if isinstance(self._form, Linear) or self._is_card else Tests(export, self._fields)

    def text(self) -> str:
        """The XML."""
        body, outputs = self._from_labels() if self._scoring is None else self._from_scores(self._scoring)
        schema = [element("MiningField", name=self._target, usageType="target")]
        schema += [
            element("MiningField", name=name, invalidValueTreatment="asMissing") for name in self._model.space.names
        ]
        parts = [element("Output", *outputs)] if outputs else []
        root = element(
            "PMML",
            element("Header", element("Application", name="copista"), description="A copy of a model."),
            element("DataDictionary", self._target_field(body), *self._fields.data_fields()),
            body.written(schema, [*parts, *self._fields.transformations()]),
            xmlns=_NAMESPACE,
            version="4.4",
        )
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{root}\n'

    def _from_labels(self) -> tuple[Body, list[str]]:
        """The model, and its output fields."""
        form, labels, outputs = self._form, self._labels, [self._label_output()]
        if len(labels) == 1:
            return first_match("classification", [(TRUE, labels[0])], ()), outputs
        if isinstance(form, Rules):
            assert self._tests
            return self._tests.rule_set(form, labels), outputs
        if isinstance(form, Trees) and self._tests and len(form.roots) == 1:
            chosen = decided(form).values.argmax(axis=1)
            return self._tests.trees(form, chosen, "classification", lambda code: labels[int(code)])[0], outputs
        if len(labels) > 2:
            return self._chain(np.eye(len(labels))), []

        difference = np.array([-1.0, 1.0])
        if isinstance(form, Linear):
            return regression(self._fields, form, difference, labels), outputs
        return self._card_of_two_classes() if self._is_card else (self._chain(difference[None]), [])

    def _card_of_two_classes(self) -> tuple[Body, list[str]]:
        """The points count towards the later of the sorted labels, as they do in `describe`."""
        later = self._model.labels.index(self._model.classes_[1])
        card = Card.of(self._export, self._fields, np.where(np.arange(2) == later, 1.0, -1.0)).in_whole_points()
        # The base becomes the cut-off. In a tie, the first class wins.
        cut = -card.base if later == 0 else math.nextafter(-card.base, math.inf)
        if all(own.is_integer() for lines in card.lines.values() for _, own in lines):
            cut = float(math.ceil(cut))
        total = self._fields.free("points")
        label = band(total, [cut], [self._labels[1 - later], self._labels[later]])
        outputs = [_number_output(total), self._label_output(label), *self._reason_outputs(card)]
        return attrs.evolve(card, base=0.0).body(self._reasons_for), outputs

    def _from_scores(self, scoring: Scoring) -> tuple[Body, list[str]]:
        """A form of one output is the whole model, and its output fields compute the rest."""
        count = output_count(self._model)
        if count > 1:
            return self._chain(np.eye(count)), []
        raw = self._fields.free("output")
        outputs = [_number_output(raw, is_final=False)]

        def define(name: str, expression: str) -> str:
            outputs.append(_number_output(name := self._fields.free(name), expression, is_final=False))
            return name

        scores = linked(scoring, [raw], define)
        outputs += map(_number_output, self._scores or [self._prediction], scores)
        if scoring.thresholds is None and scoring.count == 2:  # the second wins where it leads by any amount
            lead = define("lead", apply("-", *map(field, reversed(self._scores))))
            outputs.append(self._label_output(band(lead, [math.ulp(0)], self._labels)))
        elif scoring.decides:
            outputs.append(self._label_output(band(self._scores[-1], scoring.thresholds or (), self._labels)))
        if not self._is_card:
            return self._sum(np.ones(1)), outputs
        card = Card.of(self._export, self._fields, np.ones(1))
        return card.body(self._reasons_for), [*outputs, *self._reason_outputs(card)]

    def _chain(self, mixes: Array) -> Body:
        """A model for each mix of the form's outputs, and then a small tree that chooses the label from those."""
        names = [self._fields.free(f"output {at}") for at in range(len(mixes))]
        bodies = [self._sum(mix) for mix in mixes]
        segments = [
            body.as_segment(number, [element("Output", _number_output(name, is_final=False))])
            for number, (body, name) in enumerate(zip(bodies, names, strict=True), 1)
        ]
        segments.append(self._choice(names, len(segments) + 1))
        return combined("modelChain", "classification", segments, ())

    def _choice(self, names: Sequence[str], number: int) -> str:
        """The last segment of a chain. `names` are the fields that the segments before it gave."""
        definitions: dict[str, str] = {}

        def define(name: str, expression: str) -> str:
            definitions[name := self._fields.free(name)] = expression
            return name

        scores, thresholds = list(names), None
        if self._scoring:
            scores = [define("score", expression) for expression in linked(self._scoring, names, define)]
            thresholds = self._scoring.thresholds
        if thresholds is not None:
            tests = [predicate(scores[-1], "lessThan", float(threshold)) for threshold in thresholds]
        elif len(scores) == 1:  # the second class's score less the first's
            tests = [predicate(scores[0], "lessOrEqual", 0.0)]
        else:
            highest = field(define("highest", apply("max", *map(field, scores))))
            leads = [define("lead", apply("-", field(score), highest)) for score in scores[:-1]]
            tests = [predicate(lead, "greaterOrEqual", 0.0) for lead in leads]

        body = first_match("classification", list(zip([*tests, TRUE], self._labels, strict=True)), names)
        outputs = [*map(_number_output, self._scores, map(field, scores)), self._label_output()]
        parts = [element("Output", *outputs), *local_transformations(definitions.items())]
        return body.as_segment(number, parts, self._target)

    def _sum(self, mix: Array) -> Body:
        """A regression model for the form's outputs, each times its entry of `mix`."""
        if isinstance(self._form, Linear):
            return regression(self._fields, self._form, mix)
        if self._is_card:
            return Card.of(self._export, self._fields, mix).body()
        assert isinstance(self._form, Trees)
        assert self._tests
        return self._tests.sum_of_trees(self._form, mix)

    def _target_field(self, body: Body) -> str:
        if body.function == "regression":
            return element("DataField", name=self._target, optype="continuous", dataType="double")
        values = [element("Value", value=label) for label in self._labels]
        return element(
            "DataField", *values, name=self._target, optype="categorical", dataType=data_type(self._labels[0])
        )

    def _label_output(self, expression: str | None = None) -> str:
        return _output(self._prediction, expression, optype="categorical", dataType=data_type(self._labels[0]))

    def _reason_outputs(self, card: Card) -> list[str]:
        ranks = range(1, min(len(card.lines), _MOST_REASONS) + 1)
        kind = {"optype": "categorical", "dataType": "string", "feature": "reasonCode"}
        return [element("OutputField", name=self._fields.free(f"reason_{rank}"), **kind, rank=rank) for rank in ranks]


def _number_output(name: str, expression: str | None = None, is_final: bool = True) -> str:
    return _output(name, expression, optype="continuous", dataType="double", isFinalResult=None if is_final else False)


def _output(name: str, expression: str | None, **attributes: Any) -> str:
    """An output field with the value of an expression or, without one, with what the model itself predicts."""
    if expression is None:
        return element("OutputField", name=name, feature="predictedValue", **attributes)
    return element("OutputField", expression, name=name, feature="transformedValue", **attributes)
