"""Sample where the copy is least sure."""

from collections.abc import Collection

import attrs

from copista.plugin import Points, Round, Sampler, Scored, setting
from copista_plugins.samplers.pool import lowest


@attrs.frozen
class Uncertainty(Sampler):
    """Uncertainty sampling, by the margin between the copy's two best scores."""

    pool: int = setting(8, help="draws for each point that is chosen", least=1)

    @property
    def needs(self) -> Collection[str]:
        """Margins need a copy with scores."""
        return ("scores",)

    def sample(self, round: Round) -> Points:
        """Plain draws until there is a copy, and then the draws with the least margin."""
        if not isinstance(round.copy, Scored):
            return round.reference.draw(round.remaining, round.rng)
        return lowest(round, round.copy.margins, round.remaining, self.pool)
