import attrs

from copista.plugin import Candidate, CapacityController, Search


@attrs.frozen
class Curve(CapacityController):
    """The curve is `result.ladder`."""

    def select(self, search: Search) -> Candidate:
        unconstrained = search.fit()
        if search.final:
            for capacity in search.capacities:
                search.fit(capacity)
        return unconstrained
