"""What stands behind `model.partial_fit` and `model.set_operating_point`."""

import warnings
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from copista import CopistaError, CopistaWarning, InputError, Model
from copista.forms import FittedRegressor
from copista.plugin import Regressor, Score, Scored
from copista_plugins.online.labels import class_codes
from copista_plugins.online.learning import updated
from copista_plugins.online.operating_point import Target, with_best_offsets, with_best_threshold


def partial_fit(model: Model, X: Any, y: Any) -> Model:
    """Learn from labelled rows, in place. The copy must be linear or a network.

    A label that it has never had becomes a class. It also trains on synthetic points with its present answers, so
    that it changes little where the rows say nothing. Each call takes a few steps: call it again for more.
    """
    copy, points = model.copy, model.points(X, guess=True)
    if isinstance(copy, Regressor):
        raise CopistaError(
            "this copy reproduces the original's scores, and learning from labels would spoil them. To bring it up to "
            "date, copy again with the new rows and their scores. To move its cut-off, use set_operating_point."
        )
    codes, labels = class_codes(y, len(points), model.labels)
    changes, calls, rows = list(model.provenance.get("changes", ())), 1, len(points)
    if changes and changes[-1]["by"] == "partial_fit":  # one entry for a whole stream
        last = changes.pop()
        calls, rows = calls + last["calls"], rows + last["rows"]
    copy = updated(copy, model.space, points, codes, len(labels), np.random.default_rng([len(changes), calls]))
    model.change(copy, labels, [*changes, {"by": "partial_fit", "calls": calls, "rows": rows}])
    return model


def set_operating_point(
    model: Model,
    rows: Any,
    labels: Any,
    *,
    recall: Literal["equal"] | Mapping[Any, float] | None = None,
    costs: Mapping[Any, float] | None = None,
) -> dict[Any, Score]:
    """Move the copy's cut-off, in place, and give each class's recall on these rows.

    Args:
        model: The copy.
        rows: Real rows, with some of every class.
        labels: Their true labels.
        recall: "equal" for the same recall in every class, or `{label: share}` for at least that in one.
        costs: In place of `recall`, `{label: cost}`: what it costs to miss a row of that class. Others cost 1.
    """
    copy, points = model.copy, model.points(rows)
    if not isinstance(copy, Scored):
        raise CopistaError("this copy gives labels only: its hypothesis has no scores")
    if isinstance(copy, Regressor) and not (isinstance(copy, FittedRegressor) and len(model.labels) == 2):
        raise CopistaError(
            "a copy of scores has an operating point only if it has a plain form and two labels, and this one has "
            f"{len(model.labels)} labels. Apply your own thresholds to predict_scores, or copy with other thresholds."
        )
    codes, found = class_codes(labels, len(points), model.labels)
    if unknown := found[len(model.labels) :]:
        raise InputError(f"labels: the copy has no class {unknown[0]!r}. It has {model.classes_.tolist()!r:.200}")
    counts = np.bincount(codes, minlength=len(found))
    target = Target.of(recall, costs, found, counts)
    if isinstance(copy, FittedRegressor):
        copy = with_best_threshold(copy, points, codes, target)
    else:
        copy = with_best_offsets(copy, points, codes, target)
    hits = np.bincount(codes[copy.predict(points) == codes], minlength=len(found))
    order = [found.index(label) for label in model.classes_]
    if target.is_missed(hits / counts):
        said = ", ".join(f"{found[at]!r} {hits[at] / counts[at]:.1%}" for at in order)
        message = f"the copy's scores are too coarse for that operating point. The nearest has recalls of {said}."
        warnings.warn(
            f"{message} A rule list or a full tree has only 0 and 1: copy into another family.", CopistaWarning, 2
        )
    where = "rows that set the operating point"
    recalls = {
        found[at]: Score(value=float(hits[at] / counts[at]), size=int(counts[at]), measured_on=where) for at in order
    }
    changes = [*model.provenance.get("changes", ()), {"by": "operating point", "rows": len(points)}]
    model.change(copy, model.labels, changes)
    return recalls
