import math
from typing import Literal

import attrs

from copista.plugin import Candidate, CapacityController, Search, setting


@attrs.frozen
class Tolerance(CapacityController):
    """Equation 9. Error need not fall steadily with capacity, so the ladder is climbed from its foot, not halved."""

    epsilon: float = setting(1e-4, help="error that may be given up for a simpler copy", least=0, most=1)
    on: Literal["training", "validation"] = setting("training", help="the points on which errors are compared")

    def select(self, search: Search) -> Candidate:
        unconstrained = search.fit()
        if not search.final:  # the most faithful copy is the best guide to the next points
            return unconstrained
        allowed = self._error(unconstrained) + self.epsilon
        climb = (search.fit(capacity) for capacity in search.capacities)
        return next((candidate for candidate in climb if self._error(candidate) <= allowed), unconstrained)

    def _error(self, candidate: Candidate) -> float:
        if self.on == "validation" and not math.isnan(candidate.validation_error):
            return candidate.validation_error
        return candidate.error
