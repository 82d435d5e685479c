"""Each activation of a network, in each format."""

from collections.abc import Callable
from typing import Any

import attrs

from copista.forms import Network


@attrs.frozen
class Spellings:
    """An activation of the value `x`."""

    python: str
    c: str
    onnx: Callable[[Any, str], str]
    """Given a graph and the name of a tensor, adds the nodes."""


_SELU = "1.0507009873554805 * "
_ACTIVATIONS = {
    "relu": Spellings("max(x, 0.0)", "x > 0 ? x : 0", lambda graph, x: graph.add("Relu", x)),
    "selu": Spellings(
        _SELU + "(x if x > 0 else 1.6732632423543772 * math.expm1(x))",
        _SELU + "(x > 0 ? x : 1.6732632423543772 * expm1(x))",
        lambda graph, x: graph.add("Selu", x),
    ),
    "silu": Spellings(
        "x * (1 + math.tanh(x / 2)) / 2",
        "x * (1 + tanh(x / 2)) / 2",
        lambda graph, x: graph.add("Mul", x, graph.add("Sigmoid", x)),
    ),
    "tanh": Spellings("math.tanh(x)", "tanh(x)", lambda graph, x: graph.add("Tanh", x)),
}


def activation(network: Network) -> Spellings:
    """The network's activation."""
    return _ACTIVATIONS[network.activation]
