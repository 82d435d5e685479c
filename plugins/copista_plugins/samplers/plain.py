"""Samplers that draw from one distribution, whatever the original answers."""

import attrs

from copista.plugin import Points, Round, Sampler


@attrs.frozen
class Uniform(Sampler):
    """Every value in a column's range is as likely as any other."""

    def sample(self, round: Round) -> Points:
        """Independent uniform draws."""
        return round.space.draw(round.remaining, round.rng, "uniform")


@attrs.frozen
class Normal(Sampler):
    """Each column is normal, with its own mean and deviation, and cut to its range."""

    def sample(self, round: Round) -> Points:
        """Independent normal draws."""
        return round.space.draw(round.remaining, round.rng, "normal")


@attrs.frozen
class FromReference(Sampler):
    """The run's reference, which stands in for real traffic."""

    def sample(self, round: Round) -> Points:
        """Plain draws from the reference."""
        return round.reference.draw(round.remaining, round.rng)
