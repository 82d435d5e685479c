"""From a form's outputs to scores on the original's own scale."""

from collections.abc import Sequence
from typing import ClassVar, Literal

import attrs
import numpy as np

from copista._base.arrays import Array
from copista._program.compound import ByBand, Round
from copista._program.expression import Call, Cell, Evaluator, Expression, Step, call

_LARGEST_EXPONENT = 700.0  # within this, `exp` neither overflows nor underflows in any format


@attrs.frozen(eq=False)
class Link:
    """The steps that follow a form, in this order: `curve`, `function`, clipping, rounding and `complement`."""

    kind: ClassVar[str] = "link"
    function: Literal["identity", "logistic", "softmax"] = "identity"
    curve: Array | None = None
    """The knots of a piecewise-linear calibration curve: a row of rising inputs, and a row of outputs.

    Beyond its ends it stays level.
    """
    low: float | None = None
    high: float | None = None
    step: float | None = None
    """Scores are rounded to the nearest multiple of this, with halves going up."""
    complement: bool = False
    """Whether one output gives two scores: (1 - p, p) with the logistic function, and otherwise (-m, m)."""

    def apply(self, outputs: Array) -> Array:
        """The float64 scores for these outputs, with one row for each."""
        table = np.asarray(outputs, dtype=float).reshape(len(outputs), int(np.prod(outputs.shape[1:])))
        scores = Evaluator(self.lowered([Cell(at) for at in range(table.shape[1])]))(table)
        return scores if self.complement else scores.reshape(outputs.shape)

    def lowered(self, outputs: Sequence[Expression]) -> list[Expression]:
        """The scores, as expressions of the outputs."""
        scores = [one if self.curve is None else _on_curve(one, *self.curve) for one in outputs]
        if self.function == "logistic":
            scores = [call("logistic", one) for one in scores]
        elif self.function == "softmax":
            highest = Step("highest", Call("max", scores))
            weights = [Step(f"weight {at}", _exp(one - highest)) for at, one in enumerate(scores)]
            total = Step("total weight", Call("+", weights))
            scores = [weight / total for weight in weights]
        scores = [one if self.low is None else call("max", one, self.low) for one in scores]
        scores = [one if self.high is None else call("min", one, self.high) for one in scores]
        scores = [Round(one, self.step) if self.step else one for one in scores]
        if self.complement:
            score = Step("score", scores[0])
            return [call("-", 1 if self.function == "logistic" else 0, score), score]
        return scores


def _exp(exponent: Expression) -> Expression:
    return call("exp", call("max", exponent, -_LARGEST_EXPONENT))


def _on_curve(value: Expression, inputs: Array, outputs: Array) -> Expression:
    inputs, outputs = np.array([inputs, outputs], dtype=float)
    keep = np.append(np.diff(inputs) > 0, True)
    slopes = [0, *(np.diff(outputs)[keep[:-1]] / np.diff(inputs)[keep[:-1]]), 0]
    key, knots = Step("uncalibrated", value), inputs[keep]
    start = ByBand(key, knots, [knots[0], *knots])
    return ByBand(key, knots, slopes) * (key - start) + ByBand(key, knots, [outputs[0], *outputs[keep]])
