"""What stands behind `model.predict`. Every label is the one that the plain arrays give."""

from weakref import WeakKeyDictionary

import attrs
import numpy as np

from copista.forms import Encoder, Fitted, FittedRegressor, Scaled, Trees
from copista.plugin import Array, Copy, Labels, Points
from copista_plugins.serving.leaf_masks import LeafMasks
from copista_plugins.training.cores import allowed_threads
from copista_plugins.training.xgboost_trees import as_booster

# In pairs of a row and a tree, each of which takes numpy some tens of nanoseconds.
_WORTH_A_CALL = 2**15
_WORTH_TABLES = 2**21
_WORTH_COMPILING = 2**24  # importing xgboost and writing the trees out take a second or two
_FLOAT32_ROUNDING = 2.0**-24
_LARGEST = np.finfo(np.float32).max
_FILLINGS = np.array([-_LARGEST, _LARGEST, np.nan], dtype=np.float32)


def predict(copy: Copy, points: Points, rows: int) -> Labels:
    """The class codes of one block of points, out of the `rows` that the user asked about."""
    if not (isinstance(copy, Fitted) and isinstance(trees := copy.form, Trees) and trees.values.shape[1] == 1):
        return copy.predict(points)
    count = len(trees.roots)
    _WALKED[trees] = walked = _WALKED.get(trees, 0) + len(points) * count
    if len(points) * count < _WORTH_A_CALL or not (fast := _fastest(trees, copy.encoder, max(walked, rows * count))):
        return copy.predict(points)
    codes, is_sure = _decided(copy, fast.outputs(copy.encoder.encode(points)), fast.error)
    if not is_sure.all():
        codes[~is_sure] = copy.predict(points[~is_sure])
    return codes


def _fastest(trees: Trees, encoder: Encoder, pairs: int) -> "LeafMasks | _Compiled | None":
    """Tables are the fastest on one core, for the ensembles that they suit. xgboost uses every core."""
    if pairs >= _WORTH_TABLES and (pairs < _WORTH_COMPILING or allowed_threads() == 1):
        if trees not in _MASKS:
            _MASKS[trees] = LeafMasks.of(trees)
        if masks := _MASKS[trees]:
            return masks
    if pairs >= _WORTH_COMPILING and trees not in _COMPILED:
        _COMPILED[trees] = _Compiled(trees, encoder)
    return _COMPILED.get(trees)


class _Compiled:
    """An ensemble as an xgboost model.

    xgboost is twice as fast on rows with no NaN. So it gets a feature twice where need be: with the least number in
    place of NaN for the splits that send missing values left, and with the greatest for those that send them right.
    """

    def __init__(self, trees: Trees, encoder: Encoder) -> None:
        self.error = _rounding_error(trees)
        """The most by which an output can be off, since xgboost adds in float32."""
        self._bias, self._outputs = trees.bias.astype(float), np.unique(trees.outputs)
        can_be_nan = [isinstance(b, Scaled) and b.keep_missing for b in encoder.blocks for _ in range(b.width)]
        feature = np.where(trees.left >= 0, trees.feature, 0)
        # No number lies beyond an extreme threshold, so such a split keeps its NaN.
        filling = np.where(np.abs(trees.threshold) < _LARGEST, np.where(trees.missing_left, 0, 1), 2)
        filling = np.where(np.take(can_be_nan, feature) & (trees.left >= 0), filling, 0)
        pairs, renumbered = np.unique(len(_FILLINGS) * feature + filling, return_inverse=True)
        self._features, self._fillings = pairs // len(_FILLINGS), _FILLINGS[pairs % len(_FILLINGS)]
        with np.errstate(over="ignore"):
            cuts = np.nextafter(trees.threshold.astype(np.float32), np.float32(np.inf))  # xgboost tests "<"
        groups = np.searchsorted(self._outputs, trees.outputs)
        parts = [(root, 0, group) for root, group in zip(trees.roots, groups, strict=True)]
        self._booster = as_booster(attrs.evolve(trees, feature=renumbered), parts, cuts, len(pairs))

    def outputs(self, features: Array) -> Array:
        features = features.take(self._features, axis=1)
        np.copyto(features, self._fillings, where=np.isnan(features))
        sums = self._booster.inplace_predict(features, predict_type="margin")
        outputs = np.tile(self._bias, (len(features), 1))
        outputs[:, self._outputs] += sums.reshape(len(features), -1)
        return outputs


_WALKED: WeakKeyDictionary[Trees, int] = WeakKeyDictionary()
_MASKS: WeakKeyDictionary[Trees, LeafMasks | None] = WeakKeyDictionary()
_COMPILED: WeakKeyDictionary[Trees, _Compiled] = WeakKeyDictionary()


def _rounding_error(trees: Trees) -> float:
    """Each addition is off by at most a rounding of the sum so far, which is at most the sum of the largest leaves."""
    largest, nodes, owners = np.zeros(len(trees.roots)), trees.roots, np.arange(len(trees.roots))
    while len(nodes):  # a level of every tree at a time
        inner = trees.left[nodes] >= 0
        np.maximum.at(largest, owners[~inner], np.abs(trees.values[nodes[~inner], 0]))
        nodes, owners = np.append(trees.left[nodes[inner]], trees.right[nodes[inner]]), np.tile(owners[inner], 2)
    return max(
        float(1.01 * _FLOAT32_ROUNDING * (np.cumsum(leaves).sum() + leaves.sum()))
        for leaves in (largest[trees.outputs == output] for output in np.unique(trees.outputs))
    )


def _decided(copy: Fitted, outputs: Array, error: float) -> tuple[Labels, Array]:
    """The class codes, and whether each stays the same when every output is moved by up to `error`."""
    if not isinstance(copy, FittedRegressor):
        return outputs.argmax(axis=1), Fitted.margins_of(outputs) > 2 * error + 1e-9
    codes = copy.cutoffs.decide(copy.link.apply(outputs))
    # A link never falls as its output rises. So the worst cases favour one output, and disfavour all others.
    favoured = codes if copy.cutoffs.thresholds is None and outputs.shape[1] > 1 else outputs.shape[1] - 1
    shift = np.where(np.arange(outputs.shape[1]) == np.reshape(favoured, (-1, 1)), error, -error)
    moved = (copy.cutoffs.decide(copy.link.apply(outputs + sign * shift)) for sign in (1, -1))
    return codes, np.all([other == codes for other in moved], axis=0)
