"""A copy as the original of another copy. One that was made from scores passes on its scores and its rule."""

from typing import Any, TypeGuard, TypeVar

import pandas as pd

from copista import Model
from copista.plugin import Regressor
from copista_plugins.oracles.deciding import Deciding

_Oracle = TypeVar("_Oracle", bound=Deciding)


def is_copy_of_scores(model: Any) -> TypeGuard[Model]:
    return isinstance(model, Model) and model.learned_from == "scores"


def scores_of(model: Model, frame: pd.DataFrame) -> Any:
    """The copy's scores, under its labels if it has a column for each."""
    scores = model.predict_scores(frame)
    return pd.DataFrame(scores, columns=list(model.labels)) if scores.shape[1:] == (len(model.labels),) else scores


def with_rule_of(model: Any, oracle: _Oracle) -> _Oracle:
    """The oracle with the copy's own thresholds and labels, unless the user has set a rule."""
    if oracle._takes_scores or not is_copy_of_scores(model) or not isinstance(model.copy, Regressor):
        return oracle
    cutoffs = model.copy.cutoffs
    if not (cutoffs.decides and cutoffs.thresholds):
        return oracle
    threshold = cutoffs.thresholds if len(cutoffs.thresholds) > 1 else cutoffs.thresholds[0]
    return oracle._changed(threshold=threshold, labels=model.labels)
