"""The randomness of a comparison or an audit."""

import zlib

import numpy as np


def generator_for(role: str, seed: int, use: int = 1) -> np.random.Generator:
    """A generator for one use of one role, so that its draws never shift another's."""
    return np.random.default_rng([seed, zlib.crc32(role.encode()), use])
