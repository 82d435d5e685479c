"""What stands behind `model.readable`, `model.describe()` and `model.explain(row)`."""

from weakref import WeakKeyDictionary

from copista import CopistaError, InputError, Model
from copista.plugin import Copy, Points
from copista_plugins.readable.text import Reading, reading
from copista_plugins.readable.text.explanation import Explanation

_READINGS: WeakKeyDictionary[Model, tuple[Copy, Reading | None]] = WeakKeyDictionary()


def is_readable(model: Model, copy: Copy) -> bool:
    return _cached_reading(model, copy) is not None


def describe(model: Model, copy: Copy) -> str:
    return _required_reading(model, copy).describe()


def explain(model: Model, copy: Copy, points: Points) -> Explanation:
    words = _required_reading(model, copy)
    if len(points) != 1:
        raise InputError(f"explain takes one row, such as frame.iloc[[0]]; got {len(points):,}")
    return words.explain(points)


def _cached_reading(model: Model, copy: Copy) -> Reading | None:
    if model not in _READINGS or _READINGS[model][0] is not copy:
        order = [model.labels.index(label) for label in model.classes_]
        _READINGS[model] = copy, reading(copy, model.space, model.labels, order)
    return _READINGS[model][1]


def _required_reading(model: Model, copy: Copy) -> Reading:
    if (found := _cached_reading(model, copy)) is None:
        raise CopistaError(
            "this copy cannot be put into words: it is not one tree, a scorecard or linear. "
            'Copy the original with the hypothesis "small-tree" or "scorecard" for one that can.'
        )
    return found
