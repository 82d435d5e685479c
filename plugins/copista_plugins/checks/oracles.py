"""The check of an oracle."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from copista import Space
from copista.features import as_space, ask_labels
from copista.plugin import Oracle
from copista_plugins.checks.trial import blaming, built, require

_ROWS, _ALONE = 40, 4


def check_oracle(oracle: Any, space: Space | Mapping[str, Any] | str | PathLike[str]) -> None:
    """Check that an oracle gives one label for each row, which depends on that row alone. It sends up to 164 rows.

    Args:
        oracle: The oracle, or anything else that `copista.copy` takes as its original.
        space: The original's inputs. The rows have its types, and its missing values.
    """
    oracle, space = built("oracle", oracle), as_space(space)
    drawn = space.draw(100 * _ROWS, np.random.default_rng(0))
    drawn = drawn[space.allows(drawn)]
    first_gaps = np.isnan(drawn).argmax(axis=0)  # so that a value which is seldom missing is missing once
    rows = space.decode(drawn[np.union1d(first_gaps, range(min(_ROWS, len(drawn))))[-_ROWS:]])

    def labels(opened: Oracle, rows: pd.DataFrame) -> list[Any]:
        return list(ask_labels(opened, rows.reset_index(drop=True)))

    with blaming("oracle", oracle, f"{len(rows)} rows of the space"):
        with oracle.opened() as opened:
            require(isinstance(opened, Oracle), f"opened as {opened!r:.40}. Yield the oracle to ask, or return self.")
            first = labels(opened, rows)
            require(
                labels(opened, rows) == first,
                "is unseeded, or keeps state between calls: the same rows got other labels. Fix the original's seed.",
            )
            require(
                labels(opened, rows[::-1])[::-1] == first
                and [labels(opened, rows[at : at + 1])[0] for at in range(_ALONE)] == first[:_ALONE],
                "labels a row by its batch. Keep the rows' order, and do not scale or encode each batch by itself.",
            )
        with oracle.opened() as opened:
            require(labels(opened, rows) == first, "keeps state between runs: opened again, it gave other labels.")
