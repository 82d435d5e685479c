"""Guess from a network copy which columns vary together in the original's training rows.

A network or a kernel machine is built from its rows, so it changes along the directions in which they vary. A copy
of it finds those directions again, as its first weights or its centres.
"""

import numpy as np

from copista.forms import Fitted, Kernel, Network, Scaled
from copista.plugin import Array, Copy
from copista_plugins.hypotheses.race import Field


class Imprint:
    """The correlations among a copy's ordered columns. A copy of another form has none, and leaves scores alone."""

    def __init__(self, copy: Copy) -> None:
        copy = copy.leader if isinstance(copy, Field) else copy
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
            imprinted = rng.standard_normal((len(scores), len(self._root)), np.float32) @ self._root
            scores[:, self._columns] = np.cos(angles) * scores[:, self._columns] + np.sin(angles) * imprinted


def _directions(form: Kernel | Network) -> Array:
    """One row for each unit, the longer the more the unit counts."""
    if isinstance(form, Network):
        return form.layers[0].weights.T
    first = form.output.layers[0] if isinstance(form.output, Network) else form.output
    return np.asarray(form.centres * np.linalg.norm(first.weights, axis=1, keepdims=True) ** 0.5)
