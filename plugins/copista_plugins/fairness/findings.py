"""What the result says of a copy that leaves columns out."""

import attrs

from copista.features import percent, quoted


@attrs.frozen(kw_only=True)
class Floor:
    """How much of a fidelity error is owed to the excluded columns. These are the guide's estimates, with no bound."""

    value: float
    """The error that a perfect copy would have without those columns."""
    own_error: float
    """How often the copy differs from that perfect one."""
    guide_error: float
    """How often the guide differs from the original, which says how far the estimates can be trusted."""
    size: int
    measured_on: str

    def __str__(self) -> str:
        return (
            f"Floor: without the excluded columns, even a perfect copy would have about {percent(self.value)} on the "
            f"{self.size:,} {self.measured_on}. This one differs from that on about {percent(self.own_error)}. Both "
            f"are estimated with a copy that reads every column, whose own error is {percent(self.guide_error)}."
        )


@attrs.frozen(kw_only=True)
class ParityCost:
    """What a parity constraint gave and cost. A gap is the highest selection rate of a group less the lowest."""

    column: str
    original_gap: float
    unconstrained_gap: float
    gap: float
    unconstrained_error: float
    """The fidelity error of the copy that the same answers give without the constraint."""
    error: float
    size: int
    measured_on: str

    def __str__(self) -> str:
        return (
            f"Parity over {quoted(self.column)}, on {self.size:,} {self.measured_on}: selection rates differ by "
            f"{_points(self.gap)} in the copy, {_points(self.unconstrained_gap)} without the constraint, and "
            f"{_points(self.original_gap)} in the original. The price: a fidelity error of {percent(self.error)} "
            f"in place of {percent(self.unconstrained_error)}."
        )


def _points(gap: float) -> str:
    return f"{100 * gap:.1f} points"
