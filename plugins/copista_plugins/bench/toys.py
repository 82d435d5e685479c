"""Problems in a plane, whose boundaries are known."""

from collections.abc import Callable

import attrs
import numpy as np
import pandas as pd

from copista.plugin import Array

_ROWS = 10_000


@attrs.frozen
class Toy:
    """A rule on two columns, x and y, and the way in which its rows are spread."""

    rule: Callable[[Array, Array], Array]
    traffic: Callable[[np.random.Generator], tuple[Array, Array]]

    def __call__(self, rows: pd.DataFrame) -> Array:
        return self.rule(rows["x"].to_numpy(), rows["y"].to_numpy()).astype(int)

    def rows(self) -> pd.DataFrame:
        """The same rows each time."""
        return pd.DataFrame(dict(zip("xy", self.traffic(np.random.default_rng(0)), strict=True)))


def _nearer_moon(x: Array, y: Array) -> Array:
    def distance(x: Array, y: Array) -> Array:
        """To the upper half of the unit circle."""
        return np.asarray(np.where(y > 0, np.abs(np.hypot(x, y) - 1), np.hypot(np.abs(x) - 1, y)))

    return np.asarray(distance(1 - x, 0.5 - y) < distance(x, y))


def _along_moons(rng: np.random.Generator) -> tuple[Array, Array]:
    angle, lower = rng.uniform(0, np.pi, _ROWS), rng.random(_ROWS) < 0.5
    x, y = np.cos(angle) + rng.normal(0, 0.2, _ROWS), np.sin(angle) + rng.normal(0, 0.2, _ROWS)
    return np.where(lower, 1 - x, x), np.where(lower, 0.5 - y, y)


def _spiral_arm(x: Array, y: Array) -> Array:
    return np.asarray(np.sin(np.arctan2(y, x) - 3 * np.pi * np.hypot(x, y)) > 0)


def _over_disc(rng: np.random.Generator) -> tuple[Array, Array]:
    angle, radius = rng.uniform(0, 2 * np.pi, _ROWS), np.sqrt(rng.random(_ROWS))
    return radius * np.cos(angle), radius * np.sin(angle)


def _in_island(x: Array, y: Array) -> Array:
    """An ellipse that takes 1% of the square."""
    return np.asarray(np.hypot((x - 0.4) / 0.16, (y + 0.3) / 0.08) < 1)


def _near_island(rng: np.random.Generator) -> tuple[Array, Array]:
    x, y = rng.uniform(-1, 1, (2, _ROWS))
    near = rng.random(_ROWS) < 0.6
    return np.where(near, rng.normal(0.4, 0.08, _ROWS), x), np.where(near, rng.normal(-0.3, 0.04, _ROWS), y)


TOYS = {
    "moons": Toy(_nearer_moon, _along_moons),
    "spirals": Toy(_spiral_arm, _over_disc),
    "imbalance": Toy(_in_island, _near_island),
}
