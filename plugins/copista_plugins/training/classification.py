"""Train a stack of layers on hard labels."""

from collections.abc import Iterator, Sequence

import numpy as np

from copista.plugin import Array, Labelled
from copista_plugins.training.backpropagation import backward, forward, scheduled
from copista_plugins.training.layers import Layer

_BATCH = 512
_STRETCH = 100  # steps between two looks at which points still have something to teach
_MOST_LOOKED_AT = 40_000


def train_on_labels(
    layers: Sequence[Layer],
    features: Array,
    data: Labelled,
    steps: int,
    rate: float,
    penalty: float,
    rng: np.random.Generator,
) -> None:
    """Lower the cross-entropy, by changing the layers in place."""
    for step, (batch, weights) in enumerate(_batches(layers, features, data, steps, rng)):
        signals = forward(layers, features[batch])
        slopes = _residuals(signals[-1], data.labels[batch]) * weights[:, None]
        backward(layers, signals, slopes, scheduled(rate, step, steps), penalty / len(data))


def _batches(
    layers: Sequence[Layer], features: Array, data: Labelled, steps: int, rng: np.random.Generator
) -> Iterator[tuple[Array, Array]]:
    """Points are drawn the more often the worse they are fitted, and weighted so that the loss stays the same."""
    size, stretches = min(_BATCH, len(data)), max(round(steps / _STRETCH), 1)
    for stretch in range(stretches):
        among = rng.permutation(len(data))[:_MOST_LOOKED_AT]
        blocks = np.array_split(among, len(among) // 1024 + 1)
        scores = np.concatenate([forward(layers, features[block])[-1] for block in blocks])
        need = np.sqrt(np.abs(_residuals(scores, data.labels[among])).max(axis=1), dtype=float)
        need = (need + 0.2 * need.mean() + 1e-6) * data.weights[among]
        total = (steps + stretch) // stretches * size
        edges = np.cumsum(need) / need.sum() * total + rng.random()
        drawn = np.repeat(np.arange(len(among)), np.diff(edges.astype(int), prepend=0))
        weights = (data.weights[among] * need.mean() / need / size).astype(np.float32)
        for batch in np.resize(rng.permutation(drawn), (total // size, size)):
            yield among[batch], weights[batch]


def _residuals(scores: Array, labels: Array) -> Array:
    """The slope of the cross-entropy by each score. Two classes share one score, the second's log-odds."""
    if scores.shape[1] == 1:
        return np.asarray(0.5 * np.tanh(scores / 2) + (0.5 - labels[:, None]).astype(np.float32))
    odds = scores.T.copy()
    odds = np.exp(np.maximum(odds - odds.max(axis=0), -20))
    odds /= odds.sum(axis=0)
    odds[labels, np.arange(len(labels))] -= 1
    return np.ascontiguousarray(odds.T)
