"""What stands behind `model.readable`, `model.describe()` and `model.explain(row)`, and the reasons for many rows."""

from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from copista import CopistaError, InputError, Model
from copista.forms import Block, Fitted, Lookup, Rules, Scaled, Trees
from copista.plugin import Ordered
from copista.programs import Expansion, If, Programmed
from copista_plugins.readable.text.additive import Additive
from copista_plugins.readable.text.calculation import Calculation
from copista_plugins.readable.text.explanation import Explanation
from copista_plugins.readable.text.outline import Outline
from copista_plugins.readable.text.ranking import Ranking
from copista_plugins.readable.text.rule_list import RuleList
from copista_plugins.readable.text.subject import Subject
from copista_plugins.readable.text.terms import lines_of
from copista_plugins.tabulating import Sums

Reading: TypeAlias = Additive | Calculation | Outline | RuleList | Ranking

_READINGS: WeakKeyDictionary[Model, Reading] = WeakKeyDictionary()
_ROWS_AT_ONCE = 8_192


def is_readable(model: Model) -> bool:
    """Whether `describe` gives the whole copy: it is a formula, a rule list, one tree, a scorecard or linear."""
    reading = reading_of(model)
    return not reading.forms if isinstance(reading, Calculation) else not isinstance(reading, Ranking)


readable = property(is_readable)


def describe(model: Model) -> str:
    """The whole copy as text, in the space's own names, units and levels. Of rules before a model, the rules."""
    if isinstance(reading := reading_of(model), Ranking):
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
    return reading_of(model).explain(points)


def top_reasons(model: Model, rows: Any, count: int = 4, *, guess: bool = False) -> pd.DataFrame:
    """For each row, the names of the columns that pushed it most towards its label, strongest first.

    The frame has the columns "reason_1", "reason_2" and so on, and None where a row has fewer than `count` reasons.
    These are the copy's reasons, and need not be the original's.
    """
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or not 1 <= count <= 100:
        raise InputError(f"the number of reasons must be a whole number from 1 to 100; got {count!r:.80}")
    if model.outputs:
        raise InputError("top_reasons takes a copy of one output. With several, use model.explain(row).")
    model.predict(rows, guess=guess)  # a row with no decision has no reasons
    reading, points = reading_of(model), model.space.encode(rows)
    names = np.array(list(map(reading.subject.wording.name, reading.subject.quantities)), dtype=object)
    reasons = np.full((len(points), count), None, dtype=object)
    for start in range(0, len(points), _ROWS_AT_ONCE):
        contributions = reading.contributions(points[start : start + _ROWS_AT_ONCE])
        ranked = np.argsort(-contributions, axis=1, kind="stable")[:, :count]
        pushes = np.take_along_axis(contributions, ranked, axis=1) > 0
        reasons[start : start + len(ranked), : ranked.shape[1]] = np.where(pushes, names[ranked], np.array(None))
    index = rows.index if isinstance(rows, pd.DataFrame) else None
    return pd.DataFrame(reasons, index, [f"reason_{rank + 1}" for rank in range(count)], dtype=object)


def reading_of(model: Model) -> Reading:
    """What puts this copy into words."""
    if model not in _READINGS or _READINGS[model].subject.copy is not model.copy:
        _READINGS[model] = _reading(Subject(model.copy, model.space, model.labels))
    return _READINGS[model]


def _reading(subject: Subject) -> Reading:
    copy = subject.copy
    if isinstance(copy, Programmed):
        return Calculation(subject)
    if not isinstance(copy, Fitted) or not all(_has_words(block, subject) for block in copy.encoder.blocks):
        return Ranking(subject)
    if isinstance(copy.form, Rules):
        rules = Expansion(subject.apply, most_listed=None).label()
        if isinstance(rules, If):
            return RuleList(subject, rules)
        return Additive(subject, [], base := np.eye(copy.form.classes)[copy.form.outcomes[0]], Sums([], base))
    if sums := Sums.of_form(subject.apply, subject.inputs):
        return Additive(subject, *lines_of(sums, subject), sums)
    return (
        Outline(subject, copy.form) if isinstance(copy.form, Trees) and len(copy.form.roots) == 1 else Ranking(subject)
    )


def _has_words(block: Block, subject: Subject) -> bool:
    column = subject.wording.column(subject.quantities[block.column])
    if column and not isinstance(column, Ordered):
        return True
    return block.scale > 0 if isinstance(block, Scaled) else not isinstance(block, Lookup)
