"""The whole ONNX file: its inputs, its outputs and its metadata."""

import json
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from copista import InputError, Model
from copista.plugin import Export
from copista.programs import ByBand, Output, Round
from copista_plugins.exporters.onnx.graph import ML, Graph
from copista_plugins.exporters.onnx.scalars import Tensors
from copista_plugins.exporters.rewriting import simplified, tabulated
from copista_plugins.exporters.values import inputs, no_answer, typed_labels

_OPSETS = {"": 17, ML: 3}
_IR_VERSION = 8
_MOST_BYTES = 2**31 - 1


def serialised(export: Export) -> bytes:
    """The bytes of the file."""
    model, graph = export.model, Graph(export.model.space.names)
    program = simplified(export.program(tabulated(export, lambda apply: True)), (Round, ByBand))
    tensors = Tensors(graph, inputs(model), program)
    named = [(output.name, output) for output in program.outputs]
    if not model.outputs:
        named = [("prediction", program.outputs[-1]), ("scores", program.outputs[0])]
        named = named if model.learned_from == "scores" else named[:1]
    always_answers = export.guess and not model.outputs
    outputs = [_output(graph, name, output, tensors.table(output.values), always_answers) for name, output in named]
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
    """What the graph's types do not tell: which inputs are dates, and which label each score or flag belongs to."""
    metadata: dict[str, Any] = {}
    if dates := [column for column in model.space.columns if column.type == "date"]:
        metadata["date_columns"] = {
            column.name: {key: getattr(column, key) for key in ("format", "timezone")} for column in dates
        }
    outputs = model.program.outputs
    if sets := {output.name: output.labels for output in outputs if output.type == "set"}:
        metadata["members"] = sets
    if not model.outputs and 1 < len(outputs[0].values) == len(model.labels):
        metadata["labels"] = list(model.labels)
    return {key: json.dumps(value) for key, value in metadata.items()}


def _output(graph: Graph, name: str, output: Output, table: str, always_answers: bool) -> Any:
    """`table` has a column for each of the output's values."""
    shape: list[str | int] = ["rows", len(output.values)]
    if output.type != "set" and len(output.values) == 1:
        table, shape = graph.add("Squeeze", table, np.array([1])), ["rows"]
    if output.type == "number":
        return graph.output(name, table, np.float64, shape)
    labels = (False, True) if output.type == "set" else typed_labels(output.labels) or ("",)
    dtype = {str: object, int: np.int64, bool: bool if always_answers else np.int8}[type(labels[0])]
    listed = np.array([*labels, no_answer(labels)], dtype=dtype)
    codes = graph.cast(graph.add("Where", graph.add("IsNaN", table), -1.0, table), np.int64)
    return graph.output(name, graph.add("Gather", listed, codes), listed.dtype, shape)
