"""The finished copy, as users hold it."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import attrs
import numpy as np
import pandas as pd
from scipy.special import softmax

from copista._base.arrays import Array, Points
from copista._base.errors import CopistaError, CopistaWarning, InputError
from copista._contracts.score import Fidelity
from copista._contracts.score_fidelity import ScoreFidelity
from copista._forms.fitted import Copy, Fitted, Plain, Scored
from copista._forms.programmed import ProgrammedOutputs
from copista._forms.regressor import Regressor
from copista._forms.undecided import without_constants
from copista._model import archive
from copista._model.exporting import Exported, export, exporter_for
from copista._program.program import Program
from copista._registry.plugins import Extensible, registry
from copista._space.space import Space
from copista._space.strays import Strays

_BLOCK_CELLS = 2**19  # rows are labelled a block at a time, so that memory does not grow with rows times classes
_FIGURES = ("fidelity", "real_fidelity", "score_fidelity", "real_score_fidelity")


@attrs.define(kw_only=True, eq=False, repr=False, slots=False)
class Model(Extensible):
    """A copy: the original's columns and labels, and a fitted form or a program.

    Plugins add methods to it, such as `describe`, `explain` and `partial_fit`.
    """

    _feature_owner = "Model"

    space: Space
    """The columns that it takes."""
    fidelity: Fidelity | None
    """How often its label differed from the original's, on synthetic points. None once the copy has been changed."""
    real_fidelity: Fidelity | None
    """The same on real rows, if the run had some."""
    score_fidelity: ScoreFidelity | None = None
    """For a copy made from scores: how far its scores lay from the original's, on synthetic points."""
    real_score_fidelity: ScoreFidelity | None = None
    """The same on real rows, if the run had some."""
    provenance: Mapping[str, Any]
    """The run's settings and seed, its queries, the versions of the libraries, and any "changes" since."""
    copy: Copy
    """For plugins: what labels points. Its class codes are positions in `labels`."""
    labels: tuple[Any, ...]
    """The label for each class code. A copy of a plain number has none."""

    @property
    def classes_(self) -> Array:
        """The labels, sorted, in the order of the columns of `predict_proba`."""
        return self._label_array[self._order]

    @property
    def size(self) -> int:
        """The number of its leaves, or of its parameters."""
        return self.copy.size

    @property
    def learned_from(self) -> Literal["labels", "scores"]:
        """Whether it was made from the original's labels or from its scores. Only the latter has `predict_scores`."""
        return "scores" if isinstance(self.copy, Regressor) else "labels"

    @property
    def outputs(self) -> dict[str, str]:
        """The type of each output, by name, for a copy that was made with `outputs`. Any other has none."""
        is_several = isinstance(self.copy, ProgrammedOutputs)
        return {output.name: output.type for output in self.program.outputs} if is_several else {}

    def ruled_out(self, rows: Any) -> Array:
        """For each row, whether it gets no decision.

        Such a row has an unlisted level, or a missing value where the space allows none, in a column that the copy
        reads. The original was never asked about rows like it.
        """
        return self._strays(rows).ruled_out

    def predict(self, rows: Any, *, guess: bool = False) -> Any:
        """An array with each row's label, or its number if no threshold cuts it. With `outputs`, a pandas frame.

        `rows` is a frame, a list of mappings, one mapping, or a matrix in the space's order. Columns are matched by
        name, and others are ignored. A number out of range is used as it is, with a warning.

        Rows that are `ruled_out` raise `InputError`. With `guess`, an unlisted level is read as missing, and every row
        gets an answer.
        """
        points = self.points(rows, guess)
        if isinstance(self.copy, ProgrammedOutputs):
            return pd.DataFrame(self.copy.answers(points), index=rows.index if isinstance(rows, pd.DataFrame) else None)
        if isinstance(self.copy, Regressor) and not self.copy.cutoffs.decides:
            return self.copy.original_scores(points)[:, 0]
        codes = np.empty(len(points), dtype=np.intp)
        step = max(_BLOCK_CELLS // max(len(self.labels), points.shape[1]), 1)
        for start in range(0, len(points), step):
            block = points[start : start + step]
            faster = registry().manager.hook.copista_predict(copy=self.copy, points=block, rows=len(points))
            codes[start : start + step] = self.copy.predict(block) if faster is None else faster
        return self._label_array[codes]

    def predict_scores(self, rows: Any, *, guess: bool = False) -> Array:
        """The original's scores as the copy estimates them, on their scale and in their shape: (n,) or (n, classes).

        The copy must have been made with `learn_from="scores"`.
        """
        if not isinstance(self.copy, Regressor):
            raise CopistaError(
                "this copy was made from labels, so it does not know the original's scores. "
                'Copy again with learn_from="scores".'
            )
        scores = self.copy.original_scores(self.points(rows, guess))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, rows: Any, *, guess: bool = False) -> Array:
        """A probability for each of `classes_`.

        For a copy made from scores these are the original's probabilities. Where bands or no rule cut one probability
        p, the columns are 1 - p and p. For a copy made from labels they are only the copy's own confidence, which it
        learned from hard labels, mostly near the boundary.
        """
        points = self.points(rows, guess)
        if isinstance(self.copy, Regressor):
            return self._probabilities(self.copy.original_scores(points))
        if self.outputs or not isinstance(self.copy, Scored):
            raise CopistaError("this copy gives labels only: it has no scores")
        return np.asarray(softmax(self.copy.scores(points).astype(float), axis=1)[:, self._order])

    def save(self, path: str | PathLike[str]) -> None:
        """Write a .copista file, which holds no pickle and no real row."""
        figures = {name: getattr(self, name) for name in _FIGURES}
        contents = archive.Contents(
            space=self.space, copy=self._plain, labels=self.labels, figures=figures, provenance=self.provenance
        )
        archive.write(contents, path := Path(path))
        if exporter_for(path):
            message = f"{path} is a saved copy, whatever its suffix. To write a {path.suffix} file, use export."
            warnings.warn(message, CopistaWarning, stacklevel=2)

    def export(
        self, path: str | PathLike[str], *, check: bool = True, guess: bool = False, **settings: Any
    ) -> Exported:
        """Write the copy in the format that the suffix names, and check the file where its runtime is at hand.

        The file gives no answer for a row that is `ruled_out`, unless it is written with `guess`.
        """
        return export(self, Path(path), check=check, guess=guess, **settings)

    def points(self, rows: Any, guess: bool = False) -> Points:
        """For plugins: the rows as `copy` takes them. It refuses and warns as `predict` does."""
        strays = self._strays(rows)
        if not guess and strays.ruled_out.any():
            remedy = "Mend those rows, leave them out with model.ruled_out(rows), or pass guess=True to get a guess."
            raise InputError(f"{strays.refusal()}\n{remedy}")
        if warning := strays.warning():
            warnings.warn(warning, CopistaWarning, stacklevel=3)
        return strays.points

    def change(self, copy: Copy, labels: tuple[Any, ...], changes: list[Any]) -> None:
        """For plugins: take another copy, with the list of all changes so far. The run's figures no longer hold."""
        self.copy, self.labels = copy, labels
        self.provenance = {**self.provenance, "changes": changes}
        for name in _FIGURES:
            setattr(self, name, None)
        for cached in ("_label_array", "_order", "program"):
            vars(self).pop(cached, None)

    @cached_property
    def program(self) -> Program:
        """The copy in the language of `copista.programs`, for plugins."""
        outputs = without_constants(self._plain.lowered(self.space), self.space).outputs
        is_unlabelled = [output.type == "label" and not output.labels for output in outputs]
        pairs = zip(outputs, is_unlabelled, strict=True)
        return Program(attrs.evolve(output, labels=self.labels) if needs else output for output, needs in pairs)

    @property
    def fitted(self) -> Fitted:
        """The encoder and the plain form, for plugins. Its class codes are positions in `labels`."""
        if not isinstance(copy := self._plain, Fitted):
            raise CopistaError("this copy is a program, and not one fitted form. Read `model.program` instead.")
        return copy

    @property
    def _plain(self) -> Plain:
        if not isinstance(self.copy, Plain):
            raise CopistaError("this copy has no plain form, so it can be neither saved nor exported")
        return self.copy

    @classmethod
    def _load(cls, path: Path) -> Self:
        saved = archive.read(path)
        return cls(
            space=saved.space, copy=saved.copy, labels=saved.labels, provenance=saved.provenance, **saved.figures
        )

    def _probabilities(self, scores: Array) -> Array:
        if not self.provenance.get("probabilities"):
            raise CopistaError("the original's scores are not probabilities. Use predict_scores for the copy's.")
        scores = np.clip(scores, 0, 1)
        if scores.shape[1] == 1:
            scores = np.hstack([1 - scores, scores])
        totals = scores.sum(axis=1, keepdims=True)
        scores = np.divide(scores, totals, out=np.full(scores.shape, 1 / scores.shape[1]), where=totals > 0)
        return np.asarray(scores[:, self._order] if scores.shape[1] == len(self.labels) else scores)

    @cached_property
    def _label_array(self) -> Array:
        kinds = set(map(type, self.labels))
        return np.array(self.labels, dtype=None if kinds in ({int}, {float}, {bool}) else object)

    @cached_property
    def _order(self) -> list[int]:
        return sorted(range(len(self.labels)), key=lambda at: (isinstance(self.labels[at], str), self.labels[at]))

    def _strays(self, rows: Any) -> Strays:
        read = self.program.columns if isinstance(self.copy, Plain) else range(len(self.space.columns))
        return Strays.of(self.space, rows, read)

    def __repr__(self) -> str:
        gives = f"classes {self.classes_.tolist()!r:.200}" if self.labels else "a number"
        gives = f"outputs {list(self.outputs)}" if self.outputs else gives
        return f"Model({len(self.space.columns)} columns, {gives}, size {self.size:,})"
