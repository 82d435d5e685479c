"""Write a copy with an exporter, run the file, and keep it only if it agrees with the copy."""

import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from copista._base.errors import CopistaWarning, InputError
from copista._contracts.components import resolve
from copista._contracts.exporter import Export, Exporter, NoRuntimeError, exportable_forms, unsupported
from copista._forms.apply import Apply
from copista._forms.fitted import Fitted
from copista._forms.regressor import FittedRegressor
from copista._forms.rules import Rules
from copista._registry.plugins import first_answer, name_of, records

if TYPE_CHECKING:
    from copista._model.model import Model


@attrs.frozen
class Exported:
    """A written file, and how it was checked."""

    path: Path
    exporter: str
    runtime: str | None = None
    """What ran the file; None if it was not run."""
    rows: int = 0
    """The number of rows on which it was run."""
    edge_rows: int = 0
    """Those of `rows` that lay at a threshold of the trees or rules, or at the boundary of another form."""
    ties: int = 0
    """Rows so close to a boundary that rounding errors gave the file another label. On all others it agreed."""
    score_error: float | None = None
    """For a copy made from scores, the largest difference between a score of the file's and the copy's."""

    @property
    def agreement(self) -> float | None:
        """The share of the rows on which the file gave what `predict` gives."""
        return 1 - self.ties / self.rows if self.rows else None

    def to_dict(self) -> dict[str, Any]:
        """The same as values that JSON can hold. It has "score_error" only where scores were checked."""
        fields = {**attrs.asdict(self), "path": str(self.path), "agreement": self.agreement}
        if self.score_error is None:
            del fields["score_error"]
        return fields

    def __str__(self) -> str:
        if self.runtime is None:
            return f"Wrote {self.path}. It was not run, so it is unchecked."
        text = (
            f"Wrote {self.path}. Run in {self.runtime}, it agreed with the copy on {self.rows - self.ties:,} of "
            f"{self.rows:,} rows ({self.rows - self.edge_rows:,} fresh, {self.edge_rows:,} at thresholds)."
        )
        if self.ties:
            text += f" The other {self.ties:,} are numeric ties between two classes."
        if self.score_error is not None:
            text += f" Its scores differed from the copy's by at most {self.score_error:.2g}."
        return text


def export(model: "Model", path: Path, /, *, check: bool = True, guess: bool = False, **settings: Any) -> Exported:
    """Write the copy with the exporter that the settings name, or else with the one that claims the suffix."""
    for name, value in {"check": check, "guess": guess}.items():
        if not isinstance(value, bool):
            raise InputError(f"{name}: must be true or false; got {value!r:.80}")
    if isinstance(settings.get("name"), Exporter) and len(settings) == 1:
        return _export_with(settings["name"], model, path, check, guess)
    exporter = resolve("exporter", settings if "name" in settings else {**_claimed(path), **settings})
    return _export_with(exporter, model, path, check, guess)


def _export_with(exporter: Exporter, model: "Model", path: Path, check: bool, guess: bool) -> Exported:
    """Write the copy, and put the file at `path` only once it has passed its check."""
    exported = Exported(path, name_of(exporter))
    given = _as_given_to(exporter, model)
    try:
        # Beside the target, so that the last step is a rename and a failure leaves an earlier file whole.
        with tempfile.TemporaryDirectory(prefix=".copista-", dir=path.parent) as folder:
            draft = Export(
                given, Path(folder).absolute() / f"copy{path.suffix}", guess or "programs" not in exporter.supports
            )
            exporter.write(draft)
            try:
                if check:
                    figures = first_answer(
                        "copista_check_export", exporter=exporter, draft=draft, model=model, path=path
                    )
                    exported = attrs.evolve(exported, **figures)
            except NoRuntimeError as absent:
                warnings.warn(f"{path} is unchecked: {absent}", CopistaWarning, stacklevel=4)
            draft.path.replace(path)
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


def _as_given_to(exporter: Exporter, model: "Model") -> "Model":
    """The copy in terms that the exporter knows. What it would misread is refused."""
    name, program = name_of(exporter), model.program
    is_form = isinstance(model.copy, Fitted) and "programs" not in exporter.supports
    forms = [model.fitted.form] if is_form else [node.form for node in program.nodes if isinstance(node, Apply)]
    if unheld := [form.kind for form in forms if form.kind not in exportable_forms(exporter)]:
        raise InputError(
            f'the exporter "{name}" cannot hold a {unheld[0]} copy, only: {", ".join(exporter.forms)}. '
            f'Export to another format, or copy again with target="{name}".'
        )
    if "programs" in exporter.supports:
        return model
    if not is_form:
        raise InputError(f'the exporter "{name}" cannot hold a program. Copy again with target="{name}".')
    fitted = model.fitted
    has_scores = isinstance(fitted, FittedRegressor)
    reads_derived = any(block.column >= len(model.space.columns) for block in fitted.encoder.blocks)
    if faults := list(unsupported(exporter, original_scores=has_scores, derived_columns=reads_derived)):
        raise InputError.of(faults)
    if has_scores and isinstance(fitted.form, Rules):
        raise InputError("a rule list gives labels only, so it cannot be exported as a copy made from scores")

    if isinstance(fitted.form, Rules) and "rules" not in exporter.forms:
        return attrs.evolve(model, copy=attrs.evolve(fitted, form=fitted.form.as_trees()))
    return model
