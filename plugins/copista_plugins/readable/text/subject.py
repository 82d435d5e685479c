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
from copista_plugins.readable.text.explanation import Reason
from copista_plugins.readable.text.words import cell, formula


@attrs.frozen(eq=False)
class Subject:
    """A copy's outputs are what its form computes: a score for each class, or the original's scores before the link."""

    copy: Copy
    inputs: Space
    """The columns of the points."""
    labels: Sequence[Any]
    order: Sequence[int]
    """The class codes, in the order of their sorted labels."""

    @cached_property
    def space(self) -> Space:
        """The columns of the points, and then the derived ones."""
        return self.copy.encoder.extended_space(self.inputs) if isinstance(self.copy, Fitted) else self.inputs

    def extended(self, points: Points) -> Points:
        """The points, with their derived columns."""
        return self.copy.encoder.extended(points) if isinstance(self.copy, Fitted) else points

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
        """What `model.predict` gives for one point."""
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
        column = self.space.columns[at]
        return Reason(column.name, cell(column, point[0, at]), condition, **figures)

    def definitions(self) -> list[str]:
        """A line for each derived column that the form reads, unless its name is its formula."""
        assert isinstance(self.copy, Fitted)
        read, lines = {block.column for block in self.copy.encoder.blocks}, []
        for at, derived in enumerate(self.copy.encoder.derived, len(self.inputs.columns)):
            name, text = printable(derived.name), formula(derived.expression, self.inputs.names)
            if at in read and name != text:
                lines.append(f"{name} is {text}.")
        return lines
