"""The nodes of a program as tensors of doubles or booleans, each with one column. A constant has one row."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from copista.forms import Block, Indicators, Scaled
from copista.programs import Apply, ByLevel, Call, Cell, Expression, If, In, Number, Part, Program, Step
from copista_plugins.exporters.onnx.forms import outputs_of
from copista_plugins.exporters.onnx.graph import ML, Graph
from copista_plugins.exporters.source import LARGEST
from copista_plugins.exporters.values import Input, missing_text

_ARITHMETIC = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "floor": "Floor", "exp": "Exp", "log": "Log"}
_TESTS = {"<": "Less", "<=": "LessOrEqual", ">": "Greater", ">=": "GreaterOrEqual", "==": "Equal", "missing": "IsNaN"}
_OPERATORS = _ARITHMETIC | _TESTS | {"and": "And", "or": "Or", "not": "Not"}
_OF_ONE = ("floor", "exp", "log", "missing", "not")


class Tensors:
    """Adds a program's nodes to a graph. Both sides of an `If` are computed, which no operator fails at."""

    def __init__(self, graph: Graph, inputs: Sequence[Input], program: Program) -> None:
        self._graph, self._inputs = graph, inputs
        self._shape = graph.add("Shape", inputs[0].name)
        self._cells: dict[int, str] = {}
        self._tensors: dict[int, str] = {}
        for node in program.nodes:
            if not isinstance(node, Number):
                self._tensors[id(node)] = self._added(node)

    def table(self, nodes: Sequence[Expression]) -> str:
        """A tensor with a row for each row of the inputs, and a column for each node."""
        columns = [self._graph.add("Expand", self._of(node), self._shape) for node in nodes or [Number(0)]]
        table = self._graph.add("Concat", *columns, axis=1)
        return table if nodes else self._graph.add("Slice", table, *np.array([[0], [0], [1]]))

    def _of(self, node: Expression) -> str:
        if isinstance(node, Number):
            return self._graph.constant([[np.nan if node.value is None else node.value]])
        return self._tensors[id(node)]

    def _added(self, node: Expression) -> str:
        add = self._graph.add
        match node:
            case Cell(column):
                if column not in self._cells:
                    self._cells[column] = self._cell(self._inputs[column])
                return self._cells[column]
            case Step(_, value):
                return self._of(value)
            case In(key, members):
                return add("Less", self._position(self._of(key), members), np.int64(len(members)))
            case ByLevel(key, levels, values, otherwise):
                position, results = self._position(self._of(key), levels), (*values, otherwise)
                if all(isinstance(one, Number) for one in results):
                    return add("Gather", np.array([getattr(one, "value", None) for one in results], float), position)
                return add("GatherElements", self.table(results), add("Expand", position, self._shape), axis=1)
            case If(conditions, values, otherwise):
                result = self._of(otherwise)
                for condition, value in zip(conditions[::-1], values[::-1], strict=True):
                    result = add("Where", self._of(condition), self._of(value), result)
                return result
            case Part(apply, index):
                return add("Gather", self._of(apply), np.array([index]), axis=1)
            case Apply(inputs, blocks, form):
                features = [self._block(one, self.table([inputs[one.column]])) for one in blocks if one.width]
                # A form that reads nothing still gives an answer for each row, so it gets one feature of zeros.
                joint = add("Concat", *features, axis=1) if features else add("ConstantOfShape", self._shape)
                return self._graph.cast(outputs_of(self._graph, joint, form), np.float64)
        assert isinstance(node, Call)
        return self._call(node.function, [self._of(argument) for argument in node.arguments])

    def _call(self, function: str, arguments: list[str]) -> str:
        add = self._graph.add
        if function in ("min", "max"):  # runtimes differ in what their Min and Max make of NaN
            test = "Less" if function == "min" else "Greater"
            return reduce(lambda a, b: add("Where", add("Or", add(test, a, b), add("IsNaN", a)), a, b), arguments)
        if function == "!=":
            return add("Or", add("Less", *arguments), add("Greater", *arguments))
        if function == "power":
            result = add("Where", add("IsNaN", add("Add", *arguments)), np.nan, add("Pow", *arguments))
        elif function in _OF_ONE:
            result = add(_OPERATORS[function], *arguments)
        else:
            result = reduce(lambda left, right: add(_OPERATORS[function], left, right), arguments)
        is_number = function in _ARITHMETIC or function == "power"
        return add("Where", add("Less", add("Abs", result), np.inf), result, np.nan) if is_number else result

    def _cell(self, source: Input) -> str:
        graph, value, levels = self._graph, source.name, source.levels
        if not source.is_leveled:
            return value
        codes = np.array([*range(len(levels)), -1, np.nan])
        if source.kind == "text":
            known = {missing_text(source): len(levels) + 1} | {level: at for at, level in enumerate(levels)}
            listed = {"keys_strings": list(known), "values_int64s": list(known.values())}
            position = graph.add("LabelEncoder", value, domain=ML, default_int64=len(levels), **listed)
            return graph.add("Gather", codes, position)
        code = graph.add("Gather", codes, self._position(value, levels))
        return graph.add("Where", graph.add("IsNaN", value), value, code)

    def _position(self, value: str, listed: Sequence[float]) -> str:
        """The position of the value in the list, or the list's length."""
        graph = self._graph
        matches = graph.cast(graph.add("Equal", value, np.array([*listed, np.nan])), np.float32)
        last = (np.arange(len(listed) + 1) == len(listed)).astype(np.float32)
        return graph.add("ArgMax", graph.add("Add", matches, last), axis=1)

    def _block(self, block: Block, value: str) -> str:
        graph = self._graph
        is_missing = graph.add("IsNaN", value)
        if isinstance(block, Scaled):
            scaled = graph.add("Div", graph.add("Sub", value, float(block.shift)), float(block.scale))
            scaled = graph.cast(graph.add("Clip", scaled, -LARGEST, LARGEST), np.float32)
            scaled = graph.add("Where", is_missing, np.float32(np.nan if block.keep_missing else 0), scaled)
            for special in block.blank:
                scaled = graph.add("Where", graph.add("Equal", value, float(special)), np.float32(0), scaled)
            return scaled
        if isinstance(block, Indicators):
            keys = np.array(block.values, dtype=float)
            matches = graph.add("Or", graph.add("Equal", value, keys), graph.add("And", is_missing, np.isnan(keys)))
            return graph.cast(matches, np.float32)
        row = graph.cast(graph.add("Where", is_missing, -1.0, value), np.int64)
        return graph.add("Flatten", graph.add("Gather", block.table.astype(np.float32), row))
