"""Send rows to the oracle, in batches."""

from collections.abc import Iterator

import attrs
import numpy as np
import pandas as pd

from copista._arrays import Array, Points
from copista._errors import CopistaError, OracleError
from copista._oracle import Oracle
from copista._run.answers import checked_labels
from copista._space.space import Space

BATCH_SIZE = 10_000


@attrs.frozen
class Caller:
    oracle: Oracle
    space: Space
    batch_size: int

    def call(self, points: Points) -> Iterator[Array]:
        """The labels of each batch, in order."""
        for start in range(0, len(points), self.batch_size):
            yield _ask(self.oracle, self.space.decode(points[start : start + self.batch_size]))


def label_rows(oracle: Oracle, frame: pd.DataFrame, batch_size: int = BATCH_SIZE) -> Array:
    """An opened oracle's checked labels for a frame, outside any run."""
    batches = (frame.iloc[start : start + batch_size] for start in range(0, len(frame), batch_size))
    return np.concatenate([np.empty(0, dtype=object), *(_ask(oracle, batch).astype(object) for batch in batches)])


def _ask(oracle: Oracle, frame: pd.DataFrame) -> Array:
    rows = len(frame)
    try:
        answer = oracle.predict(frame)
    except CopistaError:
        raise
    except Exception as error:
        raise OracleError(
            f"the original raised {type(error).__name__} on a batch of {rows:,} rows: {error}\n"
            "Check that the space has the columns, types and levels that it takes."
        ) from error
    return checked_labels(answer, rows)
