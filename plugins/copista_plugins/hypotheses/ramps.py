"""Features in which any function of one column is linear: a ramp between each two of its quantiles."""

import attrs
import numpy as np

from copista.plugin import Array

_TAILS = (0, 0.005, 0.02, 0.98, 0.995, 1)


@attrs.frozen(eq=False)
class Ramps:
    """For each feature, ramps that rise from 0 to 1 between consecutive knots. An indicator stays as it is."""

    knots: tuple[Array, ...]

    @classmethod
    def at_quantiles(cls, features: Array, most: int) -> "Ramps":
        """About `most` ramps in all, shared among the features that have more than two values."""
        distinct = [np.unique(feature) for feature in features.T]
        continuous = sum(len(values) > 2 for values in distinct)
        each = int(np.clip(most / max(continuous, 1), 2, 32))
        shares = np.union1d(np.linspace(0, 1, each + 1), _TAILS if each >= 12 else ())
        knots = []
        for feature, values in zip(features.T, distinct, strict=True):
            if len(values) > len(shares):
                values = np.unique(np.quantile(feature, shares, method="nearest"))
            knots.append(values if len(values) > 1 else values[0] + np.arange(2, dtype=values.dtype))
        return cls(tuple(knots))

    @property
    def sources(self) -> Array:
        """The position of the feature that each ramp reads."""
        return np.repeat(np.arange(len(self.knots)), [len(knots) - 1 for knots in self.knots])

    def expand(self, features: Array) -> Array:
        """One column for each ramp."""
        ramps: Array = features[:, self.sources] - np.concatenate([knots[:-1] for knots in self.knots])
        with np.errstate(over="ignore"):
            ramps /= np.concatenate([np.diff(knots) for knots in self.knots])
        return np.clip(ramps, 0, 1, out=ramps)
