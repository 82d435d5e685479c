"""Share each round among several samplers."""

from collections.abc import Collection

import attrs
import numpy as np

from copista import InputError
from copista.plugin import Points, Round, Sampler, setting


@attrs.frozen
class Mixture(Sampler):
    """Each part chooses its share of the round, and sees the answers to the parts before it."""

    parts: tuple[Sampler, ...] = setting(help="the samplers, in the order in which they choose")
    weights: tuple[float, ...] | None = setting(None, help="each part's share of a round; equal by default", above=0)

    def __attrs_post_init__(self) -> None:
        if not self.parts:
            raise InputError("parts: must name at least one sampler")
        if self.weights is not None and len(self.weights) != len(self.parts):
            raise InputError(f"weights: {len(self.weights)} weights for {len(self.parts)} parts")

    @property
    def needs(self) -> Collection[str]:
        """What any of its parts needs."""
        return {need for part in self.parts for need in part.needs}

    def sample(self, round: Round) -> Points:
        """The parts query their own points, so none is left to return."""
        for sampler, part in zip(self.parts, round.split(self.weights or [1] * len(self.parts)), strict=True):
            part.spend(sampler)
        return np.empty((0, len(round.space.columns)))
