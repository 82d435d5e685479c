"""A server that builds a table from JSON guesses each column's type from its cells.

A column of nothing but nulls then holds None where it would hold NaN, and a row alone can get another label than it
gets among others. So such a batch is sent with a row that has been answered before, and that has a value there.
"""

from typing import Any

import pandas as pd

from copista_plugins.oracles.base import Predict


def accompanied(predict: Predict) -> Predict:
    examples: dict[Any, pd.DataFrame] = {}

    def predict_with_companions(frame: pd.DataFrame) -> Any:
        whole, has_value = frame, frame.notna().any()
        for name in frame.columns[~has_value]:
            if name in examples and whole[name].isna().all():
                whole = pd.concat([whole, examples[name]])
        answer = predict(whole)
        for name in frame.columns[has_value].difference(list(examples)):
            examples[name] = frame.iloc[[int(frame[name].notna().argmax())]]
        # An answer of any other length is left for the core to refuse.
        return answer[: len(frame)] if len(whole) > len(frame) and len(answer) == len(whole) else answer

    return predict_with_companions
