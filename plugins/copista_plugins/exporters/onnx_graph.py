"""Build the ONNX graph of a copy."""

from collections.abc import Collection
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from copista import InputError, Model
from copista.forms import Form, Kernel, Linear, Network, Trees
from copista_plugins.exporters.activations import activation
from copista_plugins.exporters.features import FIRST_KEY, LARGEST, MISSING, OTHER, Number, Table, steps
from copista_plugins.exporters.trees import decided, levels
from copista_plugins.exporters.values import inputs, typed_labels, unused

_ML = "ai.onnx.ml"
_OPSETS = {"": 17, _ML: 3}
_IR_VERSION = 8
_MOST_BYTES = 2**31 - 1


class Graph:
    """Nodes and constants, under names that no column has."""

    def __init__(self, taken: Collection[str]) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._taken = set(taken)

    def add(self, operator: str, *operands: Any, **attributes: Any) -> str:
        """The name of the node's output. An operand is the name of a tensor, or else a constant."""
        names = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        output = self._fresh(f"{operator}_{len(self.nodes)}")
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def cast(self, tensor: str, to: Any) -> str:
        return self.add("Cast", tensor, to=helper.np_dtype_to_tensor_dtype(np.dtype(to)))

    def _constant(self, value: Any) -> str:
        name = self._fresh(f"constant_{len(self.constants)}")
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def _fresh(self, name: str) -> str:
        return unused(name, self._taken)


