"""Guess which columns vary together, from nothing but their order and their shapes.

In real tables, two columns are likelier to rise together when they are neighbours, when they are skewed the same way,
and when their ranges are alike in standard deviations. The weights are those of a logistic fit to 47 public tables.
"""

import numpy as np

from copista import Space
from copista.plugin import Array, Ordered

GUESSES = 256
_FARTHEST = 200  # columns


def links(space: Space, rng: np.random.Generator) -> tuple[Array, Array]:
    """For each column, `GUESSES` equally likely guesses: an earlier column, and the correlation with it, perhaps 0."""
    ends, described = np.zeros((len(space.columns), 2)), np.zeros(len(space.columns), dtype=bool)
    for at, column in enumerate(space.columns):
        if isinstance(column, Ordered) and (column.line.std is not None or column.line.quantiles is not None):
            reach = np.array([column.centre - column.line.low, column.line.high - column.centre]) / column.scale
            ends[at], described[at] = np.log(np.maximum(reach, 0.01)), True
    skews, widths = ends[:, 1] - ends[:, 0], np.clip(ends.sum(axis=1), 0, 1.5)
    parents, strengths = np.zeros((len(ends), GUESSES), np.intp), np.zeros((len(ends), GUESSES), np.float32)
    for at in range(1, len(ends)):
        earlier = np.arange(max(at - _FARTHEST, 0), at)
        near, wide = 1 / (at - earlier), np.minimum(widths[earlier], widths[at])
        unlike = np.log(np.linalg.norm(ends[earlier] - ends[at], axis=1) + 0.05) * (described[earlier] & described[at])
        skewed = np.sign(skews[earlier] * skews[at]) * np.minimum(np.abs(skews[earlier]), min(abs(skews[at]), 1))
        rise = np.exp(-4.0 + 1.2 * near - 0.4 * unlike + 1.9 * skewed + 0.7 * wide)
        fall = np.exp(-5.0 + 1.1 * near - 0.2 * unlike - 1.5 * skewed + 0.2 * wide)
        odds = np.concatenate([rise, fall])
        chosen = rng.choice(len(odds), GUESSES, p=odds**1.5 / np.sum(odds**1.5))
        is_linked = rng.random(GUESSES) < 0.85 * odds.sum() / (0.5 + odds.sum())
        parents[at] = earlier[chosen % len(earlier)]
        strengths[at] = np.where(chosen < len(earlier), 1, -1) * is_linked * (0.98 - 0.6 * rng.random(GUESSES) ** 1.3)
    return parents, strengths
