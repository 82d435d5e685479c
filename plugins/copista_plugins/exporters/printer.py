"""What the printers of all formats that write expressions as text share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from copista.programs import Call, Cell, Expression, If, Number, Step

_PRECEDENCE = {
    "or": 1,
    "and": 2,
    **dict.fromkeys(["<", "<=", ">", ">=", "==", "!="], 3),
    "+": 4,
    "-": 4,
    "*": 5,
    "/": 5,
}


class Printer(ABC):
    """Writes an expression. A node that `written` does not know is written as its `simplified` form."""

    operators: ClassVar[Mapping[str, str]] = {}
    """The functions that stand between their arguments, with their spellings."""
    functions: ClassVar[Mapping[str, str]] = {}
    """A template for each other function. {0} and {1} are its arguments, and {all} is all of them."""

    def written(self, node: Expression) -> str:
        """The text of a node. A format adds its own cases before these."""
        match node:
            case Number(value):
                return self.number(value)
            case Cell() | Step():
                return self.name(node)
            case If():
                return self.choice(node)
            case Call(function, arguments) if function in self.operators:
                operands = [self.operand(one, function, at > 0) for at, one in enumerate(arguments)]
                return self.between(f" {self.operators[function]} ", operands)
            case Call(function, arguments) if function in self.functions:
                texts = [self.written(argument) for argument in arguments]
                return self.functions[function].format(*texts, all=", ".join(texts))
        if (simpler := node.simplified()) is node:
            raise NotImplementedError(f"{type(self).__name__} cannot write {node.kind}")
        return self.written(simpler)

    def operand(self, node: Expression, function: str, is_right: bool = False) -> str:
        """The text of a node beside an operator, in brackets if it needs them. The order of a sum is kept."""
        text = self.written(node)
        if isinstance(node, Call) and node.function in self.operators:
            binds = _PRECEDENCE[node.function] - _PRECEDENCE[function]
            return f"({text})" if binds < 0 or (binds == 0 and is_right) or node.function == "or" else text
        return f"({text})" if text.startswith("-") and is_right and _PRECEDENCE[function] > 3 else text

    def between(self, operator: str, operands: Sequence[str]) -> str:
        """The operands, with the operator between them."""
        return operator.join(operands)

    @abstractmethod
    def number(self, value: float | None) -> str:
        """A constant, or a missing value."""

    @abstractmethod
    def name(self, node: Cell | Step) -> str:
        """What stands for the value of a column or a step."""

    @abstractmethod
    def choice(self, node: If) -> str:
        """Text that needs no brackets beside an operator."""
