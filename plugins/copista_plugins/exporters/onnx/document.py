"""The whole ONNX file: from the columns to the features, through the form, to the scores and the label."""

import json
from functools import cache
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from copista import InputError, Model
from copista.forms import Trees
from copista_plugins.exporters.arithmetic import Arithmetic
from copista_plugins.exporters.features import FIRST_KEY, LARGEST, MISSING, OTHER, Number, Table, steps
from copista_plugins.exporters.onnx.forms import outputs_of
from copista_plugins.exporters.onnx.graph import ML, Graph
from copista_plugins.exporters.scoring import Curve, Scoring
from copista_plugins.exporters.trees import decided
from copista_plugins.exporters.values import inputs, typed_labels

_OPSETS = {"": 17, ML: 3}
_IR_VERSION = 8
_MOST_BYTES = 2**31 - 1
_OPERATORS = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div"}


def serialised(model: Model) -> bytes:
    """The bytes of the file."""
    graph = Graph(model.space.names)
    outputs = _outputs(graph, model, _features(graph, model))
    if sum(part.ByteSize() for part in (*graph.nodes, *graph.constants)) > 0.99 * _MOST_BYTES:
        raise InputError(
            "this copy is too large for ONNX, whose files hold 2 GiB. Export to .c, or make a smaller copy."
        )

    types = {
        source.name: TensorProto.STRING if source.kind == "text" else TensorProto.DOUBLE for source in inputs(model)
    }
    columns = [helper.make_tensor_value_info(name, kind, ["rows", 1]) for name, kind in types.items()]
    proto = helper.make_model(
        helper.make_graph(graph.nodes, "copy", columns, outputs, graph.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="copista",
    )
    helper.set_model_props(proto, _metadata(model))
    return bytes(proto.SerializeToString())


def _metadata(model: Model) -> dict[str, str]:
    """What the graph's types do not tell: which inputs are dates, and which label each score belongs to."""
    metadata: dict[str, Any] = {}
    if dates := [column for column in model.space.columns if column.type == "date"]:
        metadata["date_columns"] = {
            column.name: {key: getattr(column, key) for key in ("format", "timezone")} for column in dates
        }
    scoring = Scoring.of(model)
    if scoring and scoring.count > 1 and scoring.count == len(model.labels):
        metadata["labels"] = list(model.labels)
    return {key: json.dumps(value) for key, value in metadata.items()}


def _features(graph: Graph, model: Model) -> str:
    def finite(value: str) -> str:
        return graph.add("Where", graph.add("Less", graph.add("Abs", value), np.inf), value, np.nan)

    arithmetic = Arithmetic(
        column=lambda source: source.name,
        number=graph.constant,
        operation=lambda operator, left, right: graph.add(_OPERATORS[operator], left, right),
        finite=finite,
    )
    value_of = cache(arithmetic.written)
    blocks = [
        _scaled(graph, step, value_of(step.source))
        if isinstance(step, Number)
        else _looked_up(graph, step, value_of(step.source))
        for step in steps(model)
    ]
    if not blocks:  # a form that reads nothing still gives an answer for each row, so it gets one feature of zeros
        return graph.add("ConstantOfShape", graph.add("Shape", model.space.names[0]))
    return graph.add("Concat", *blocks, axis=1)


def _scaled(graph: Graph, step: Number, value: str) -> str:
    block = step.block
    scaled = graph.add("Div", graph.add("Sub", value, float(block.shift)), float(block.scale))
    scaled = graph.cast(graph.add("Clip", scaled, -LARGEST, LARGEST), np.float32)
    scaled = graph.add("Where", graph.add("IsNaN", value), np.float32(np.nan if block.keep_missing else 0), scaled)
    for special in block.blank:
        scaled = graph.add("Where", graph.add("Equal", value, float(special)), np.float32(0), scaled)
    return scaled


def _looked_up(graph: Graph, step: Table, value: str) -> str:
    keys = step.source.typed(step.keys)
    if step.source.kind == "text":
        rows = {"": MISSING} | {key: at for at, key in enumerate(keys, FIRST_KEY)}
        listed = {"keys_strings": list(rows), "values_int64s": list(rows.values())}
        row = graph.add("LabelEncoder", value, domain=ML, default_int64=OTHER, **listed)
    else:
        matches = [graph.add("IsNaN", value), *([graph.add("Equal", value, keys)] if keys else [])]
        positions = np.arange(MISSING, len(step.rows), dtype=np.float32)[:, None]
        row = graph.add("MatMul", graph.cast(graph.add("Concat", *matches, axis=1), np.float32), positions)
        row = graph.cast(row, np.int64)
    return graph.add("Flatten", graph.add("Gather", step.rows, row))


def _outputs(graph: Graph, model: Model, features: str) -> list[Any]:
    """The prediction and then, for a copy made from scores, the scores."""
    form, scoring = model.fitted.form, Scoring.of(model)
    if scoring is None:
        outputs = outputs_of(graph, features, decided(form) if isinstance(form, Trees) else form)
        return [_label(graph, model, graph.add("ArgMax", outputs, axis=1, keepdims=0))]

    scores = _linked(graph, graph.cast(outputs_of(graph, features, form), np.float64), scoring)
    last = graph.add("Gather", scores, np.int64(scoring.count - 1), axis=1)
    if not scoring.decides:
        prediction = graph.output("prediction", last, np.float64, ["rows"])
    elif scoring.thresholds is None:
        prediction = _label(graph, model, graph.add("ArgMax", scores, axis=1, keepdims=0))
    else:
        prediction = _label(graph, model, _reached(graph, last, scoring.thresholds))
    if scoring.count == 1:
        return [prediction, graph.output("scores", last, np.float64, ["rows"])]
    return [prediction, graph.output("scores", scores, np.float64, ["rows", scoring.count])]


def _label(graph: Graph, model: Model, code: str) -> Any:
    labels = typed_labels(model)
    listed = np.array(labels, dtype={str: object, int: np.int64, bool: bool}[type(labels[0])])
    return graph.output("prediction", graph.add("Gather", listed, code), listed.dtype, ["rows"])


def _linked(graph: Graph, scores: str, scoring: Scoring) -> str:
    link = scoring.link
    if scoring.curve:
        scores = _on_curve(graph, scores, scoring.curve)
    if link.function == "logistic":
        scores = graph.add("Div", 1.0, graph.add("Add", 1.0, graph.add("Exp", graph.add("Neg", scores))))
    elif link.function == "softmax":
        scores = graph.add("Softmax", scores, axis=1)
    if link.low is not None:
        scores = graph.add("Max", scores, float(link.low))
    if link.high is not None:
        scores = graph.add("Min", scores, float(link.high))
    if link.step:
        operator, number = scoring.rounding
        count = graph.add("Floor", graph.add("Add", graph.add("Div", scores, float(link.step)), 0.5))
        scores = graph.add(_OPERATORS[operator], count, number)
    if link.complement:
        other = graph.add("Sub", 1.0, scores) if link.function == "logistic" else graph.add("Neg", scores)
        scores = graph.add("Concat", other, scores, axis=1)
    return scores


def _on_curve(graph: Graph, values: str, curve: Curve) -> str:
    piece = _reached(graph, values, curve.knots)
    slope, start, height = (graph.add("Gather", part, piece) for part in (curve.slopes, curve.starts, curve.heights))
    return graph.add("Add", graph.add("Mul", slope, graph.add("Sub", values, start)), height)


def _reached(graph: Graph, values: str, marks: Any) -> str:
    """For each value, how many of the marks it has reached."""
    last_axis = np.array([-1])
    marks = np.append(marks, np.nan)  # which nothing reaches: there may be no other mark
    reached = graph.add("GreaterOrEqual", graph.add("Unsqueeze", values, last_axis), marks)
    return graph.add("ReduceSum", graph.cast(reached, np.int64), last_axis, keepdims=0)
