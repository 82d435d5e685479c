"""The paper's six kinds of original, each with a small grid, and scikit-learn's bundled tables."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC, LinearSVC
from xgboost import XGBClassifier

from copista import InputError
from copista.plugin import Array, imported

_MOST_ROWS_SEARCHED = 2_000
_KINDS: dict[str, tuple[Callable[[], Any], dict[str, list[Any]]]] = {
    "adaboost": (AdaBoostClassifier, {"n_estimators": [25, 50, 100]}),
    "ann": (MLPClassifier, {"hidden_layer_sizes": [(25,), (100,)]}),
    "random-forest": (lambda: RandomForestClassifier(50), {"max_depth": [5, 10, None]}),
    "linear-svm": (LinearSVC, {"C": [0.01, 0.1, 1]}),
    "rbf-svm": (SVC, {"C": [1, 10, 100]}),
    "xgboost": (lambda: XGBClassifier(n_estimators=100, learning_rate=0.1, n_jobs=1), {"max_depth": [2, 4, 6]}),
}


def bundled(name: str) -> tuple[pd.DataFrame, Array]:
    """The rows and labels of one of scikit-learn's tables, such as "wine"."""
    rows, labels = getattr(datasets, f"load_{name.replace('-', '_')}")(return_X_y=True, as_frame=True)
    return rows, labels.to_numpy()


def unfitted(kind: str) -> Any:
    """One of the six, or what "module:attribute" names: a classifier, or a class or function that makes one."""
    if kind not in _KINDS and ":" not in kind:
        raise InputError(f'no original "{kind}". There are {", ".join(_KINDS)}, a toy\'s rule, and module:attribute.')
    maker = _KINDS[kind][0] if kind in _KINDS else imported(kind)
    try:
        classifier = clone(maker() if callable(maker) else maker)
    except TypeError as error:
        raise InputError(f'"{kind}" does not give a scikit-learn classifier: {error}') from error
    unseeded = [key for key, value in classifier.get_params().items() if key.endswith("random_state") and value is None]
    return classifier.set_params(**dict.fromkeys(unseeded, 0))


def fit(kind: str, features: Array, codes: Array) -> Any:
    """The grid is searched by three folds of the first rows, which are in no order. The best is fitted to them all."""
    classifier = unfitted(kind)
    if kind in _KINDS:
        searched = np.flatnonzero(np.bincount(first := codes[:_MOST_ROWS_SEARCHED])[first] >= 3)
        search = GridSearchCV(classifier, _KINDS[kind][1], cv=StratifiedKFold(3), refit=False, error_score="raise")
        search.fit(features[searched], np.unique(codes[searched], return_inverse=True)[1])
        classifier.set_params(**search.best_params_)
    return classifier.fit(features, codes)
