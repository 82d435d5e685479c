"""Samplers that draw from one distribution, whatever the original answers."""

import attrs

from copista.plugin import Points, Round, Sampler


@attrs.frozen
class Uniform(Sampler):
    def sample(self, round: Round) -> Points:
        return round.space.draw(round.remaining, round.rng, "uniform")


@attrs.frozen
class Normal(Sampler):
    def sample(self, round: Round) -> Points:
        return round.space.draw(round.remaining, round.rng, "normal")


@attrs.frozen
class FromReference(Sampler):
    def sample(self, round: Round) -> Points:
        return round.reference.draw(round.remaining, round.rng)
