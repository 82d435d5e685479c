"""Write a copy with an exporter, run the file, and keep it only if it agrees with the copy."""

import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
import pandas as pd

from copista._base.arrays import Array
from copista._base.errors import CopistaError, CopistaWarning, InputError
from copista._contracts.components import resolve
from copista._contracts.exporter import Export, Exporter, NoRuntimeError, Trial
from copista._forms.form import Form
from copista._forms.trees import Trees
from copista._model import export_rows
from copista._registry.plugins import name_of, records
from copista._space.levels import spelling

if TYPE_CHECKING:
    from copista._model.model import Model

TIE = 1e-4
"""Two scores tie when they differ by at most this share of the larger, or by this much if both are under 1."""
_FINEST_POINT = 2.0**-14  # a scorecard's point is a power of two, and its cut-off lies at half of one


@attrs.frozen
class Exported:
    """A written file, and how it was checked."""

    path: Path
    exporter: str
    runtime: str | None = None
    """What ran the file; None if it was not run."""
    rows: int = 0
    edge_rows: int = 0
    """Those of `rows` that lay at a threshold of the trees, or at the boundary of another form."""
    ties: int = 0
    """Rows on which the file chose another class whose score ties with the best. On all others it agreed."""

    @property
    def agreement(self) -> float | None:
        """The share of the rows on which the file gave the label that `predict` gives."""
        return 1 - self.ties / self.rows if self.rows else None

    def to_dict(self) -> dict[str, Any]:
        return {**attrs.asdict(self), "path": str(self.path), "agreement": self.agreement}

    def __str__(self) -> str:
        if self.runtime is None:
            return f"Wrote {self.path}. It was not run, so it is unchecked."
        ties = f" The other {self.ties:,} are numeric ties between two classes." if self.ties else ""
        return (
            f"Wrote {self.path}. Run in {self.runtime}, it agreed with the copy on {self.rows - self.ties:,} of "
            f"{self.rows:,} rows ({self.rows - self.edge_rows:,} fresh, {self.edge_rows:,} at thresholds).{ties}"
        )


def export(model: "Model", path: Path, /, *, check: bool = True, **settings: Any) -> Exported:
    if not isinstance(check, bool):
        raise InputError(f"check: must be true or false; got {check!r:.80}")
    exporter: Exporter = resolve("exporter", settings if "name" in settings else {**_claimed(path), **settings})
    exported, kind = Exported(path, name_of(exporter)), model.fitted.form.kind
    if kind not in exporter.forms:
        raise InputError(
            f'the exporter "{exported.exporter}" cannot hold a {kind} copy, only: {", ".join(exporter.forms)}. '
            f'Export to another format, or copy again with target="{exported.exporter}".'
        )
    try:
        # Beside the target, so that the last step is a rename and a failure leaves an earlier file whole.
        with tempfile.TemporaryDirectory(prefix=".copista-", dir=path.parent) as folder:
            draft = Path(folder).absolute() / f"copy{path.suffix}"
            exporter.write(Export(model, draft))
            try:
                exported = _checked(exported, exporter, model, draft) if check else exported
            except NoRuntimeError as absent:
                warnings.warn(f"{path} is unchecked: {absent}", CopistaWarning, stacklevel=3)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    return exported


def exporter_for(path: Path) -> Mapping[str, Any] | None:
    """The name and settings of the exporter that claims this suffix, if any does."""
    for record in records("exporter"):
        if record.claims and (settings := record.claims(path.suffix.lower())) is not None:
            return {"name": record.name, **settings}
    return None


def _claimed(path: Path) -> Mapping[str, Any]:
    if found := exporter_for(path):
        return found
    listed = "".join(f"\n  {record.name}: {record.summary}" for record in records("exporter"))
    raise InputError(f'no exporter writes "{path.name}". Change its suffix, or set "name" to one of these:{listed}')


def _checked(exported: Exported, exporter: Exporter, model: "Model", draft: Path) -> Exported:
    space, fitted, rng = model.space, model.fitted, np.random.default_rng(0)
    edges = export_rows.edge_points(space, fitted, rng)
    points = np.concatenate([export_rows.fresh_points(space, rng), edges])
    columns = {column.name: export_rows.cells(column, points[:, at]) for at, column in enumerate(space.columns)}
    result = exporter.run(Trial(model, draft, columns))
    failed = f"{exported.path} was not written, because in {result.runtime} it"
    if len(result.labels) != len(points):
        raise CopistaError(f"{failed} gave {len(result.labels):,} labels for {len(points):,} rows")

    scores = fitted.scores(space.encode(pd.DataFrame(columns, dtype=object)))
    expected, given = scores.argmax(axis=1), _codes(model.labels, result.labels)
    differ = given != expected
    wrong = differ if _is_exact(fitted.form) else differ & ~_ties(scores, given)
    if wrong.any():
        row = int(wrong.argmax())
        example = {name: cells[row] for name, cells in columns.items()}
        raise CopistaError(
            f"{failed} disagreed with the copy on {wrong.sum():,} of {len(points):,} rows. It gave "
            f"{result.labels[row]!r}, not {model.labels[expected[row]]!r}, for {example!r:.400}. "
            f'That is a fault in the exporter "{exported.exporter}".'
        )
    return attrs.evolve(
        exported, runtime=result.runtime, rows=len(points), edge_rows=len(edges), ties=int(differ.sum())
    )


def _codes(labels: Sequence[Any], given: Sequence[Any]) -> Array:
    """-1 for what is no label. A format with one type for a column gives labels of mixed types as text."""
    exact = {label: code for code, label in enumerate(labels)}
    spelled = {spelling(label): code for label, code in exact.items() if not isinstance(label, str)}
    return np.array([exact.get(label, spelled.get(label, -1)) for label in given])


def _is_exact(form: Form) -> bool:
    """One tree, or whole points as in a scorecard: no order of adding can change such a score."""
    if not isinstance(form, Trees):
        return False
    return len(form.roots) == 1 or not np.any(np.append(form.values[form.left < 0], form.bias) % _FINEST_POINT)


def _ties(scores: Array, given: Array) -> Array:
    best, chosen = scores.max(axis=1), scores[np.arange(len(scores)), given]
    return np.asarray((given >= 0) & (best - chosen <= TIE * np.maximum(np.abs(best), 1)))
