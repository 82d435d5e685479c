"""Silence the warnings of scikit-learn that do not concern a copy."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def many_classes_allowed() -> Iterator[None]:
    """scikit-learn suspects that labels of very many classes are numbers. The run says so once, in its own words."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes is greater than")
        yield
