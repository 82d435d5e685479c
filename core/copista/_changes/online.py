"""Teach a linear copy or a network from labelled rows, while it rehearses what it knew."""

import attrs
import numpy as np
from scipy.special import softmax

from copista._arrays import Array, Labels, Points
from copista._errors import CopistaError
from copista._forms.descent import Batch, descended
from copista._forms.fitted import Copy, Fitted
from copista._forms.smooth import Linear, Network
from copista._space.space import Space

_STEPS, _MOST_STEPS = 40, 2_000
_ROWS, _REHEARSED = 64, 192  # in each batch
_POOL = 4_096
_MARGIN = 6.0
_HOLD, _YIELD = 3.0, 0.3
_RATE, _OUTPUT_RATE = 1e-3, 0.1


def taught(copy: Copy, space: Space, points: Points, codes: Labels, classes: int, rng: np.random.Generator) -> Fitted:
    """The copy after one lesson. `classes` may be more than it had."""
    if not (isinstance(copy, Fitted) and isinstance(copy.form, Linear | Network) and copy.encoder.width):
        raise CopistaError('only a linear copy or a network can learn: copy with the hypothesis "logistic" or "mlp"')
    form = copy.form if isinstance(copy.form, Network) else Network((copy.form,))
    pool = copy.encoder.encode(space.draw(_POOL, rng))
    scores = form.scores(pool)
    # A copy is fitted to labels without noise, and its scores can be so far apart that no row would move them.
    cooling = _MARGIN / max(float(np.median(np.ptp(scores, axis=1))), _MARGIN)
    known = scores.shape[1]
    output = _widened(form.layers[-1], cooling, classes)
    recalled = np.pad(softmax(cooling * scores, axis=1), ((0, 0), (0, classes - known)))
    features, targets = copy.encoder.encode(points), np.eye(classes, dtype=np.float32)[codes]

    def batch() -> Batch:
        rows, rehearsed = rng.integers(len(points), size=_ROWS), rng.integers(_POOL, size=_REHEARSED)

        def gradient(now: Array) -> Array:
            wanted = np.concatenate([targets[rows], recalled[rehearsed]])
            weights = np.repeat([min(len(points) / _ROWS, 1) / _ROWS, _HOLD / _REHEARSED], [_ROWS, _REHEARSED])
            return np.asarray((softmax(now, axis=1) - wanted) * weights[:, None])

        return np.concatenate([features[rows], pool[rehearsed]]), gradient

    steps = int(np.clip(len(points) / _ROWS, _STEPS, _MOST_STEPS))
    rates = [_RATE] * (len(form.layers) - 1) + [_OUTPUT_RATE if len(form.layers) == 1 else 10 * _RATE]
    layers = descended((*form.layers[:-1], output), form.activation, batch, steps, rates)
    return attrs.evolve(copy, form=attrs.evolve(form, layers=layers) if isinstance(copy.form, Network) else layers[0])


def _widened(layer: Linear, cooling: float, classes: int) -> Linear:
    """A new class starts a little under the mean of the others, so that it takes no row until it has learned to."""
    new = classes - len(layer.bias)
    weights = np.column_stack([layer.weights, np.tile(layer.weights.mean(axis=1, keepdims=True), new)])
    return Linear(cooling * weights, np.append(cooling * layer.bias, [cooling * layer.bias.mean() - 2] * new))
