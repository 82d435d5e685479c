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


def far_from(shares: Shares, labels: Sequence[Any], found: Array) -> Iterator[str]:
    """`found` is each label's share of the reference's points, before they are weighed for judging."""
    real = shares.of_classes(labels, found)
    if np.abs(real - found).sum() / 2 > _FAR:
        worst = int(np.abs(real - found).argmax())
        yield (
            f"shares: {quoted(labels[worst])} goes to about {found[worst]:.0%} of the synthetic points, but to "
            f"{real[worst]:.0%} of real rows. The judging points were weighed to make up for that as far as they "
            "could be. The points are still unlike real rows: check the space's ranges and units, and the shares."
        )
