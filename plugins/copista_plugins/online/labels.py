"""The labels of the rows by which a copy is changed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from copista import InputError, OracleError
from copista.features import Classes, canonical_text, checked_labels
from copista.plugin import Labels


def class_codes(given: Any, rows: int, known: Sequence[Any]) -> tuple[Labels, tuple[Any, ...]]:
    """A code for each row, and the label for each code: the `known` ones, then any others.

    A file's "1" or "true" is taken for a known 1 or True, and does not become a class beside it.
    """
    if not rows:
        raise InputError("there are no rows to learn from")
    classes, spelled = Classes(known), {canonical_text(label): label for label in known}
    try:
        positions, distinct = pd.factorize(checked_labels(given, rows, "the list of labels"))
        matched = [label if label in known else spelled.get(canonical_text(label), label) for label in distinct]
        codes = classes.codes(np.array(matched, dtype=object))
    except OracleError as error:
        raise InputError(str(error)) from None
    return codes[positions], tuple(classes.labels)
