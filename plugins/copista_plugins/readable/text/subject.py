"""The copy that is being put into words, with its columns and its labels."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from copista import Space
from copista.features import printable, quoted
from copista.forms import Fitted, FittedRegressor
from copista.plugin import Array, Copy, Points, Regressor, Scored
from copista.programs import Apply, Cell, Evaluator, Expression, If, Plain, Program, Programmed, ProgrammedOutputs, Step
from copista_plugins.readable.text.explanation import Reason
from copista_plugins.readable.text.wording import Wording
from copista_plugins.tabulating import as_cards, quantities_of, with_named_choices


@attrs.frozen(eq=False)
class Subject:
    """A copy's outputs are what its form computes: a score for each class, or the original's scores before the link."""

    copy: Copy
    inputs: Space
    """The columns of the points."""
    labels: Sequence[Any]

    @cached_property
    def program(self) -> Program:
        """The copy as a program, with a step for each table."""
        assert isinstance(self.copy, Plain)
        return with_named_choices(as_cards(self.copy.lowered(self.inputs), self.inputs, self.labels), self.inputs)

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.inputs, self.program.steps if isinstance(self.copy, Programmed) else {})

    @cached_property
    def derived(self) -> list[Step]:
        """The quantities that a reason may name beside the columns: derived columns, or the steps that rules test."""
        if isinstance(self.copy, Fitted):
            return [one.lowered() for one in self.copy.encoder.derived]
        value = self.program.outputs[0].values[0] if isinstance(self.copy, Programmed) else None
        value = value.value if isinstance(value, Step) else value
        return (
            [one for one in quantities_of(*value.conditions) if isinstance(one, Step)] if isinstance(value, If) else []
        )

    @cached_property
    def quantities(self) -> list[Expression]:
        """The columns of the points, and then the derived ones."""
        return [*map(Cell, range(len(self.inputs.columns))), *self.derived]

    @cached_property
    def apply(self) -> Apply:
        """The form of a fitted copy, on `quantities`."""
        assert isinstance(self.copy, Fitted)
        return Apply.of(self.quantities, self.copy.encoder.blocks, self.copy.form)

    def extended(self, points: Points) -> Points:
        """The points, with a column for each of `quantities`."""
        return np.hstack([points, Evaluator(self.derived)(points)])

    def background(self, size: int) -> Points:
        """The same points each time, spread evenly over each column's distribution."""
        grid = np.tile((np.arange(size)[:, None] + 0.5) / size, len(self.inputs.columns))
        return self.inputs.quantile(np.random.default_rng(0).permuted(grid, axis=0))

    def outputs(self, points: Points) -> Array:
        """One row for each point. A copy that gives only labels has 1 for its label and 0 for the others."""
        if isinstance(self.copy, Fitted):
            return self.copy.form.scores(self.copy.encoder.encode(points))
        if isinstance(self.copy, Regressor):
            return self.copy.original_scores(points)
        if isinstance(self.copy, Scored):
            return self.copy.scores(points)
        return np.eye(len(self.labels))[self.copy.predict(points)]

    def label(self, point: Points) -> Any:
        """What `model.predict` gives for one point. With several outputs, a mapping."""
        if isinstance(self.copy, ProgrammedOutputs):
            return {name: answers.tolist()[0] for name, answers in self.copy.answers(point).items()}
        if isinstance(self.copy, Regressor) and not self.copy.cutoffs.decides:
            return float(self.copy.original_scores(point)[0, 0])
        return self.labels[int(self.copy.predict(point)[0])]

    def result(self, outputs: Array) -> str:
        """The words for one row's outputs: its label, its score, or both."""
        if not isinstance(self.copy, FittedRegressor):
            return quoted(self.labels[int(outputs.argmax())])
        scores = self.copy.link.apply(outputs[None])
        if not self.copy.cutoffs.decides:
            return f"{scores[0, -1]:.6g}"
        code = int(self.copy.cutoffs.decide(scores)[0])
        score = scores[0, code if self.copy.cutoffs.thresholds is None else -1]
        return f"{quoted(self.labels[code])} (score {score:.6g})"

    def reason(self, point: Points, at: int, condition: str, **figures: float) -> Reason:
        """The reason that speaks of one column of an extended point."""
        quantity = self.quantities[at]
        return Reason(self.wording.name(quantity), self.wording.value(quantity, point[0, at]), condition, **figures)

    def definitions(self) -> list[str]:
        """A line for each derived column that the form reads, unless its name is its formula."""
        pairs = [
            (printable(one.name), self.wording.formula(one.value)) for one in self.derived if one in self.apply.inputs
        ]
        return [f"{name} is {text}." for name, text in pairs if name != text]
