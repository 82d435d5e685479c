"""Let boosted trees split exactly at the thresholds that a loop has found."""

import numpy as np

from copista.forms import Encoder, Scaled
from copista.plugin import Array, Task


def binned(task: Task, encoder: Encoder, bins: int) -> tuple[Array, int]:
    """The features of the task's points, and how many bins xgboost needs for them.

    xgboost splits just below values that it has seen. So in a column with found thresholds, each value is lowered to
    the start of its bin, and the bins start just above the thresholds, and at the usual quantiles.
    """
    features = encoder.encode(task.data.points)
    at, most = 0, bins
    for block in encoder.blocks:
        if isinstance(block, Scaled) and (thresholds := task.facts.cuts(block.column)):
            feature, is_known = features[:, at], ~np.isnan(features[:, at])
            scaled = ((np.array(thresholds) - block.shift) / block.scale).astype(np.float32)
            quantiles = np.sort(feature[is_known])[:: is_known.sum() // bins + 1]
            starts = np.union1d(np.nextafter(scaled, np.float32(np.inf)), quantiles)
            feature[is_known] = starts[np.searchsorted(starts, feature[is_known], side="right") - 1]
            most = max(most, len(starts) + 1)
        at += block.width
    return features, most
