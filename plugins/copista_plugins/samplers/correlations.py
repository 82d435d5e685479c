"""Guess which columns vary together in the rows that the original was trained on, and draw points that do the same.

A network or a kernel machine is built from its rows, so it changes along the directions in which they vary. A copy
of it finds those directions again, as its first weights or its centres.
"""

from typing import Protocol, runtime_checkable

import numpy as np

from copista.forms import Fitted, Kernel, Network, Scaled
from copista.plugin import Array, Copy, Points


@runtime_checkable
class GaussianCopula(Protocol):
    """Any reference distribution that makes each cell from a normal score. A sampler can change their correlations."""

    def normal_scores(self, size: int, rng: np.random.Generator) -> Array:
        """A standard normal number for each cell of `size` points."""

    def points(self, scores: Array) -> Points:
        """The valid points that have these normal scores."""

    def rough_points(self, scores: Array) -> Points:
        """Nearly `points`, where speed counts for more than the last digits."""


class LearnedCorrelations:
    """The correlations among ordered columns that a network or kernel copy has learned. Other copies have none."""

    def __init__(self, copy: Copy) -> None:
        copy = copy.leader
        self._columns: list[int] = []
        if isinstance(copy, Fitted) and isinstance(copy.form, Kernel | Network):
            starts = np.cumsum([0, *(block.width for block in copy.encoder.blocks)])
            scaled = {b.column: at for b, at in zip(copy.encoder.blocks, starts, strict=False) if isinstance(b, Scaled)}
            root = np.linalg.qr(_directions(copy.form)[:, list(scaled.values())], mode="r")
            self._columns, self._root = list(scaled), root / (np.linalg.norm(root, axis=0) + 1e-30)

    def blend(self, scores: Array, rng: np.random.Generator) -> None:
        """Turn each row of normal scores part of the way towards one with these correlations. They stay normal."""
        if self._columns:
            angles = rng.random((len(scores), 1), np.float32) * (np.pi / 2)
            correlated = rng.standard_normal((len(scores), len(self._root)), np.float32) @ self._root
            scores[:, self._columns] = np.cos(angles) * scores[:, self._columns] + np.sin(angles) * correlated


def _directions(form: Kernel | Network) -> Array:
    """One row for each unit, the longer the more the unit counts."""
    if isinstance(form, Network):
        return form.layers[0].weights.T
    first = form.output.layers[0] if isinstance(form.output, Network) else form.output
    return np.asarray(form.centres * np.linalg.norm(first.weights, axis=1, keepdims=True) ** 0.5)
