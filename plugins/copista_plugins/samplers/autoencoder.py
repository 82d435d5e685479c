"""Sample in the latent space of an autoencoder."""

import itertools
import warnings
from typing import Self

import attrs
import numpy as np
from scipy.spatial.distance import cdist

from copista import Space
from copista.plugin import Array, Distribution, Points, Round, Sampler, Scored, setting
from copista_plugins.samplers.pool import lowest

_MOST_ROWS, _MOST_VALUES = 4_000, 64
_EXAMPLES, _EPOCHS = 8_000, 12
_BLUR = 0.3  # of the inputs in training, in standard deviations
_NEIGHBOURS = 30


@attrs.frozen
class Autoencoder(Sampler):
    """For rows that lie on a manifold (section 6.3).

    A denoising autoencoder is trained on the rows. A point is decoded from a blend of two rows' codes, plus noise.
    Once there is a copy with scores, those nearest to its boundary are chosen.
    """

    needs = ("real rows",)
    latent: int = setting(16, help="the size of a code", least=1)
    hidden: int = setting(128, help="the width of the layer on each side of the code", least=1)
    spread: float = setting(0.5, help="noise on a code, in standard deviations of the rows' codes", least=0)
    pool: int = setting(4, help="draws for each point that is chosen", least=1)

    def sample(self, round: Round) -> Points:
        """The autoencoder is trained in the first round, and kept."""
        if self not in round.state:
            round.state[self] = _Latent.learned(self, round.space, round.rows, round.rng)
        latent: _Latent = round.state[self]
        if not isinstance(round.copy, Scored):
            return latent.draw(round.remaining, round.rng)
        return lowest(attrs.evolve(round, reference=latent), round.copy.margins, round.remaining, self.pool)


@attrs.frozen(eq=False)
class _Codec:
    """Points as features, and back. Each column gives a number, and an indicator for each value that is on no line."""

    space: Space
    centres: Array
    apart: list[Array]
    """Each column's commonest levels, special values and missing."""
    has_line: Array

    @classmethod
    def of(cls, space: Space, rows: Points) -> Self:
        on_line, apart = space.on_line(rows), []
        for column, movable in zip(rows.T, on_line.T, strict=True):
            values, counts = np.unique(column[~movable], return_counts=True)
            apart.append(values[np.argsort(-counts, kind="stable")[:_MOST_VALUES]])
        centres = np.sum(rows, axis=0, where=on_line) / np.maximum(on_line.sum(axis=0), 1)
        return cls(space, centres, apart, on_line.sum(axis=0) > 0)

    def features(self, points: Points) -> Array:
        numbers = np.where(self.space.on_line(points), (points - self.centres) / self.space.scales, 0)
        pairs = zip(points.T, self.apart, strict=True)
        flags = [np.isclose(column[:, None], values, 0, 0, equal_nan=True) for column, values in pairs]
        return np.column_stack([numbers, *flags]).astype(np.float32)

    def points(self, features: Array, rng: np.random.Generator) -> Points:
        ends = np.cumsum([len(self.apart), *map(len, self.apart)])
        points = self.centres + features[:, : ends[0]] * self.space.scales
        for at, (start, end) in enumerate(itertools.pairwise(ends)):
            if start < end:
                flags = features[:, start:end]
                flags = np.column_stack([flags, 1 - flags.sum(axis=1)]) if self.has_line[at] else flags
                odds = np.cumsum(np.maximum(flags, 1e-6) ** 2, axis=1)
                chosen = np.argmax(odds >= rng.random((len(odds), 1)) * odds[:, -1:], axis=1)
                points[:, at] = np.where(chosen < end - start, self.apart[at].take(chosen, mode="clip"), points[:, at])
        return self.space.snap(points)


@attrs.frozen(eq=False)
class _Latent(Distribution):
    codec: _Codec
    codes: Array
    neighbours: Array
    spread: float
    decoder: list[tuple[Array, Array]]

    @classmethod
    def learned(cls, settings: Autoencoder, space: Space, rows: Points, rng: np.random.Generator) -> Self:
        from sklearn.neural_network import MLPRegressor

        rows = rows[rng.permutation(len(rows))[:_MOST_ROWS]]
        codec = _Codec.of(space, rows)
        features = codec.features(rows)
        clean = features[np.arange(_EXAMPLES) % len(rows)]
        blurred = clean + _BLUR * features.std(axis=0) * rng.standard_normal(clean.shape, dtype=np.float32)
        widths, seed = (settings.hidden, settings.latent, settings.hidden), int(rng.integers(2**31))
        network = MLPRegressor(
            hidden_layer_sizes=widths, activation="tanh", learning_rate_init=3e-3, max_iter=_EPOCHS, random_state=seed
        )
        with warnings.catch_warnings(action="ignore"):  # that it has not converged
            network.fit(blurred, clean)
        layers, codes = list(zip(network.coefs_, network.intercepts_, strict=True)), features
        for weights, bias in layers[:2]:
            codes = np.tanh(codes @ weights + bias)
        neighbours = np.argsort(cdist(codes, codes), axis=1, kind="stable")[:, :_NEIGHBOURS]
        return cls(codec, codes, neighbours.copy(), settings.spread, layers[2:])

    @property
    def description(self) -> str:
        return "from an autoencoder of the real rows"

    def draw(self, size: int, rng: np.random.Generator) -> Points:
        first, anywhere = rng.integers(len(self.codes), size=(2, size))
        near = self.neighbours[first, rng.integers(self.neighbours.shape[1], size=size)]
        second = np.where(rng.random(size) < 0.5, near, anywhere)
        codes = self.codes[first] + rng.random((size, 1)) / 2 * (self.codes[second] - self.codes[first])
        codes += self.spread * self.codes.std(axis=0) * rng.standard_normal(codes.shape)
        (weights, bias), (output, offset) = self.decoder
        return self.codec.points(np.tanh(codes @ weights + bias) @ output + offset, rng)
