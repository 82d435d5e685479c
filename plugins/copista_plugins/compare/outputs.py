"""Compare answers that have several outputs. A row agrees if every one of its outputs does."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from copista.features import as_fields, canonical_text, same_numbers
from copista.plugin import Array, Fields

ANY_ANSWER, OTHER_OUTPUT = "(any answer)", "(another output differs)"


def fields_of(answers: Any, outputs: Mapping[str, Any]) -> Array:
    """A `Fields` for each row, from those, from a frame, or from the text that `as_text` gives."""
    if isinstance(answers, np.ndarray):
        answers = [dict(one.pairs) if isinstance(one, Fields) else json.loads(one) for one in answers]
    return as_fields(answers, len(answers), outputs)[0]


def as_text(fields: Array) -> Array:
    """Each row's outputs as JSON, to be stored where labels are."""
    return np.array([json.dumps(dict(one.pairs)) for one in fields], dtype=object)


def leading_labels(fields: Array, outputs: Mapping[str, Any]) -> Array:
    """The first output that is a label. It stands for the row in figures by class."""
    name = next((name for name, kind in outputs.items() if kind == "label"), None)
    labels = [ANY_ANSWER if name is None else "(none)" if one[name] is None else one[name] for one in fields]
    return np.array(labels, dtype=object)


def differences(first: Array, second: Array, outputs: Mapping[str, Any]) -> dict[str, Array]:
    """For each output, the rows on which it differs. Numbers count to nine digits."""
    found = {}
    for name, kind in outputs.items():
        ours, theirs = ([one[name] for one in side] for side in (first, second))
        if kind == "number":
            found[name] = ~same_numbers(ours, theirs)
        else:
            found[name] = np.array([_spelled(a) != _spelled(b) for a, b in zip(ours, theirs, strict=True)], bool)
    return found


def _spelled(value: Any) -> Any:
    """A log in a file holds the label 1 as "1", and True as "true"."""
    if isinstance(value, tuple):
        return set(map(_spelled, value))
    return value if value is None else canonical_text(value)
