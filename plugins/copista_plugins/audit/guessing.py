"""Guess each row's group from its other columns."""

from collections.abc import Sequence

import numpy as np
import xgboost
from sklearn.model_selection import StratifiedKFold

from copista import Space
from copista.plugin import Labels, Leveled, Points

_FOLDS, _ROUNDS = 5, 40


def guess_groups(space: Space, points: Points, columns: Sequence[str], groups: Labels, seed: int) -> Labels:
    """Each guess comes from boosted trees that were not trained on that row. Every group has the same weight."""
    positions, sizes = [space.names.index(name) for name in columns], np.bincount(groups)
    kinds = ["c" if isinstance(space.columns[at], Leveled) else "q" for at in positions]
    # By rank, which float32 can hold, and with missing as one more value.
    features = np.column_stack([np.unique(points[:, at], return_inverse=True)[1] for at in positions])
    weights = len(groups) / len(sizes) / sizes[groups]
    matrix = xgboost.DMatrix(features, groups, weight=weights, feature_types=kinds, enable_categorical=True)
    settings = {"objective": "multi:softmax", "num_class": len(sizes), "max_depth": 4, "eta": 0.15, "max_bin": 64}
    guesses = np.empty_like(groups)
    for learned, held in StratifiedKFold(_FOLDS, shuffle=True, random_state=seed).split(features, groups):
        guesses[held] = xgboost.train(settings, matrix.slice(learned), _ROUNDS).predict(matrix.slice(held))
    return guesses
