"""A program, as its steps and tables in the order of the calculation, and as one row's values of them."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

import attrs
import numpy as np

from copista.features import printable, quoted
from copista.plugin import Array, Points
from copista.programs import (
    Apply,
    Call,
    Evaluator,
    Expression,
    If,
    Number,
    Output,
    Part,
    ProgrammedOutputs,
    Step,
    joined,
    nodes_of,
)
from copista_plugins.readable.text.explanation import Explanation, StepValue
from copista_plugins.readable.text.ranking import Ranking
from copista_plugins.readable.text.rule_list import RuleList
from copista_plugins.readable.text.subject import Subject
from copista_plugins.readable.text.words import table
from copista_plugins.tabulating import Choice, rows_of

_KINDS = {
    "trees": "an ensemble of trees",
    "network": "a neural network",
    "kernel": "a kernel model",
    "linear": "a linear model",
}


@attrs.frozen
class Line:
    """One line of a table. It has no condition if it takes every row that reaches it."""

    words: str
    condition: Expression | None
    value: str


@attrs.frozen(eq=False)
class Calculation:
    """The words for a copy that is a program. An opaque form in it is named, and not printed."""

    subject: Subject

    @cached_property
    def forms(self) -> list[Apply]:
        """The parts that cannot be printed."""
        return [node for node in self.subject.program.nodes if isinstance(node, Apply)]

    def describe(self) -> str:
        """A line or a table for each step, and then for each output."""
        lead = ["A calculation. Work out each step in turn. In a table, the first line that holds for the row counts."]
        lead += [
            f"The model is {_KINDS[apply.form.kind]} of size {apply.form.size:,}, which cannot be printed."
            for apply in self.forms
        ]
        blocks = [self._step_lines(step) for step in self._steps]
        blocks += [list(self._output_lines(output)) for output in self._outputs if not self._is_step(output)]
        lines = [*lead, ""]
        for before, block in zip([[], *blocks], blocks, strict=False):
            lines += [""] * (bool(before) and max(len(before), len(block)) > 1) + block
        return "\n".join(lines)

    def blocks(self) -> Iterator[tuple[str, list[Line]]]:
        """Each step and each output, with the lines of its table. A formula is one line that has no words."""
        wording = self.subject.wording
        for step in self._steps:
            yield wording.name(step), self._block(step.value, wording.formula)
        for output in (one for one in self._outputs if not self._is_step(one)):
            if output.type == "set":
                pairs = zip(output.labels, output.values, strict=True)
                for label, test in pairs:
                    yield f"{output.name} holds {quoted(label)}", [Line(wording.condition(test), test, "yes")]
            else:
                words = partial(self._label, output) if output.type == "label" else wording.formula
                yield from ((output.name, self._block(value, words)) for value in output.values)

    def _block(self, value: Expression, words: Callable[[Expression], str]) -> list[Line]:
        if not isinstance(value, Choice):
            return [Line("", None, words(value))]
        return [Line(when, condition, words(result)) for when, condition, result in self._rows(value)]

    def explain(self, point: Points) -> Explanation:
        """The rule that decided, if one did. Otherwise each step's value, or the columns that moved an opaque form."""
        if self._rules and self._is_ruled(point)[0]:
            return self._rules.explain(point)
        is_several = isinstance(self.subject.copy, ProgrammedOutputs)
        ranked = Explanation(self.subject.label(point), ()) if is_several else self._ranking.explain(point)
        if self.forms and not is_several:
            return ranked
        steps = [
            step for step in self._steps if not self.forms or not any(isinstance(one, Part) for one in nodes_of([step]))
        ]
        values = Evaluator(steps)(point)[0]
        lines = [
            StepValue(
                self.subject.wording.name(step), self.subject.wording.value(step, value), self._origin(step, point)
            )
            for step, value in zip(steps, values, strict=True)
        ]
        return attrs.evolve(ranked, steps=tuple(lines))

    def contributions(self, points: Points) -> Array:
        """The ranks of a rule's columns where one decided, and Shapley values elsewhere."""
        if not self._rules:
            return self._ranking.contributions(points)
        contributions, rest = self._rules.contributions(points), ~self._is_ruled(points)
        if rest.any():
            contributions[rest] = self._ranking.contributions(points[rest])
        return contributions

    @cached_property
    def _outputs(self) -> list[Output]:
        outputs = self.subject.program.outputs
        return [
            attrs.evolve(one, labels=one.labels or tuple(self.subject.labels)) if one.type == "label" else one
            for one in outputs
        ]

    @cached_property
    def _steps(self) -> list[Step]:
        """Those that the reader needs: not one that only a model reads, nor one whose name is its formula."""
        needed, waiting = set[int](), [value for output in self._outputs for value in output.values]
        while waiting:
            if id(node := waiting.pop()) not in needed and not isinstance(node, Part):
                needed.add(id(node))
                waiting += node.operands
        wording = self.subject.wording
        steps = [step for step in self.subject.program.steps if id(step) in needed]
        return [
            one for one in steps if isinstance(one.value, Choice) or wording.formula(one.value) != printable(one.name)
        ]

    @cached_property
    def _rules(self) -> RuleList | None:
        value = self._outputs[0].values[0]
        value = value.value if isinstance(value, Step) else value
        is_single = not isinstance(self.subject.copy, ProgrammedOutputs)
        return RuleList(self.subject, value) if isinstance(value, If) and is_single else None

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(self.subject)

    def _is_ruled(self, points: Points) -> Array:
        assert self._rules
        is_constant = [isinstance(value, Number) for value in (*self._rules.rules.values, self._rules.rules.otherwise)]
        return np.asarray(np.array(is_constant)[self._rules.deciding(points)])

    def _is_step(self, output: Output) -> bool:
        """Whether its values have been printed as steps of its own name already."""
        return output.type == "number" and all(
            isinstance(one, Step) and one.name.startswith(output.name) for one in output.values
        )

    def _step_lines(self, step: Step) -> list[str]:
        wording = self.subject.wording
        lines = self._lines(printable(wording.name(step)), step.value, wording.formula)
        return [f"{lines[0]}   ({step.note})", *lines[1:]] if step.note else lines

    def _output_lines(self, output: Output) -> Iterator[str]:
        name, wording = printable(output.name), self.subject.wording
        if output.type == "set":
            yield f"{name} holds each of these whose condition holds:"
            yield from table(
                [
                    [f"  {quoted(label)}", wording.condition(test)]
                    for label, test in zip(output.labels, output.values, strict=True)
                ],
                2,
            )
        else:
            words = partial(self._label, output) if output.type == "label" else wording.formula
            yield from (line for value in output.values for line in self._lines(name, value, words))

    def _lines(self, name: str, value: Expression, words: Callable[[Expression], str]) -> list[str]:
        if not isinstance(value, Choice):
            return [f"{name} = {words(value)}"]
        rows = [[f"  {condition}", words(result)] for condition, _, result in self._rows(value)]
        are_numbers = (
            all(isinstance(result, Number) for _, _, result in self._rows(value))
            and words == self.subject.wording.formula
        )
        return [f"{name}:", *table(rows, 1 if are_numbers else 2)]

    def _rows(self, value: Expression) -> Iterator[tuple[str, Expression | None, Expression]]:
        """The words of each row that a row of the space can reach, its condition, and its value."""
        wording = self.subject.wording
        for conditions, result in rows_of(value, self.subject.inputs):
            sets = [found for condition in conditions if (found := wording.set_of(condition))]
            is_only_missing = [
                not mask[:-1].any() and not (own.cells.column and own.can_be_missing) for own, mask in sets
            ]
            if not (any(is_only_missing) and result == Number(None)):
                condition = joined("and", conditions) if conditions else None
                yield wording.condition(condition) if condition else "otherwise", condition, result

    def _label(self, output: Output, code: Expression) -> str:
        if isinstance(code, Number):
            return "none" if code.value is None else quoted(output.labels[int(code.value)])
        if any(isinstance(node, Part) for node in nodes_of([code])):
            return "the model decides"
        if isinstance(code, Call) and code.function == "argmax":
            pairs = zip(output.labels, code.arguments, strict=False)
            return "the highest of " + ", ".join(
                f"{self.subject.wording.formula(score)} for {quoted(label)}" for label, score in pairs
            )
        return (
            f"of {', '.join(map(quoted, output.labels))}, counted from 0, number {self.subject.wording.formula(code)}"
        )

    def _origin(self, step: Step, point: Points) -> str:
        """Its formula, or the line of its table that holds for the point."""
        wording = self.subject.wording
        if not isinstance(step.value, Choice):
            return wording.formula(step.value)
        for words, condition, result in self._rows(step.value):
            if condition is None or Evaluator([condition])(point)[0, 0]:
                return words if isinstance(result, Number) else f"{words}: {wording.formula(result)}"
        return "no line holds"
