"""From a form's outputs to scores on the original's own scale."""

from typing import ClassVar, Literal

import attrs
import numpy as np
from scipy.special import expit, softmax

from copista._base.arrays import Array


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
        scores: Array = outputs.astype(float)
        if self.curve is not None:
            scores = np.interp(scores, self.curve[0], self.curve[1])
        if self.function == "logistic":
            scores = expit(scores)
        elif self.function == "softmax":
            scores = softmax(scores, axis=1)
        if self.low is not None or self.high is not None:
            scores = np.clip(scores, self.low, self.high)
        if self.step:
            scores = _rounded(scores, self.step)
        if self.complement:
            return np.hstack([1 - scores if self.function == "logistic" else -scores, scores])
        return scores


def _rounded(scores: Array, step: float) -> Array:
    # 35 / 100 is the float64 that "0.35" stands for, and 35 * 0.01 is not. A threshold of 0.35 must meet the former.
    multiples = np.floor(scores / step + 0.5)
    return np.asarray(multiples / (1 / step) if step < 1 else multiples * step)
