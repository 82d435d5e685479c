"""What a run has established about the original, for the components that come after."""

import attrs

from copista._forms.derived import Expression


@attrs.frozen
class Threshold:
    """A value at which the original's answer was seen to jump."""

    quantity: Expression
    """A column, or an expression of columns such as a ratio."""
    low: float
    """The greatest value known to be below the threshold."""
    high: float
    """The least value known to be above it."""

    @classmethod
    def of_column(cls, column: int, low: float, high: float) -> "Threshold":
        """A threshold of the column at this position."""
        return cls(("column", column), low, high)


@attrs.define
class Facts:
    """Loops and recoverers add to them. They are shared by all the regions and outputs of a run."""

    thresholds: list[Threshold] = attrs.field(factory=list)

    def add(self, found: Threshold) -> None:
        """Keep a threshold. If one is known in the same place, the narrower bracket of the two is kept."""
        for position, known in enumerate(self.thresholds):
            if known.quantity == found.quantity and known.low < found.high and found.low < known.high:
                self.thresholds[position] = min(known, found, key=lambda one: one.high - one.low)
                return
        self.thresholds.append(found)

    def cuts(self, column: int) -> list[float]:
        """The greatest value below each threshold of one column, in rising order."""
        return sorted(one.low for one in self.thresholds if one.quantity == ("column", column))
