"""Steer a run by its shares, and warn when its points get their labels in other proportions than real rows do."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Self

import attrs
import numpy as np

from copista.features import Faults, quoted
from copista.plugin import Array, Distribution, Extension, Feedback, Oracle, Outcome
from copista_plugins.shares.given import Shares
from copista_plugins.shares.weighing import Weighed

_NEARLY_ALL, _ENOUGH_POINTS = 0.95, 50
_FAR = 0.25  # the share of the points that would have to change their label
_CHECK = "Check the shares, and the space's ranges and units."
_STORED = "They are the folder's earlier points: raise the budget, or use another folder, for the shares to count."


@attrs.define
class WithShares(Extension):
    _shares: Shares
    _of_weighing: list[str] = attrs.field(factory=list, init=False)

    @classmethod
    def checked(cls, given: Any) -> Self:
        faults = Faults()
        with faults.under("shares"):
            shares = Shares.checked(given)
        faults.raise_any()
        return cls(shares)

    @property
    def settings(self) -> Mapping[str, Any]:
        return {"shares": dict(self._shares.given)}

    def faults(self, oracle: Oracle) -> Iterator[str]:
        if oracle.known_labels:
            yield from self._shares.misfits(oracle.known_labels)

    def informed(self, feedback: Feedback) -> Feedback:
        if not self._shares.names_any(feedback.labels):
            return feedback
        return attrs.evolve(feedback, real_shares=partial(self._shares.of_classes, feedback.labels))

    def judging_reference(self, revised: Distribution, feedback: Feedback) -> Distribution | None:
        if not feedback.real_shares:
            return None
        weighed = Weighed.of(revised, feedback)
        self._of_weighing = list(self._far_from(feedback.labels, weighed.found, _CHECK))
        return weighed

    def warnings(self, outcome: Outcome) -> Iterator[str]:
        labels, fidelity = outcome.model.labels, outcome.model.fidelity
        if not labels:
            yield "shares: were not used, since the original gives a plain number and no threshold cuts it into labels."
            return
        yield from self._of_weighing
        is_used = self._shares.names_any(labels)
        effect = "The shares of the labels that did appear were used." if is_used else "No share was used."
        yield from (f"{misfit} {effect}" for misfit in self._shares.misfits(labels))
        if outcome.reused and fidelity and fidelity.size:
            yield from self._far_from(fidelity.classes, np.sum(fidelity.confusion, axis=1) / fidelity.size, _STORED)

    def _far_from(self, labels: Sequence[Any], found: Array, advice: str) -> Iterator[str]:
        """`found` is each label's share of the reference's points before they are weighed, or of the stored ones."""
        real = self._shares.of_classes(labels, found)
        if np.abs(real - found).sum() / 2 > _FAR:
            worst = int(np.abs(real - found).argmax())
            yield (
                f"shares: the label {quoted(labels[worst])} goes to about {found[worst]:.0%} of the synthetic points, "
                f"but to {real[worst]:.0%} of real rows. So the points are unlike real rows, and the figures may not "
                f"hold on real traffic. {advice}"
            )


class UnknownShares(Extension):
    """For a run that was told nothing of how common each label is."""

    def warnings(self, outcome: Outcome) -> Iterator[str]:
        fidelity = outcome.model.fidelity
        if not fidelity or not fidelity.classes or not fidelity.size or fidelity.exact:
            return
        counts = np.sum(fidelity.confusion, axis=1)
        if len(counts) > 1 and _ENOUGH_POINTS <= counts.max() >= _NEARLY_ALL * fidelity.size:
            yield (
                f"the original gave {quoted(fidelity.classes[counts.argmax()])} to {counts.max():,} of the "
                f"{fidelity.size:,} synthetic points that judge the copy, so their error says little about the other "
                "labels. If real rows are not like that, check the space's ranges and units, and give shares or some "
                'real rows. If they are, set objective="balanced".'
            )
