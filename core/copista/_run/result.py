"""What a run gives back."""

import math
from collections.abc import Mapping
from typing import Any, Self

import attrs

from copista._contracts.capacity import Candidate
from copista._contracts.loop import Step
from copista._contracts.score import Fidelity, Score
from copista._contracts.score_fidelity import ScoreFidelity
from copista._model.model import Model
from copista._registry.plugins import Extensible, feature_names
from copista._run.rechecks import Rechecks


@attrs.frozen(kw_only=True)
class CapacityTrial:
    """One capacity that the controller tried in the last fit."""

    capacity: float | None
    size: int
    training_error: float
    validation_error: float

    @classmethod
    def _of(cls, tried: Candidate) -> Self:
        errors = {"training_error": tried.error, "validation_error": tried.validation_error}
        return cls(capacity=tried.capacity, size=tried.copy.size, **errors)


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Result(Extensible):
    """A copy, and how faithful it is. `print(result)` gives the summary.

    Plugins add methods, such as `summary`, and an attribute for each of their findings, such as `outlook`.
    """

    _feature_owner = "Result"

    model: Model
    queries: int
    """Rows sent to the original, probes and judging included. With a folder, those of its earlier runs too."""
    rejected: int = 0
    """Those of `queries` that the original rejected."""
    calls: int = 0
    """Attempts to reach the original, retries included."""
    rechecks: Rechecks = attrs.field(factory=Rechecks)
    """How many rows were `asked` again, how many got `differing` answers, and the `noise` that this implies."""
    fidelity: Fidelity
    """How often the labels differ on fresh synthetic points (eq. 10). For a plain number it is of no rows."""
    real_fidelity: Fidelity | None
    """The same on real rows that the copy never met (eq. 11); None if there were too few."""
    score_fidelity: ScoreFidelity | None = None
    """With `learn_from="scores"`: how far the scores differ, on the points of `fidelity`."""
    real_score_fidelity: ScoreFidelity | None = None
    """The same on the real rows."""
    _findings: Mapping[str, Any] = attrs.field(factory=dict)
    scores: Mapping[str, Score]
    """One for each of `metrics`, by name."""
    details: Mapping[str, Any]
    """What the hypothesis says of its copy, such as the family that it chose."""
    warnings: tuple[str, ...] = ()
    """What the run warned of: faults in the original's answers, or points that are unlike real traffic."""
    stopped: str
    """Why the run ended."""
    history: tuple[Step, ...]
    ladder: tuple[CapacityTrial, ...]
    """Size against error, smallest first, if the capacity controller tried several."""
    seconds: float
    rows: int
    """How many real rows the run was given, test rows apart."""
    reused: bool = False
    """Whether the copy was made from a folder's answers, with no new query."""
    from_loop: bool = False
    """Whether the loop made the copy itself, and not the hypothesis."""
    could_use_scores: bool = False
    """Whether the copy was made from labels, though the original also offers scores."""

    @property
    def findings(self) -> Mapping[str, Any]:
        """What plugins have found out about the copy, by name."""
        return {name: finding for name, finding in self._findings.items() if finding is not None}

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as values that JSON can hold."""
        figures = attrs.asdict(self, recurse=False)
        del figures["model"], figures["_findings"]
        return dict(for_json({**self._findings, **figures, "size": self.model.size, **self.model.provenance}))

    def __getattr__(self, name: str) -> Any:
        is_finding = not name.startswith("_") and name in self._findings
        return self._findings[name] if is_finding else super().__getattr__(name)

    def __repr__(self) -> str:
        has_summary = "summary" in feature_names(self._feature_owner)
        return str(self.summary()) if has_summary else f"Result({self.model!r}, {self.fidelity!r})"


_DERIVED_FIGURES: dict[type, tuple[str, ...]] = {
    Fidelity: ("error", "constant_error", "balanced_error"),
    ScoreFidelity: ("error", "moved", "matching"),
    Rechecks: ("noise",),
}


def for_json(value: Any) -> Any:
    """Figures and other attrs objects as plain dicts and lists, with None for a number that is not finite."""
    if attrs.has(type(value)):
        derived = {name: getattr(value, name) for name in _DERIVED_FIGURES.get(type(value), ())}
        by_class = {"by_class": _by_class(value)} if isinstance(value, Fidelity) else {}
        return for_json({**derived, **attrs.asdict(value, recurse=False), **by_class})
    if isinstance(value, Mapping):
        return {key: for_json(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [for_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _by_class(fidelity: Fidelity) -> list[dict[str, Any]]:
    pairs = zip(fidelity.recall.items(), fidelity.precision.values(), strict=True)
    return [{"label": label, "recall": recall, "precision": precision} for (label, recall), precision in pairs]
