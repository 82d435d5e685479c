"""The finished copy, as users hold it."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import attrs
import numpy as np
from scipy.special import softmax

from copista._base.arrays import Array, Points
from copista._base.errors import CopistaError, CopistaWarning
from copista._contracts.score import Fidelity, Score
from copista._forms.fitted import Copy, Fitted, Scored
from copista._model.exporting import Exported, export, exporter_for
from copista._registry.plugins import feature
from copista._space.space import Space
from copista._space.strays import describe_strays

if TYPE_CHECKING:
    from copista_plugins.readable.text.explanation import Explanation


@attrs.define(kw_only=True, eq=False, repr=False, slots=False)
class Model:
    """A copy: the columns that it reads, an encoder with a fitted form, and the original's labels."""

    space: Space
    """The columns that it reads."""
    fidelity: Fidelity | None
    """None once the copy has been changed, as is `real_fidelity`."""
    real_fidelity: Fidelity | None
    provenance: Mapping[str, Any]
    """The run's settings and seed, its queries, the versions of the libraries, and any "changes" since."""
    _copy: Copy
    labels: tuple[Any, ...]
    """The label for each class code."""

    @property
    def classes_(self) -> Array:
        """The labels, sorted, in the order of the columns of `predict_proba`."""
        return self._label_array[self._order]

    @property
    def size(self) -> int:
        """Leaves, or parameters."""
        return self._copy.size

    def predict(self, rows: Any) -> Array:
        """The original's own labels for a frame, a list of mappings, one mapping, or a matrix in the space's order.

        Columns are matched by name, and others are ignored. An unlisted level is read as missing, and a number out
        of range is used as it is; a warning says how many rows had them.
        """
        points = self._points(rows)
        return self._label_array[self._copy.predict(points) if len(points) else []]

    def predict_proba(self, rows: Any) -> Array:
        """The copy's own confidence in each of `classes_`.

        These are not the original's probabilities: they were learned from hard labels, mostly near the boundary.
        """
        return np.asarray(softmax(self._scored.scores(self._points(rows)).astype(float), axis=1)[:, self._order])

    def partial_fit(self, X: Any, y: Any) -> Self:
        """Learn from labelled rows, in place. The copy must be linear or a network.

        A label that it has never had becomes a class. It rehearses synthetic points, so that it changes little where
        the rows say nothing. Each call is one short lesson: call it again for more.
        """
        self._become(*feature("Model.partial_fit")(self, self._copy, self._points(X), y))
        return self

    def set_operating_point(
        self,
        rows: Any,
        labels: Any,
        *,
        recall: Literal["equal"] | Mapping[Any, float] | None = None,
        costs: Mapping[Any, float] | None = None,
    ) -> dict[Any, Score]:
        """Move the copy's cut-off, in place, and give each class's recall on these rows.

        Args:
            rows: Real rows, with some of every class.
            labels: Their true labels.
            recall: "equal" for the same recall in every class, or `{label: share}` for at least that in one.
            costs: In place of `recall`, `{label: cost}`: what it costs to miss a row of that class. Others cost 1.
        """
        move = feature("Model.set_operating_point")
        copy, changes, recalls = move(self, self._copy, self._points(rows), labels, recall, costs)
        self._become(copy, self.labels, changes)
        return dict(recalls)

    @property
    def readable(self) -> bool:
        """Whether `describe` and `explain` work: the copy is one tree, a scorecard or linear."""
        return bool(feature("Model.readable")(self, self._copy))

    def describe(self) -> str:
        """The whole copy as text, in the space's own names, units and levels."""
        return str(feature("Model.describe")(self, self._copy))

    def explain(self, row: Any) -> "Explanation":
        """The copy's label for one row (a mapping, a Series or a frame of one), with the path or the points."""
        explanation: Explanation = feature("Model.explain")(self, self._copy, self._points(row))
        return explanation

    def save(self, path: str | PathLike[str]) -> None:
        """Write a .copista file, which holds no pickle and no real row."""
        from copista._model.archive import write

        write(self, path := Path(path))
        if exporter_for(path):
            message = f"{path} is a saved copy, whatever its suffix. To write a {path.suffix} file, use export."
            warnings.warn(message, CopistaWarning, stacklevel=2)

    def export(self, path: str | PathLike[str], *, check: bool = True, **settings: Any) -> Exported:
        """Write the copy in the format that the suffix names, and check the file where its runtime is at hand."""
        return export(self, Path(path), check=check, **settings)

    @property
    def fitted(self) -> Fitted:
        """The encoder and the plain form, for plugins. Its class codes are positions in `labels`."""
        if not isinstance(self._copy, Fitted):
            raise CopistaError("this copy has no plain form, so it can be neither saved nor exported")
        return self._copy

    @property
    def _scored(self) -> Scored:
        if not isinstance(self._copy, Scored):
            raise CopistaError("this copy gives labels only: its hypothesis has no scores")
        return self._copy

    def _become(self, copy: Copy, labels: tuple[Any, ...], changes: list[Any]) -> None:
        self._copy, self.labels, self.fidelity, self.real_fidelity = copy, labels, None, None
        self.provenance = {**self.provenance, "changes": changes}
        for cached in ("_label_array", "_order"):
            vars(self).pop(cached, None)

    @cached_property
    def _label_array(self) -> Array:
        kinds = set(map(type, self.labels))
        return np.array(self.labels, dtype=None if kinds in ({int}, {float}, {bool}) else object)

    @cached_property
    def _order(self) -> list[int]:
        return sorted(range(len(self.labels)), key=lambda at: (isinstance(self.labels[at], str), self.labels[at]))

    def _points(self, rows: Any) -> Points:
        frame = self.space._matched(rows)
        points = self.space.encode(frame)
        if strays := describe_strays(self.space, frame, points):
            warnings.warn(strays, CopistaWarning, stacklevel=3)
        return points

    def __repr__(self) -> str:
        return f"Model({len(self.space.columns)} columns, classes {self.classes_.tolist()!r:.200}, size {self.size:,})"
