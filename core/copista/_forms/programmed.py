"""Copies that are programs."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from copista._base.arrays import Array, Labels, Points, same_numbers
from copista._forms.apply import Apply
from copista._forms.cutoffs import Cutoffs
from copista._forms.fitted import Plain
from copista._forms.regressor import Regressor
from copista._program.expression import Evaluator, Number, nodes_of
from copista._program.program import Output, Program
from copista._space.space import Space


@attrs.frozen(eq=False, slots=False)
class Programmed(Plain):
    """A copy of labels. Its program's first output is the label."""

    program: Program
    classes: int = 1
    """How many classes the original has given."""
    details: Mapping[str, Any] = attrs.field(factory=dict)

    def predict(self, points: Points) -> Labels:
        return self._values(points)[:, 0].astype(np.intp)

    def scores(self, points: Points) -> Array:
        return self._class_scores(points)

    def lowered(self, space: Space) -> Program:
        return self.program

    @property
    def size(self) -> int:
        """Its rules, leaves, cells and other constants, without the thresholds, and the size of each opaque form."""
        nodes = nodes_of(value for output in self.program.outputs for value in output.values)
        operands = (operand for node in nodes if not node.is_condition for operand in node.operands)
        constants = sum(isinstance(operand, Number) and operand.value is not None for operand in operands)
        return max(constants + sum(node.form.size for node in nodes if isinstance(node, Apply)), 1)

    def _values(self, points: Points) -> Array:
        return self.program.evaluate(points)[self.program.outputs[0].name]

    @cached_property
    def _class_scores(self) -> Evaluator:
        return Evaluator(self.program.outputs[0].class_scores(self.classes))


@attrs.frozen(eq=False, slots=False)
class ProgrammedRegressor(Regressor, Programmed):
    """A copy of scores. Its program's one output is the number, or the score of each class."""

    cutoffs: Cutoffs = attrs.field(kw_only=True, factory=Cutoffs)

    def original_scores(self, points: Points) -> Array:
        return self._values(points)

    def lowered(self, space: Space) -> Program:
        return self.cutoffs.lowered(self.program.outputs[0].values)


@attrs.frozen(eq=False, slots=False)
class ProgrammedOutputs(Programmed):
    """A finished copy of several outputs, each with its own labels. Its model predicts a frame."""

    def answers(self, points: Points) -> dict[str, Array]:
        """A column for each output: labels or None, numbers or NaN, or lists of labels."""
        values = self.program.evaluate(points)
        return {output.name: _answers(output, values[output.name]) for output in self.program.outputs}

    def differences(self, points: Points, given: Sequence[Any]) -> dict[str, Array]:
        """For each output, at which points it differs from the original's `Fields`. Numbers count to nine digits."""
        found = {}
        for output, ours in zip(self.program.outputs, self.answers(points).values(), strict=True):
            theirs = [fields[output.name] for fields in given]
            if output.type == "number":
                found[output.name] = ~same_numbers(ours, theirs)
            else:
                key: Any = set if output.type == "set" else lambda label: label
                found[output.name] = np.array([key(a) != key(b) for a, b in zip(ours, theirs, strict=True)], bool)
        return found


def _answers(output: Output, values: Array) -> Array:
    """One output's values as its user gets them."""
    if output.type == "number":
        return values[:, 0]
    answers = np.empty(len(values), dtype=object)
    if output.type == "label":
        answers[:] = np.array([*output.labels, None], dtype=object)[np.nan_to_num(values[:, 0], nan=-1).astype(np.intp)]
    else:
        for row, members in enumerate(values.tolist()):
            answers[row] = [label for label, is_member in zip(output.labels, members, strict=True) if is_member]
    return answers
