"""When what a file gives counts as the same as what the copy gives."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd

from copista import CopistaError, Model
from copista.features import canonical_text
from copista.forms import FittedRegressor, Form, Link, Rules, Trees
from copista.plugin import Array, Export, Exporter, Points, Trial, TrialResult, name_of
from copista_plugins.exporters.checking import rows

TOLERANCE = 1e-4
"""The share of their size by which two scores may differ and still count as equal. docs/exports.md has the details."""

_FINEST_POINT = 2.0**-14  # a scorecard's point is a power of two, and its cut-off lies at half of one


def check_file(exporter: Exporter, draft: Export, model: Model, path: Path) -> dict[str, Any]:
    """Raise a `CopistaError` unless the draft agrees with `model`, and otherwise give the figures for `Exported`.

    `path` is the name by which the user knows the file.
    """
    space, fitted = model.space, model.fitted
    edges = rows.edge_points(model)
    points = np.concatenate([rows.fresh_points(space, fitted), edges])
    columns = {column.name: rows.cells(column, points[:, at]) for at, column in enumerate(space.columns)}
    result = exporter.run(Trial(draft.model, draft.path, columns))

    comparison = _Comparison(model, columns, result)
    try:
        ties, score_error = comparison.ties_and_score_error()
    except _DisagreementError as fault:
        raise CopistaError(
            f"{path} was not written, because in {result.runtime} it {fault}. "
            f'That is a fault in the exporter "{name_of(exporter)}".'
        ) from None
    return {
        "runtime": result.runtime,
        "rows": len(points),
        "edge_rows": len(edges),
        "ties": ties,
        "score_error": score_error,
    }


class _DisagreementError(Exception):
    """Its message completes "the file ..."."""


class _Comparison:
    """What a file gave for some rows, beside the copy."""

    def __init__(self, model: Model, columns: Mapping[str, Sequence[Any]], result: TrialResult) -> None:
        self.model, self.columns, self.result = model, columns, result
        self.points: Points = model.space.encode(pd.DataFrame(columns, dtype=object))

    def ties_and_score_error(self) -> tuple[int, float | None]:
        fitted = self.model.fitted
        if len(self.result.labels) != len(self.points):
            raise _DisagreementError(f"gave {len(self.result.labels):,} labels for {len(self.points):,} rows")

        if not isinstance(fitted, FittedRegressor):
            scores, given = fitted.scores(self.points), self._codes()
            is_tie = _are_tied(scores, given) & (not _is_exact(fitted.form))
            return self._compare_labels(given, scores.argmax(axis=1), is_tie), None

        expected = fitted.original_scores(self.points)
        if not fitted.cutoffs.decides:
            errors = [self._compare_scores(fitted, self.result.labels, expected)]
            if self.result.scores is not None:
                errors.append(self._compare_scores(fitted, self.result.scores, expected))
            return 0, max(errors)

        error = self._compare_scores(fitted, self.result.scores, expected)
        # Next to a threshold, a score that is within the tolerance may still be on its other side.
        given, own_scores = self._codes(), np.array(self.result.scores, dtype=float).reshape(expected.shape)
        is_exact = _is_exact(fitted.form) and fitted.link.function == "identity" and fitted.link.curve is None
        is_tie = (given == fitted.cutoffs.decide(own_scores)) & (not is_exact)
        return self._compare_labels(given, fitted.cutoffs.decide(expected), is_tie), error

    def _codes(self) -> Array:
        """-1 for what is no label. A format with one type for a column gives labels of mixed types as text."""
        exact = {label: code for code, label in enumerate(self.model.labels)}
        spelled = {canonical_text(label): code for label, code in exact.items() if not isinstance(label, str)}
        return np.array([exact.get(label, spelled.get(label, -1)) for label in self.result.labels])

    def _compare_labels(self, given: Array, expected: Array, is_tie: Array) -> int:
        """The number of ties."""
        differs = given != expected
        if (wrong := differs & ~is_tie).any():
            row = int(wrong.argmax())
            raise self._disagreement(wrong, self.result.labels[row], self.model.labels[expected[row]])
        return int(differs.sum())

    def _compare_scores(self, fitted: FittedRegressor, given: Sequence[Any] | None, expected: Array) -> float:
        """The largest difference."""
        try:
            scores = np.array(given, dtype=float).reshape(expected.shape)
        except (TypeError, ValueError):
            count, width = expected.shape
            raise _DisagreementError(f"did not give {width} score(s) for each of {count:,} rows") from None

        is_probability = fitted.link.function != "identity"
        allowed = TOLERANCE * np.maximum(np.abs(expected), 1 if is_probability else np.abs(expected).mean())
        is_close = np.abs(scores - expected) <= allowed
        if step := fitted.link.step:  # a score that lies halfway between two steps may be rounded to either
            unrounded = attrs.evolve(fitted, link=attrs.evolve(fitted.link, step=None)).original_scores(self.points)
            for nearby in (unrounded - allowed, unrounded + allowed):
                is_close |= np.abs(scores - Link(step=step).apply(nearby)) <= allowed

        if (wrong := ~is_close.all(axis=1)).any():
            row = int(wrong.argmax())
            raise self._disagreement(wrong, scores[row].squeeze().tolist(), expected[row].squeeze().tolist())
        return float(np.abs(scores - expected).max())

    def _disagreement(self, wrong: Array, given: Any, expected: Any) -> _DisagreementError:
        example = {name: cells[int(wrong.argmax())] for name, cells in self.columns.items()}
        return _DisagreementError(
            f"disagreed with the copy on {wrong.sum():,} of {len(wrong):,} rows. "
            f"It gave {given!r:.200}, not {expected!r:.200}, for {example!r:.400}"
        )


def _is_exact(form: Form) -> bool:
    """Rules, one tree, or whole points as in a scorecard: no order of adding can change such a score."""
    if not isinstance(form, Trees):
        return isinstance(form, Rules)
    return len(form.roots) == 1 or not np.any(np.append(form.values[form.left < 0], form.bias) % _FINEST_POINT)


def _are_tied(scores: Array, given: Array) -> Array:
    """Whether the score of the given class is as good as the best."""
    best, chosen = scores.max(axis=1), scores[np.arange(len(scores)), given]
    return np.asarray((given >= 0) & (best - chosen <= TOLERANCE * np.maximum(np.abs(best), 1)))
