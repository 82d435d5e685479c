"""What a run gives back."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import attrs

from copista._base.errors import CopistaError
from copista._contracts.capacity import Candidate
from copista._contracts.loop import Step
from copista._contracts.score import Fidelity, Score
from copista._contracts.score_fidelity import ScoreFidelity
from copista._model.model import Model
from copista._registry.plugins import feature
from copista._run.rechecks import Rechecks
from copista._run.summary import summarise

if TYPE_CHECKING:
    from copista_plugins.fairness.findings import Floor, ParityCost
    from copista_plugins.outlook.estimate import Outlook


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
class Result:
    """A copy, and how faithful it is. `print(result)` gives the summary."""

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
    findings: Mapping[str, Any] = attrs.field(factory=dict)
    """What plugins have found out about the copy, by name."""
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
    _rows: int
    _reused: bool = False
    """Whether the copy was made from a folder's answers, with no new query."""
    _from_loop: bool = False
    """Whether the loop made the copy itself, and not the hypothesis."""
    _could_use_scores: bool = False

    @property
    def outlook(self) -> "Outlook | None":
        """With no real rows: the range in which the error on real traffic is expected to lie. It is not a bound."""
        return self.findings.get("outlook")

    @property
    def floor(self) -> "Floor | None":
        """With `exclude`: how much of `fidelity`'s error no copy could avoid."""
        return self.findings.get("floor")

    @property
    def real_floor(self) -> "Floor | None":
        """The same for `real_fidelity`."""
        return self.findings.get("real_floor")

    @property
    def parity(self) -> "ParityCost | None":
        """With `parity`: the gaps in selection rate, and what narrowing them cost in fidelity."""
        return self.findings.get("parity")

    def summary(self) -> str:
        """The figures in words, each with what it was measured on."""
        return summarise(self)

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as values that JSON can hold."""
        names = [name for name in attrs.fields_dict(Result) if name[0] != "_" and name not in ("model", "findings")]
        figures = {name: getattr(self, name) for name in names}
        findings = {"outlook": None, "floor": None, "real_floor": None, "parity": None, **self.findings}
        return dict(for_json({**findings, **figures, "size": self.model.size, **self.model.provenance}))

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str | None:
        """None leaves a notebook to show the summary."""
        try:
            as_html = feature("Result.html")
        except CopistaError:
            return None
        return str(as_html(self))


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
