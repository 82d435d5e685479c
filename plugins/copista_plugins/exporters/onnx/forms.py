"""Each form as nodes of an ONNX graph."""

from typing import Any

import attrs
import numpy as np
from onnx import numpy_helper

from copista.forms import Form, Kernel, Linear, Network, Trees
from copista_plugins.exporters.activations import activation
from copista_plugins.exporters.onnx.graph import ML, Graph
from copista_plugins.exporters.trees import levels, node_scores, tree_of_node


def outputs_of(graph: Graph, features: str, form: Form) -> str:
    """The tensor of the form's outputs, given that of its float32 features."""
    if isinstance(form, Network):
        for layer in form.layers[:-1]:
            features = activation(form).onnx(graph, _layer(graph, features, layer, np.float32))
        return _layer(graph, features, form.layers[-1], np.float32)
    features = graph.cast(features, np.float64)
    if isinstance(form, Trees):
        return _one_tree(graph, features, form) if len(form.roots) == 1 else _trees(graph, features, form)
    if isinstance(form, Kernel):
        centres = form.centres.astype(float)
        exponent = _layer(graph, features, Linear(2 * centres.T, -(centres**2).sum(axis=1)), np.float64)
        exponent = graph.add("Sub", exponent, graph.add("ReduceSumSquare", features, axes=[1]))
        bumps = graph.add("Exp", graph.add("Mul", exponent, float(form.gamma)))
        if isinstance(form.output, Network):
            bumps = graph.cast(bumps, np.float32)
        return outputs_of(graph, bumps, form.output)
    assert isinstance(form, Linear)
    return _layer(graph, features, form, np.float64)


def _layer(graph: Graph, signal: str, layer: Linear, dtype: Any) -> str:
    weights = layer.weights if len(layer.weights) else np.zeros((1, len(layer.bias)))
    return graph.add("Add", graph.add("MatMul", signal, weights.astype(dtype)), layer.bias.astype(dtype))


def _one_tree(graph: Graph, features: str, tree: Trees) -> str:
    """ONNX's trees give float32, which could move a score across a threshold. So this one gives its leaf's number."""
    numbers = np.arange(len(tree.left))[:, None]
    numbered = attrs.evolve(tree, values=numbers, outputs=np.zeros(1, np.int32), bias=np.zeros(1))
    leaf = graph.cast(_trees(graph, features, numbered), np.int64)
    return graph.add("Flatten", graph.add("Gather", node_scores(tree), leaf))


def _trees(graph: Graph, features: str, trees: Trees) -> str:
    tree = tree_of_node(trees)
    # ONNX wants each tree's nodes together, its root first, and numbered from 0.
    nodes = np.concatenate(levels(trees))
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
        domain=ML,
        n_targets=len(trees.bias),
        nodes_values_as_tensor=numpy_helper.from_array(np.where(is_split, trees.threshold[nodes], 0).astype(float)),
        target_weights_as_tensor=numpy_helper.from_array(trees.values[leaves].astype(float).ravel()),
    )
    for name, values in listed.items():  # make_node would look at the type of each of millions of items
        kind, field = ("STRINGS", "strings") if name == "nodes_modes" else ("INTS", "ints")
        graph.nodes[-1].attribute.add(name=name, type=kind, **{field: values.tolist()})
    return graph.add("Add", graph.cast(totals, np.float64), trees.bias.astype(float))