def serialised(model: Model) -> bytes:
    names, labels = model.space.names, typed_labels(model)
    graph, output = Graph(names), unused("prediction", names)
    blocks = [_scaled(graph, step) if isinstance(step, Number) else _looked_up(graph, step) for step in steps(model)]
    # A form that reads nothing still gives a label for each row, so it gets one feature of zeros.
    features = (
        graph.add("Concat", *blocks, axis=1) if blocks else graph.add("ConstantOfShape", graph.add("Shape", names[0]))
    )
    best = graph.add("ArgMax", _scores(graph, features, model.fitted.form), axis=1, keepdims=0)
    listed = np.array(labels, dtype={str: object, int: np.int64, bool: bool}[type(labels[0])])
    graph.add("Gather", listed, best)
    graph.nodes[-1].output[0] = output

    columns = [
        helper.make_tensor_value_info(
            source.name, TensorProto.STRING if source.kind == "text" else TensorProto.DOUBLE, ["rows", 1]
        )
        for source in inputs(model)
    ]
    label = helper.make_tensor_value_info(output, helper.np_dtype_to_tensor_dtype(listed.dtype), ["rows"])
    if sum(part.ByteSize() for part in (*graph.nodes, *graph.constants)) > 0.99 * _MOST_BYTES:
        raise InputError(
            "this copy is too large for ONNX, whose files hold 2 GiB. Export to .c, or make a smaller copy."
        )
    proto = helper.make_model(
        helper.make_graph(graph.nodes, "copy", columns, [label], graph.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="copista",
    )
    return bytes(proto.SerializeToString())


def _scaled(graph: Graph, step: Number) -> str:
    value, block = step.source.name, step.block
    scaled = graph.add("Div", graph.add("Sub", value, float(block.shift)), float(block.scale))
    scaled = graph.cast(graph.add("Clip", scaled, -LARGEST, LARGEST), np.float32)
    scaled = graph.add("Where", graph.add("IsNaN", value), np.float32(np.nan if block.keep_missing else 0), scaled)
    for special in block.blank:
        scaled = graph.add("Where", graph.add("Equal", value, float(special)), np.float32(0), scaled)
    return scaled


def _looked_up(graph: Graph, step: Table) -> str:
    value, keys = step.source.name, step.source.typed(step.keys)
    if step.source.kind == "text":
        rows = {"": MISSING} | {key: at for at, key in enumerate(keys, FIRST_KEY)}
        listed = {"keys_strings": list(rows), "values_int64s": list(rows.values())}
        row = graph.add("LabelEncoder", value, domain=_ML, default_int64=OTHER, **listed)
    else:
        matches = [graph.add("IsNaN", value), *([graph.add("Equal", value, keys)] if keys else [])]
        positions = np.arange(MISSING, len(step.rows), dtype=np.float32)[:, None]
        row = graph.add("MatMul", graph.cast(graph.add("Concat", *matches, axis=1), np.float32), positions)
        row = graph.cast(row, np.int64)
    return graph.add("Flatten", graph.add("Gather", step.rows, row))


def _scores(graph: Graph, features: str, form: Form) -> str:
    if isinstance(form, Network):
        for layer in form.layers[:-1]:
            features = activation(form).onnx(graph, _layer(graph, features, layer, np.float32))
        return _layer(graph, features, form.layers[-1], np.float32)
    features = graph.cast(features, np.float64)
    if isinstance(form, Trees):
        return _trees(graph, features, decided(form))
    if isinstance(form, Kernel):
        centres = form.centres.astype(float)
        exponent = _layer(graph, features, Linear(2 * centres.T, -(centres**2).sum(axis=1)), np.float64)
        exponent = graph.add("Sub", exponent, graph.add("ReduceSumSquare", features, axes=[1]))
        bumps = graph.add("Exp", graph.add("Mul", exponent, float(form.gamma)))
        return _scores(graph, graph.cast(bumps, np.float32) if isinstance(form.output, Network) else bumps, form.output)
    assert isinstance(form, Linear)
    return _layer(graph, features, form, np.float64)


def _layer(graph: Graph, signal: str, layer: Linear, dtype: Any) -> str:
    weights = layer.weights if len(layer.weights) else np.zeros((1, len(layer.bias)))
    return graph.add("Add", graph.add("MatMul", signal, weights.astype(dtype)), layer.bias.astype(dtype))


def _trees(graph: Graph, features: str, trees: Trees) -> str:
    tree, order = np.full(len(trees.left), -1), levels(trees)
    tree[trees.roots] = np.arange(len(trees.roots))
    for level in order:
        splits = level[trees.left[level] >= 0]
        tree[trees.left[splits]] = tree[trees.right[splits]] = tree[splits]
    # ONNX wants each tree's nodes together, its root first, and numbered from 0.
    nodes = np.concatenate(order)
    nodes = nodes[np.argsort(tree[nodes], kind="stable")]
    number = np.zeros_like(tree)
    number[nodes] = np.arange(len(nodes)) - np.searchsorted(tree[nodes], tree[nodes])
    is_split, width = trees.left[nodes] >= 0, trees.values.shape[1]
    leaves = nodes[~is_split]
    listed = {
        "nodes_treeids": tree[nodes],
        "nodes_nodeids": number[nodes],
        "nodes_modes": np.where(is_split, b"BRANCH_LEQ", b"LEAF"),
        "nodes_featureids": trees.feature[nodes] * is_split,
        "nodes_truenodeids": number[trees.left[nodes]] * is_split,
        "nodes_falsenodeids": number[trees.right[nodes]] * is_split,
        "nodes_missing_value_tracks_true": trees.missing_left[nodes].astype(int),
        "target_treeids": np.repeat(tree[leaves], width),
        "target_nodeids": np.repeat(number[leaves], width),
        "target_ids": (trees.outputs[tree[leaves], None] + np.arange(width)).ravel(),
    }
    totals = graph.add(
        "TreeEnsembleRegressor",
        features,
        domain=_ML,
        n_targets=len(trees.bias),
        nodes_values_as_tensor=numpy_helper.from_array(np.where(is_split, trees.threshold[nodes], 0).astype(float)),
        target_weights_as_tensor=numpy_helper.from_array(trees.values[leaves].astype(float).ravel()),
    )
    for name, values in listed.items():  # make_node would look at the type of each of millions of items
        kind, field = ("STRINGS", "strings") if name == "nodes_modes" else ("INTS", "ints")
        graph.nodes[-1].attribute.add(name=name, type=kind, **{field: values.tolist()})
    return graph.add("Add", graph.cast(totals, np.float64), trees.bias.astype(float))
