"""The capacity controller "curve"."""

import attrs

from copista.plugin import Candidate, CapacityController, Search


@attrs.frozen
class Curve(CapacityController):
    """Fits every capacity, so that `result.ladder` shows the error at each size."""

    def select(self, search: Search) -> Candidate:
        """The unconstrained copy."""
        unconstrained = search.fit()
        if search.final:
            for capacity in search.capacities:
                search.fit(capacity)
        return unconstrained
