"""What stands behind `model.partial_fit` and `model.set_operating_point`."""

import warnings
from typing import Any

import numpy as np

from copista import CopistaError, CopistaWarning, InputError, Model
from copista.plugin import Copy, Points, Score, Scored
from copista_plugins.online.labels import class_codes
from copista_plugins.online.learning import updated
from copista_plugins.online.operating_point import Target, with_best_offsets


def partial_fit(model: Model, copy: Copy, points: Points, given: Any) -> tuple[Copy, tuple[Any, ...], list[Any]]:
    """The copy after it has learned from these rows, its labels, and the list of its changes."""
    codes, labels = class_codes(given, len(points), model.labels)
    changes, calls, rows = list(model.provenance.get("changes", ())), 1, len(points)
    if changes and changes[-1]["by"] == "partial_fit":  # one entry for a whole stream
        last = changes.pop()
        calls, rows = calls + last["calls"], rows + last["rows"]
    copy = updated(copy, model.space, points, codes, len(labels), np.random.default_rng([len(changes), calls]))
    return copy, labels, [*changes, {"by": "partial_fit", "calls": calls, "rows": rows}]


def set_operating_point(
    model: Model, copy: Copy, points: Points, given: Any, recall: Any, costs: Any
) -> tuple[Copy, list[Any], dict[Any, Score]]:
    """The copy with its cut-off moved, the list of its changes, and each class's recall on these rows."""
    if not isinstance(copy, Scored):
        raise CopistaError("this copy gives labels only: its hypothesis has no scores")
    codes, found = class_codes(given, len(points), model.labels)
    if unknown := found[len(model.labels) :]:
        raise InputError(f"labels: the copy has no class {unknown[0]!r}. It has {model.classes_.tolist()!r:.200}")
    counts = np.bincount(codes, minlength=len(found))
    target = Target.of(recall, costs, found, counts)
    copy = with_best_offsets(copy, points, codes, target)
    hits = np.bincount(codes[copy.predict(points) == codes], minlength=len(found))
    order = [found.index(label) for label in model.classes_]
    if target.is_missed(hits / counts):
        said = ", ".join(f"{found[at]!r} {hits[at] / counts[at]:.1%}" for at in order)
        message = f"the copy's scores are too coarse for that operating point. The nearest has recalls of {said}."
        warnings.warn(f"{message} A full tree has only 0 and 1: copy into another family.", CopistaWarning, 3)
    where = "rows that set the operating point"
    recalls = {
        found[at]: Score(value=float(hits[at] / counts[at]), size=int(counts[at]), measured_on=where) for at in order
    }
    return copy, [*model.provenance.get("changes", ()), {"by": "operating point", "rows": len(points)}], recalls
