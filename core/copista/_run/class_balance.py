"""Notice when a run's synthetic points get their labels in other proportions than real rows are likely to."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from copista._base.arrays import Array
from copista._base.words import quoted
from copista._contracts.score import Fidelity
from copista._run.shares import Shares

_NEARLY_ALL, _ENOUGH_POINTS = 0.95, 50
_FAR = 0.25  # the share of the points that would have to change their label
_CHECK = "Check the shares, and the space's ranges and units."
_STORED = "They are the folder's earlier points: raise the budget, or use another folder, for the shares to count."


def of_one_class(fidelity: Fidelity) -> Iterator[str]:
    """For a run that was told nothing of how common each label is."""
    counts = np.sum(fidelity.confusion, axis=1) if fidelity.size else np.zeros(1)
    if len(counts) > 1 and not fidelity.exact and _ENOUGH_POINTS <= counts.max() >= _NEARLY_ALL * fidelity.size:
        yield (
            f"the original gave {quoted(fidelity.classes[counts.argmax()])} to {counts.max():,} of the "
            f"{fidelity.size:,} synthetic points that judge the copy, so their error says little about the other "
            "labels. If real rows are not like that, check the space's ranges and units, and give shares or some real "
            'rows. If they are, set objective="balanced".'
        )


def far_from(shares: Shares, labels: Sequence[Any], found: Array, are_stored: bool = False) -> Iterator[str]:
    """`found` is each label's share of the reference's points before they are weighed, or of the stored ones."""
    real = shares.of_classes(labels, found)
    if np.abs(real - found).sum() / 2 > _FAR:
        worst = int(np.abs(real - found).argmax())
        yield (
            f"shares: the label {quoted(labels[worst])} goes to about {found[worst]:.0%} of the synthetic points, but "
            f"to {real[worst]:.0%} of real rows. So the points are unlike real rows, and the figures may not "
            f"hold on real traffic. {_STORED if are_stored else _CHECK}"
        )
