"""Any scikit-learn classifier as a hypothesis."""

from collections.abc import Collection
from typing import Any

import attrs
import numpy as np

from copista import InputError
from copista.forms import Encoder
from copista.plugin import Array, Copy, CopyHypothesis, Labels, Points, Scored, Task, setting
from copista_plugins.training.scikit_warnings import many_classes_allowed


@attrs.frozen
class Estimator(CopyHypothesis):
    """The classifier is cloned for each fit, and reads standardised numbers and indicators."""

    estimator: Any = setting(help="a scikit-learn classifier")

    def __attrs_post_init__(self) -> None:
        from sklearn.base import is_classifier

        if isinstance(self.estimator, type) or not (
            hasattr(self.estimator, "__sklearn_tags__") and is_classifier(self.estimator)
        ):
            raise InputError(f"estimator: must be an instance of a scikit-learn classifier; got {self.estimator!r:.80}")

    @property
    def offers(self) -> Collection[str]:
        """Its copies have scores if the classifier gives probabilities."""
        return ("scores",) if hasattr(self.estimator, "predict_proba") else ()

    def fit(self, task: Task) -> Copy:
        """Fit a clone, seeded from the run where the user has set no seed."""
        from sklearn.base import clone
        from sklearn.utils.validation import has_fit_parameter

        model, data = clone(self.estimator), task.data
        unseeded = [key for key, value in model.get_params().items() if key.endswith("random_state") and value is None]
        model.set_params(**{key: int(task.rng.integers(2**31)) for key in unseeded})
        weighted = np.ptp(data.weights) > 0 and has_fit_parameter(model, "sample_weight")
        encoder = Encoder.standardised(task.space, data)
        with many_classes_allowed():
            model.fit(encoder.encode(data.points), data.labels, **({"sample_weight": data.weights} if weighted else {}))
        return (_ScoredEstimator if self.offers else _FittedEstimator)(encoder, model)


@attrs.frozen(eq=False)
class _FittedEstimator(Copy):
    encoder: Encoder
    model: Any

    def predict(self, points: Points) -> Labels:
        return np.asarray(self.model.predict(self.encoder.encode(points)), dtype=np.intp)

    @property
    def size(self) -> int:
        return _size(self.model)


class _ScoredEstimator(_FittedEstimator, Scored):
    def scores(self, points: Points) -> Array:
        return np.asarray(np.log(self.model.predict_proba(self.encoder.encode(points)) + 1e-12))


def _size(part: Any) -> int:
    """Leaves where there are trees, and otherwise the numbers in fitted arrays."""
    if hasattr(part, "get_n_leaves"):
        return int(part.get_n_leaves())
    if isinstance(part, np.ndarray) and part.dtype.kind == "f":
        return part.size
    if isinstance(part, list | tuple) or (isinstance(part, np.ndarray) and part.dtype.kind == "O"):
        return sum(map(_size, part))
    if not hasattr(part, "get_params"):
        return 0
    if hasattr(part, "estimators_"):
        return _size(part.estimators_)
    return sum(_size(value) for name, value in vars(part).items() if name.endswith("_") or name == "steps")
