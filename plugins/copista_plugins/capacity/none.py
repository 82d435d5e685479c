import attrs

from copista.plugin import Candidate, CapacityController, Search


@attrs.frozen
class Unconstrained(CapacityController):
    def select(self, search: Search) -> Candidate:
        return search.fit()
