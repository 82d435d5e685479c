"""Which of several copies is ahead, and which are too far behind to be worth another fit."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from copista.forms import Fitted
from copista.plugin import Array, Copy, CopyHypothesis, Labelled, Labels, Points, Scored, Task

_FOR_TREES = 0.75
_MEMORY = 0.5  # the weight of earlier evidence, each time that there is more


@attrs.define(eq=False)
class Racer:
    family: CopyHypothesis
    state: dict[Any, Any] = attrs.field(factory=dict)
    copy: Copy | None = None
    classes: int = 0
    mistakes: float = 0.0

    @property
    def price(self) -> float:
        """Of a mistake. Where trees nearly keep up, the original is made of them, and they hold further afield."""
        return _FOR_TREES if "trees" in self.family.forms else 1.0

    def fit(self, task: Task) -> Copy:
        previous = self.copy if self.classes == task.classes else None
        self.copy = self.family.fit(attrs.evolve(task, capacity=None, previous=previous, state=self.state))
        self.classes = task.classes
        return self.copy


def judged(racers: Sequence[Racer], unseen: Labelled, ratio: float) -> list[Racer]:
    """The racers, best first, less those that surely err over `ratio` times as often where they and the best differ.

    Only points on which two copies differ can tell them apart, so a sample of such points is as fair as plain draws.
    """
    if len(racers) == 1 or not len(unseen):
        return list(racers)
    wrong = {racer: racer.copy.predict(unseen.points) != unseen.labels for racer in racers if racer.copy}
    telling = ~np.all(list(wrong.values()), axis=0)
    for racer, missed in wrong.items():
        racer.mistakes = _MEMORY * racer.mistakes + racer.price * float((missed & telling) @ unseen.weights)
    best, *others = sorted(wrong, key=lambda racer: racer.mistakes)

    def keeps_up(racer: Racer) -> bool:
        lost, won = np.sum(wrong[racer] & ~wrong[best]), np.sum(wrong[best] & ~wrong[racer])
        allowed = ratio * best.price / racer.price
        return bool(lost - allowed * won <= 2.5 * np.sqrt(allowed * (lost + won)))

    return [best, *filter(keeps_up, others)]


@attrs.frozen(eq=False)
class Field(Scored):
    """The leader's copy, which has no margin where a rival differs: the next points then also decide the race."""

    leader: Scored
    family: str
    rivals: tuple[Copy, ...]

    def scores(self, points: Points) -> Array:
        return self.leader.scores(points)

    def predict(self, points: Points) -> Labels:
        return self.leader.predict(points)

    def margins(self, points: Points) -> Array:
        scores = self.scores(points)
        agreed = np.all([rival.predict(points) == scores.argmax(axis=1) for rival in self.rivals], axis=0)
        return np.asarray(self.margins_of(scores) * agreed)

    @property
    def size(self) -> int:
        return self.leader.size

    def finished(self) -> Copy:
        copy = self.leader.finished()
        return attrs.evolve(copy, details={**copy.details, "family": self.family}) if isinstance(copy, Fitted) else copy
