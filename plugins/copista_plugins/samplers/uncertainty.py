"""Sample where the copy is least sure."""

import attrs

from copista.plugin import Points, Round, Sampler, Scored, setting
from copista_plugins.samplers.pool import lowest


@attrs.frozen
class Uncertainty(Sampler):
    """Uncertainty sampling, by the margin between the copy's two best scores."""

    needs = ("scores",)
    pool: int = setting(8, help="draws for each point that is chosen", least=1)

    def sample(self, round: Round) -> Points:
        """Plain draws until there is a copy, and then the draws with the least margin."""
        if not isinstance(round.copy, Scored):
            return round.reference.draw(round.remaining, round.rng)
        return lowest(round, round.copy.margins, round.remaining, self.pool)
