"""Race families on labels: find which copy is ahead, and which are too far behind to be worth another fit."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from copista.forms import Fitted
from copista.plugin import Array, Copy, CopyHypothesis, Labelled, Labels, Points, Scored, Task
from copista_plugins.training.cores import side_by_side

_TREE_MISTAKE = 0.75  # what a mistake of trees counts for, beside 1 for any other family
_MEMORY = 0.5  # the weight of earlier evidence, each time that there is much more
_MUCH = 450  # points


@attrs.define(eq=False)
class CandidateFamily:
    """A family in a race, with its latest copy and its record."""

    family: CopyHypothesis
    state: dict[Any, Any] = attrs.field(factory=dict)
    copy: Copy | None = None
    classes: int = 0
    mistakes: float = 0.0
    """The error of its copies on points that they had not been fitted to. Recent rounds count the most."""

    @property
    def mistake_weight(self) -> float:
        """Trees win a close race: the original is then most likely made of trees, and they extrapolate as it does."""
        return _TREE_MISTAKE if "trees" in self.family.forms else 1.0

    def fit(self, task: Task) -> Copy:
        """Fit the family again, going on from its last copy."""
        previous = self.copy if self.classes == task.classes else None
        self.copy = self.family.fit(attrs.evolve(task, capacity=None, previous=previous, state=self.state))
        self.classes = task.classes
        return self.copy


def fit_each(candidates: Sequence[CandidateFamily], task: Task) -> list[Copy]:
    """Fit the families side by side. Each has its own generator, so the copies do not depend on the threads."""
    threads = max(task.threads // len(candidates), 1)
    tasks = [attrs.evolve(task, rng=rng, threads=threads) for rng in task.rng.spawn(len(candidates))]
    return side_by_side(lambda at: candidates[at].fit(tasks[at]), range(len(candidates)), task.threads)


def survivors(candidates: Sequence[CandidateFamily], unseen: Labelled, ratio: float) -> list[CandidateFamily]:
    """The candidates, best first, without those that make significantly over `ratio` times the best one's mistakes.

    Only points on which two copies differ can tell them apart, so a sample of such points is as fair as plain draws.
    """
    if len(candidates) == 1 or not len(unseen):
        return list(candidates)
    wrong = {one: one.copy.predict(unseen.points) != unseen.labels for one in candidates if one.copy}
    one_is_right = ~np.all(list(wrong.values()), axis=0)
    memory = _MEMORY ** min(len(unseen) / _MUCH, 1)
    for one, missed in wrong.items():
        one.mistakes = memory * one.mistakes + one.mistake_weight * float((missed & one_is_right) @ unseen.weights)
    best, *others = sorted(wrong, key=lambda one: one.mistakes)

    def keeps_up(one: CandidateFamily) -> bool:
        lost, won = np.sum(wrong[one] & ~wrong[best]), np.sum(wrong[best] & ~wrong[one])
        allowed = ratio * best.mistake_weight / one.mistake_weight
        return bool(lost - allowed * won <= 2.5 * np.sqrt(allowed * (lost + won)))

    return [best, *filter(keeps_up, others)]


@attrs.frozen(eq=False)
class Committee(Scored):
    """The leading copy, with its rivals. It decides as the leader does, but has no margin where a rival differs.

    A sampler that seeks small margins then also chooses the points that settle the race.
    """

    _leader: Scored
    family: str
    rivals: tuple[Copy, ...]

    @property
    def leader(self) -> Scored:
        return self._leader

    def scores(self, points: Points) -> Array:
        """The leader's scores."""
        return self.leader.scores(points)

    def predict(self, points: Points) -> Labels:
        """The leader's classes."""
        return self.leader.predict(points)

    def margins(self, points: Points) -> Array:
        """The leader's margins, or 0 where a rival gives another class."""
        scores = self.scores(points)
        agreed = np.all([rival.predict(points) == scores.argmax(axis=1) for rival in self.rivals], axis=0)
        return np.asarray(self.margins_of(scores) * agreed)

    @property
    def size(self) -> int:
        """The leader's size."""
        return self.leader.size

    def finished(self) -> Copy:
        """The leader's finished copy, with the name of its family among its details."""
        return with_family(self.leader.finished(), self.family)


def with_family(copy: Copy, family: str) -> Copy:
    """The copy, with the name of its family among its details if it has any."""
    return attrs.evolve(copy, details={**copy.details, "family": family}) if isinstance(copy, Fitted) else copy


def has_every_row(task: Task) -> bool:
    """Whether the reference draws nothing but known points, so that there is nothing to generalise to."""
    if task.space.count > 100 * len(task.data):
        return False
    known = {np.nan_to_num(point + 0.0, nan=np.inf).tobytes() for point in task.data.points}
    draws = task.reference.draw(1000, task.rng)
    return all(np.nan_to_num(point + 0.0, nan=np.inf).tobytes() in known for point in draws)
