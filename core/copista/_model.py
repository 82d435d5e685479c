"""The finished copy, as users hold it."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import attrs
import numpy as np
from scipy.special import softmax

from copista._arrays import Array, Points
from copista._changes.examples import coded
from copista._changes.online import taught
from copista._changes.operating_point import Aim, moved
from copista._errors import CopistaError, CopistaWarning, InputError
from copista._exporting import Exported, export, exporter_for
from copista._forms.fitted import Copy, Fitted, Scored
from copista._readable import Reading, reading
from copista._readable.explanation import Explanation
from copista._score import Fidelity, Score
from copista._space.space import Space
from copista._space.strays import describe_strays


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
        points = self._points(X)
        codes, labels = coded(y, len(points), self.labels)
        changes, calls, rows = list(self.provenance.get("changes", ())), 1, len(points)
        if changes and changes[-1]["by"] == "partial_fit":  # one entry for a whole stream
            last = changes.pop()
            calls, rows = calls + last["calls"], rows + last["rows"]
        copy = taught(self._copy, self.space, points, codes, len(labels), np.random.default_rng([len(changes), calls]))
        self._become(copy, labels, [*changes, {"by": "partial_fit", "calls": calls, "rows": rows}])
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
        copy, points = self._scored, self._points(rows)
        codes, found = coded(labels, len(points), self.labels)
        if unknown := found[len(self.labels) :]:
            raise InputError(f"labels: the copy has no class {unknown[0]!r}. It has {self.classes_.tolist()!r:.200}")
        counts = np.bincount(codes, minlength=len(found))
        aim = Aim.of(recall, costs, found, counts)
        copy = moved(copy, points, codes, aim)
        hits = np.bincount(codes[copy.predict(points) == codes], minlength=len(found))
        if aim.is_missed(hits / counts):
            said = ", ".join(f"{found[at]!r} {hits[at] / counts[at]:.1%}" for at in self._order)
            message = f"the copy's scores are too coarse for that operating point. The nearest has recalls of {said}."
            warnings.warn(f"{message} A full tree has only 0 and 1: copy into another family.", CopistaWarning, 2)
        self._become(copy, found, [*self.provenance.get("changes", ()), {"by": "operating point", "rows": len(points)}])
        where = "rows that set the operating point"
        return {
            found[at]: Score(value=float(hits[at] / counts[at]), size=int(counts[at]), measured_on=where)
            for at in self._order
        }

    @property
    def readable(self) -> bool:
        """Whether `describe` and `explain` work: the copy is one tree, a scorecard or linear."""
        return self._reading is not None

    def describe(self) -> str:
        """The whole copy as text, in the space's own names, units and levels."""
        return self._read().describe()

    def explain(self, row: Any) -> Explanation:
        """The copy's label for one row (a mapping, a Series or a frame of one), with the path or the points."""
        words, points = self._read(), self._points(row)
        if len(points) != 1:
            raise InputError(f"explain takes one row, such as frame.iloc[[0]]; got {len(points):,}")
        return words.explain(points)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a .copista file, which holds no pickle and no real row."""
        from copista._archive import write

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
        for cached in ("_label_array", "_order", "_reading"):
            vars(self).pop(cached, None)

    @cached_property
    def _label_array(self) -> Array:
        kinds = set(map(type, self.labels))
        return np.array(self.labels, dtype=None if kinds in ({int}, {float}, {bool}) else object)

    @cached_property
    def _order(self) -> list[int]:
        return sorted(range(len(self.labels)), key=lambda at: (isinstance(self.labels[at], str), self.labels[at]))

    @cached_property
    def _reading(self) -> Reading | None:
        return reading(self._copy, self.space, self.labels, self._order)

    def _read(self) -> Reading:
        if self._reading is None:
            raise CopistaError(
                "this copy cannot be put into words: it is not one tree, a scorecard or linear. "
                'Copy the original with the hypothesis "small-tree" or "scorecard" for one that can.'
            )
        return self._reading

    def _points(self, rows: Any) -> Points:
        frame = self.space._matched(rows)
        points = self.space.encode(frame)
        if strays := describe_strays(self.space, frame, points):
            warnings.warn(strays, CopistaWarning, stacklevel=3)
        return points

    def __repr__(self) -> str:
        return f"Model({len(self.space.columns)} columns, classes {self.classes_.tolist()!r:.200}, size {self.size:,})"
