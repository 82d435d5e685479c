"""What a run gives back."""

import math
from collections.abc import Mapping
from typing import Any, Self

import attrs

from copista._contracts.score import Fidelity, Score
from copista._model.model import Model
from copista._registry.plugins import feature
from copista._run.blinding import Floor
from copista._run.fitting import Candidate
from copista._run.parity import Price
from copista._run.run import Step

_UNLISTED = ("model", "_rows", "_reused")


@attrs.frozen(kw_only=True)
class Rung:
    """One capacity that the controller tried in the last fit."""

    capacity: float | None
    size: int
    training_error: float
    validation_error: float

    @classmethod
    def of(cls, tried: Candidate) -> Self:
        errors = {"training_error": tried.error, "validation_error": tried.validation_error}
        return cls(capacity=tried.capacity, size=tried.copy.size, **errors)


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Result:
    """A copy, and how faithful it is. `print(result)` gives the summary."""

    model: Model
    queries: int
    """Rows sent to the original, probes and judging included. With a folder, those of its earlier runs too."""
    rejected: int = 0
    """Those of `queries` that the original rejected."""
    calls: int = 0
    """Attempts to reach the original, retries included."""
    fidelity: Fidelity
    """On fresh synthetic points (eq. 10)."""
    real_fidelity: Fidelity | None
    """On real rows that the copy never met (eq. 11); None if there were too few."""
    floor: Floor | None = None
    """With `exclude`: how much of `fidelity`'s error no copy could avoid."""
    real_floor: Floor | None = None
    """The same for `real_fidelity`."""
    parity: Price | None = None
    """With `parity`: the gaps in selection rate, and what narrowing them cost in fidelity."""
    scores: Mapping[str, Score]
    """One for each of `metrics`, by name."""
    details: Mapping[str, Any]
    """What the hypothesis says of its copy, such as the family that `auto` chose."""
    stopped: str
    """Why the run ended."""
    history: tuple[Step, ...]
    ladder: tuple[Rung, ...]
    """Size against error, smallest first, if the capacity controller tried several."""
    seconds: float
    _rows: int
    _reused: bool = False
    """Whether the copy was made from a folder's answers, with no new query."""

    def summary(self) -> str:
        from copista._run.summary import summarise

        return summarise(self)

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as values that JSON can hold."""
        figures = attrs.asdict(self, recurse=False, filter=lambda field, _: field.name not in _UNLISTED)
        return dict(for_json({**figures, "size": self.model.size, **self.model.provenance}))

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return str(feature("Result.html")(self))


def for_json(value: Any) -> Any:
    """Scores and records as plain values, with None for NaN."""
    if isinstance(value, Fidelity):
        classes = [
            {"label": label, "recall": recall, "precision": precision}
            for (label, recall), precision in zip(value.recall.items(), value.precision.values(), strict=True)
        ]
        derived = {name: getattr(value, name) for name in ("error", "constant_error", "balanced_error")}
        return for_json({**derived, **attrs.asdict(value), "by_class": classes})
    if attrs.has(type(value)):
        return for_json(attrs.asdict(value, recurse=False))
    if isinstance(value, Mapping):
        return {key: for_json(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [for_json(item) for item in value]
    return None if isinstance(value, float) and math.isnan(value) else value
