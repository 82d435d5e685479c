"""What stands behind `model.readable`, `model.describe()` and `model.explain(row)`, and the reasons for many rows."""

from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from copista import CopistaError, InputError, Model, Space
from copista.forms import Block, Fitted, Linear, Lookup, Rules, Scaled, Trees
from copista.plugin import Copy, Ordered
from copista_plugins.readable.text.additive import Additive
from copista_plugins.readable.text.explanation import Explanation
from copista_plugins.readable.text.outline import Outline
from copista_plugins.readable.text.ranking import Ranking
from copista_plugins.readable.text.rule_list import RuleList
from copista_plugins.readable.text.subject import Subject
from copista_plugins.readable.text.terms import is_additive, linear_terms, tree_terms

Reading: TypeAlias = Additive | Outline | RuleList | Ranking

_READINGS: WeakKeyDictionary[Model, Reading] = WeakKeyDictionary()
_ROWS_AT_ONCE = 8_192


def is_readable(model: Model) -> bool:
    """Whether `describe` works: the copy is a rule list, one tree, a scorecard or linear."""
    return not isinstance(_cached_reading(model, model.copy), Ranking)


readable = property(is_readable)


def describe(model: Model) -> str:
    """The whole copy as text, in the space's own names, units and levels."""
    if isinstance(reading := _cached_reading(model, model.copy), Ranking):
        raise CopistaError(
            "this copy cannot be printed whole: it is not a rule list, one tree, a scorecard or linear. "
            'For one that can, copy the original with the hypothesis "rules", "small-tree" or "scorecard". '
            "model.explain(row) gives the reasons for one row of any copy."
        )
    return reading.describe()


def explain(model: Model, row: Any) -> Explanation:
    """The copy's label for one row (a mapping, a Series or a frame of one), with its reasons."""
    points = model.points(row)
    if len(points) != 1:
        raise InputError(f"explain takes one row, such as frame.iloc[[0]]; got {len(points):,}")
    return _cached_reading(model, model.copy).explain(points)


def top_reasons(model: Model, rows: Any, count: int = 4, *, guess: bool = False) -> pd.DataFrame:
    """For each row, the names of the columns that pushed it most towards its label, strongest first.

    The frame has the columns "reason_1", "reason_2" and so on, and None where a row has fewer than `count` reasons.
    These are the copy's reasons, and need not be the original's.
    """
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or not 1 <= count <= 100:
        raise InputError(f"the number of reasons must be a whole number from 1 to 100; got {count!r:.80}")
    model.predict(rows, guess=guess)  # a row with no decision has no reasons
    reading, points = _cached_reading(model, model.fitted), model.space.encode(rows)
    names = np.array(reading.subject.space.names, dtype=object)
    reasons = np.full((len(points), count), None, dtype=object)
    for start in range(0, len(points), _ROWS_AT_ONCE):
        contributions = reading.contributions(points[start : start + _ROWS_AT_ONCE])
        ranked = np.argsort(-contributions, axis=1, kind="stable")[:, :count]
        pushes = np.take_along_axis(contributions, ranked, axis=1) > 0
        reasons[start : start + len(ranked), : ranked.shape[1]] = np.where(pushes, names[ranked], np.array(None))
    index = rows.index if isinstance(rows, pd.DataFrame) else None
    return pd.DataFrame(reasons, index, [f"reason_{rank + 1}" for rank in range(count)], dtype=object)


def _cached_reading(model: Model, copy: Copy) -> Reading:
    if model not in _READINGS or _READINGS[model].subject.copy is not copy:
        order = [model.labels.index(label) for label in model.classes_]
        _READINGS[model] = _reading(Subject(copy, model.space, model.labels, order))
    return _READINGS[model]


def _reading(subject: Subject) -> Reading:
    copy, space = subject.copy, subject.space
    if not isinstance(copy, Fitted) or not all(_has_words(block, space) for block in copy.encoder.blocks):
        return Ranking(subject)
    encoder, form = copy.encoder, copy.form
    if isinstance(form, Linear):
        return Additive(subject, *linear_terms(form, encoder, space))
    if isinstance(form, Rules):
        return RuleList(subject, encoder, form)
    if isinstance(form, Trees) and form.link == "softmax" and is_additive(form, encoder):
        return Additive(subject, *tree_terms(form, encoder, space))
    if isinstance(form, Trees) and len(form.roots) == 1:
        return Outline(subject, encoder, form)
    return Ranking(subject)


def _has_words(block: Block, space: Space) -> bool:
    if not isinstance(space.columns[block.column], Ordered):
        return True
    return block.scale > 0 if isinstance(block, Scaled) else not isinstance(block, Lookup)
