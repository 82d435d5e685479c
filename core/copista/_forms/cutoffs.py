"""The rule by which a label follows from the original's scores."""

from collections.abc import Sequence
from typing import ClassVar

import attrs
import numpy as np

from copista._base.arrays import Array, Labels
from copista._program.compound import ByBand
from copista._program.expression import Call, Expression, Step
from copista._program.program import Output, Program


@attrs.frozen
class Cutoffs:
    """Either the highest score wins, or the last score falls in one of the bands between rising thresholds."""

    kind: ClassVar[str] = "cutoffs"
    thresholds: tuple[float, ...] | None = None
    """A score that equals a threshold is in the band above it. With None, the highest score wins."""
    positions: tuple[int, ...] | None = None
    """For each class code, its band or its column of scores. With None, as in a finished copy, the two are the same."""
    decides: bool = True
    """False where the original gives a plain number and has no rule.

    During a run such a number is cut at a typical value, so that samplers have labels. A finished copy then has no
    threshold, and predicts the number itself.
    """

    def decide(self, scores: Array) -> Labels:
        """The class code for each row of scores. A class that the run has not met gives way to the nearest other."""
        if self.thresholds is None:
            chosen = scores.argmax(axis=1)
        else:
            chosen = np.searchsorted(self.thresholds, scores[:, -1], side="right")
        if self.positions is None:
            return np.asarray(chosen)
        matches = chosen[:, None] == np.array(self.positions)
        nearest = self._class_scores(scores).argmax(axis=1)
        return np.asarray(np.where(matches.any(axis=1), matches.argmax(axis=1), nearest))

    def decide_given(self, scores: Array) -> Labels:
        """For an original's scores. One that is a threshold as a float32, exactly or in nine digits, is at it."""
        last = scores[:, -1:]
        for threshold in (one for one in self.thresholds or () if 1e-37 < abs(one) < 1e38):
            single = float(np.float32(threshold))
            if single < threshold and float(f"{single:.6g}") == threshold:
                last = np.where((last == single) | (last == float(f"{single:.9g}")), threshold, last)
        return self.decide(scores if self.thresholds is None else last)

    def lowered(self, scores: Sequence[Expression]) -> Program:
        """The program that gives these scores and, by the rule of a finished copy, their label."""
        names = ["score"] if len(scores) == 1 else [f"score {at}" for at in range(len(scores))]
        steps = [one if isinstance(one, Step) else Step(name, one) for name, one in zip(names, scores, strict=True)]
        score = Output("score", "number", steps)
        if not self.decides:
            return Program([score])
        label: Expression = Call("argmax", steps)
        if self.thresholds is not None:
            label = ByBand(steps[-1], self.thresholds, range(len(self.thresholds) + 1))
        return Program([score, Output("label", "label", [label])])

    def _class_scores(self, scores: Array) -> Array:
        """A column for each class code: its own score, or how far inside its band the score lies."""
        if self.thresholds == ():
            return np.zeros((len(scores), 1))
        if self.thresholds is not None:
            edges = np.array([-np.inf, *self.thresholds, np.inf])
            scores = np.minimum(scores[:, -1:] - edges[:-1], edges[1:] - scores[:, -1:])
        return scores if self.positions is None else scores[:, list(self.positions)]
