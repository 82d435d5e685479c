"""A server that builds a table from JSON guesses each column's type from its cells.

A column of nothing but nulls then holds None where it would hold NaN, and a row alone can get another label than it
gets among others. So such a batch is sent with a row that has been answered before, and that has a value there.
"""

from typing import Any

import numpy as np
import pandas as pd

from copista_plugins.oracles.base import Predict


def accompanied(predict: Predict) -> Predict:
    examples: dict[int, pd.DataFrame] = {}  # for each column's position, a row that has a value there

    def predict_with_companions(frame: pd.DataFrame) -> Any:
        whole, has_value = frame, frame.notna().to_numpy()
        filled = has_value.any(axis=0)
        for at in np.flatnonzero(~filled).tolist():
            if at in examples and whole.iloc[:, at].isna().all():
                whole = pd.concat([whole, examples[at]])
        answer = predict(whole)
        for at in np.flatnonzero(filled).tolist():
            if at not in examples:
                examples[at] = frame.iloc[[int(has_value[:, at].argmax())]]
        # An answer of any other length is left for the core to refuse.
        return answer[: len(frame)] if len(whole) > len(frame) and len(answer) == len(whole) else answer

    return predict_with_companions
