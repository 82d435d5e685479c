"""A run's sources of randomness."""

import zlib
from collections import Counter

import numpy as np


class Generators:
    """Gives a fresh generator for each use of each role, so that one role's draws never shift another's.

    `Generators(seed)("sampler")` is a numpy generator, and the next call with that role gives another.
    """

    def __init__(self, seed: int, segment: int = 0) -> None:
        self._seed = seed
        self._segment = [segment] if segment else []  # a later segment must not draw the points of an earlier one
        self._uses: Counter[str] = Counter()

    def __call__(self, role: str) -> np.random.Generator:
        self._uses[role] += 1
        return np.random.default_rng([self._seed, zlib.crc32(role.encode()), self._uses[role], *self._segment])
