"""Keep a server from guessing the wrong type for a column.

A server that builds a table from JSON guesses each column's type from its cells. A column of nothing but nulls then
holds None where it would hold NaN, and a row alone can get another label than it gets among others. So such a batch is
sent with an extra row, which has been answered before and has a value in that column.
"""

from typing import Any

import numpy as np
import pandas as pd

from copista_plugins.oracles.base import Predict


def with_no_empty_column(predict: Predict) -> Predict:
    """Wrap `predict` so that each column of a batch has a value, once any row has had one there."""
    examples: dict[int, pd.DataFrame] = {}  # for each column's position, a row that has a value there

    def predict_padded(frame: pd.DataFrame) -> Any:
        padded, has_value = frame, frame.notna().to_numpy()
        filled = has_value.any(axis=0)
        for at in np.flatnonzero(~filled).tolist():
            if at in examples and padded.iloc[:, at].isna().all():
                padded = pd.concat([padded, examples[at]])
        answer = predict(padded)
        for at in np.flatnonzero(filled).tolist():
            if at not in examples:
                examples[at] = frame.iloc[[int(has_value[:, at].argmax())]]
        # An answer of any other length is left for the core to refuse.
        return answer[: len(frame)] if len(padded) > len(frame) and len(answer) == len(padded) else answer

    return predict_padded
