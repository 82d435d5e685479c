"""An ONNX graph while it is built."""

from collections.abc import Collection
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from copista_plugins.exporters.values import unused

ML = "ai.onnx.ml"
"""The domain of the operators for trees and for text."""


class Graph:
    """Nodes and constants, under names that no column has."""

    def __init__(self, taken: Collection[str]) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._taken = set(taken)

    def add(self, operator: str, *operands: Any, **attributes: Any) -> str:
        """Add a node, and return the name of its output. An operand is the name of a tensor, or else a constant."""
        names = [operand if isinstance(operand, str) else self.constant(operand) for operand in operands]
        output = unused(f"{operator}_{len(self.nodes)}", self._taken)
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def cast(self, tensor: str, to: Any) -> str:
        """The tensor in another numpy dtype."""
        return self.add("Cast", tensor, to=helper.np_dtype_to_tensor_dtype(np.dtype(to)))

    def constant(self, value: Any) -> str:
        """Add a constant, and return its name."""
        name = unused(f"constant_{len(self.constants)}", self._taken)
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def output(self, name: str, tensor: str, dtype: Any, shape: list[str | int]) -> Any:
        """Give a tensor the name that users see, and return its declaration."""
        name = unused(name, self._taken)
        self.nodes.append(helper.make_node("Identity", [tensor], [name]))
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
