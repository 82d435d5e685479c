"""A program: named outputs, and the steps that they are computed from."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import attrs
import numpy as np

from copista._base.arrays import Array, Points
from copista._program.expression import Cell, Evaluator, Expression, If, Step, as_expressions, call, nodes_of, rewritten

CERTAIN = 32.0  # a class whose log score leads by this much has a probability of 1, in float32


@attrs.frozen(eq=False)
class Output:
    """One thing that a program answers. A missing value means that the row has no such answer."""

    kind: ClassVar[str] = "output"
    name: str
    type: Literal["label", "number", "set"]
    values: tuple[Expression, ...] = attrs.field(converter=as_expressions)
    """For a label, its class code. For a number, the number, or a score for each class. For a set, a condition for
    each of `labels`."""
    labels: tuple[Any, ...] = ()
    """The label for each class code. They are not known yet while a run works on the copy."""
    log_scores: tuple[Expression, ...] = attrs.field(default=(), converter=as_expressions)
    """For a label, numbers whose softmax gives the copy's own probabilities. With none, the label is certain."""

    def class_scores(self, classes: int) -> tuple[Expression, ...]:
        """`log_scores`, or those of a certain label."""
        return self.log_scores or tuple(If([call("==", self.values[0], at)], [0], -CERTAIN) for at in range(classes))


def _as_outputs(outputs: Iterable[Output]) -> tuple[Output, ...]:
    return tuple(outputs)


@attrs.frozen(eq=False, slots=False)
class Program:
    """A whole calculation, from a point to each output."""

    kind: ClassVar[str] = "program"
    outputs: tuple[Output, ...] = attrs.field(converter=_as_outputs)

    @cached_property
    def nodes(self) -> list[Expression]:
        """Every node once, with each after its operands."""
        return nodes_of(value for output in self.outputs for value in (*output.values, *output.log_scores))

    @cached_property
    def steps(self) -> dict[Step, str]:
        """The steps in the order of the calculation, each with a name that no other has."""
        names: dict[str, Step] = {}
        for step in (node for node in self.nodes if isinstance(node, Step)):
            name, repeat = step.name, 1
            while name in names:
                repeat += 1
                name = f"{step.name} {repeat}"
            names[name] = step
        return {step: name for name, step in names.items()}

    @cached_property
    def columns(self) -> list[int]:
        """The positions of the columns that it reads."""
        return sorted({node.column for node in self.nodes if isinstance(node, Cell)})

    def evaluate(self, points: Points) -> dict[str, Array]:
        """For each output, a float64 column for each of its values."""
        ends = np.cumsum([len(output.values) for output in self.outputs])
        parts = np.split(self._evaluator(points), ends[:-1], axis=1)
        return {output.name: part for output, part in zip(self.outputs, parts, strict=True)}

    def rewritten(self, change: Callable[[Expression], Expression]) -> Self:
        """The program with every node passed through `change`, from the operands up."""
        given = [value for output in self.outputs for value in (*output.values, *output.log_scores)]
        changed = iter(rewritten(given, change))

        def of(output: Output) -> Output:
            values, log_scores = ([next(changed) for _ in some] for some in (output.values, output.log_scores))
            return attrs.evolve(output, values=values, log_scores=log_scores)

        return type(self)(tuple(map(of, self.outputs)))

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator([value for output in self.outputs for value in output.values])
