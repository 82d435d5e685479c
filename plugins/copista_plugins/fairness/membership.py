"""How likely a point is to belong to each group, to judge by the columns that the copy reads."""

import numpy as np
from scipy.special import log_softmax, softmax

from copista import Space
from copista.forms import Encoder, Fitted, Linear
from copista.plugin import Labelled, Labels, Points
from copista_plugins.training.descent import Batch, train_with_adam

_STEPS, _BATCH = 400, 256
_LEAST_GAIN = 0.005  # in log-likelihood for each point


def membership(space: Space, points: Points, groups: Labels, rng: np.random.Generator) -> Fitted:
    """A softmax regression or, if that does no better on points that it has not met, the groups' plain shares."""
    shares = np.log((np.bincount(groups) + 0.5) / (len(groups) + 0.5 * (groups.max() + 1)))
    plain = Fitted(Encoder(()), Linear(np.zeros((0, len(shares))), shares))
    held, learned = np.split(rng.permutation(len(points)), [len(points) // 5])
    encoder = Encoder.standardised(space, Labelled(points[learned], groups[learned]))
    targets = np.eye(len(shares), dtype=np.float32)

    def batch() -> Batch:
        rows = rng.choice(learned, _BATCH)
        return encoder.encode(points[rows]), lambda scores: (softmax(scores, axis=1) - targets[groups[rows]]) / _BATCH

    start = Linear(np.zeros((encoder.width, len(shares))), shares)
    regression = Fitted(encoder, train_with_adam([start], "relu", batch, _STEPS, [0.05])[0])
    likelihoods = log_softmax(regression.scores(points[held]), axis=1)[np.arange(len(held)), groups[held]]
    return regression if np.mean(likelihoods - shares[groups[held]]) > _LEAST_GAIN else plain
