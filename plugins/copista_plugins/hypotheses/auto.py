from collections.abc import Collection, Iterator

import attrs
import numpy as np

from copista import InputError, Space
from copista.plugin import Copy, CopyHypothesis, Scored, Task, name_of, setting
from copista_plugins.hypotheses.boosted import Boosted
from copista_plugins.hypotheses.cart import Tree
from copista_plugins.hypotheses.logistic import Logistic
from copista_plugins.hypotheses.nets import RbfNet, ReluNet
from copista_plugins.hypotheses.race import Field, Racer, judged
from copista_plugins.training.cores import side_by_side

_DECIDED_AT = 0.45  # of the budget
_MOST_IN_A_HEAT = 20_000
_ROUNDING = 2e-3  # of the usual margin
_SURE = 4  # points for each parameter, past which a flawless fit is no accident


@attrs.define
class _Race:
    racers: list[Racer]
    waiting: list[Racer]
    """Those that have not been needed yet."""
    points: int = 0


@attrs.frozen
class Auto(CopyHypothesis):
    """The first family runs alone for as long as it makes no mistake. Then the others join, and the losers drop out."""

    families: tuple[CopyHypothesis, ...] = setting(
        (Logistic(), Boosted(), ReluNet(), RbfNet()), help="the hypotheses to race, the cheapest first"
    )

    def __attrs_post_init__(self) -> None:
        if not self.families:
            raise InputError("families: must name at least one hypothesis")

    @property
    def forms(self) -> Collection[str]:
        each = [family.forms for family in self.families]
        return {form for forms in each for form in forms} if all(each) else ()

    @property
    def offers(self) -> Collection[str]:
        return ("scores",) if all("scores" in family.offers for family in self.families) else ()

    def faults(self, space: Space) -> Iterator[str]:
        return (f"families[{at}].{fault}" for at, one in enumerate(self.families) for fault in one.faults(space))

    def fit(self, task: Task) -> Copy:
        if "race" not in task.state:
            allowed = [Racer(one) for one in self.families if task.forms is None or set(one.forms) & set(task.forms)]
            task.state["race"] = _Race(allowed[:1], allowed[1:])
        race: _Race = task.state["race"]
        if race.waiting and not _is_flawless(race.racers[0], task):
            _open(race, task)
        elif not race.waiting:
            _go_on(race, task)
        race.points = len(task.data)
        copy, *rivals = (racer.copy for racer in race.racers if racer.copy)
        if isinstance(copy, Scored) and (rivals or task.final):
            return Field(copy, name_of(race.racers[0].family), tuple(rivals))
        return copy


def _is_flawless(racer: Racer, task: Task) -> bool:
    """Whether it fits every point, but for those so near its boundary that rounding decides."""
    (copy,) = _fitted([racer], task)
    if task.final and len(task.data) <= _SURE * copy.size and not _has_every_row(task):
        return False
    missed = task.data.points[copy.predict(task.data.points) != task.data.labels]
    if len(missed) and isinstance(copy, Scored):
        return bool(copy.margins(missed).max() < _ROUNDING * np.median(copy.margins(task.reference.draw(99, task.rng))))
    return not len(missed)


def _open(race: _Race, task: Task) -> None:
    """Let the waiting families in."""
    first, others, race.waiting = race.racers[0], race.waiting, []
    if task.final and _has_every_row(task) and "trees" in (task.forms or ["trees"]):
        race.racers = [Racer(Tree())]
    elif task.final:
        race.racers = [Racer(_winner_of_heat([first, *others], task))]
    else:
        _fitted(others, task)
        # The first has just failed, and a rival that starts slowly may yet pass it: it must not win on this evidence.
        ahead = judged([first, *others], task.validation, ratio=2)
        race.racers = [*judged(others, task.validation, ratio=2), *([first] if first in ahead else [])]
        for racer in race.racers:
            racer.mistakes = 0
        return
    _fitted(race.racers, task)


def _go_on(race: _Race, task: Task) -> None:
    spent, before = len(task.data) / task.budget, race.racers
    race.racers = judged(before, task.data[race.points :], ratio=max(2.2 - 3 * spent, 1))
    if task.final or spent > _DECIDED_AT:
        race.racers = race.racers[:1]
    _fitted(race.racers, task)


def _winner_of_heat(racers: list[Racer], task: Task) -> CopyHypothesis:
    """With no rounds to race over, the families are tried on some of the points, and judged on others."""
    shuffled = task.data[task.rng.permutation(len(task.data))[:_MOST_IN_A_HEAT]]
    held = np.arange(len(shuffled)) < len(shuffled) // 5
    held[np.unique(shuffled.labels, return_index=True)[1]] = False
    lacking = np.flatnonzero(~np.isin(task.data.labels, shuffled.labels))
    data = shuffled[~held] + task.data[lacking]
    fresh = [Racer(racer.family) for racer in racers]
    _fitted(fresh, attrs.evolve(task, data=data, final=False, budget=len(data)))
    return judged(fresh, shuffled[held] + task.validation, ratio=1)[0].family


def _fitted(racers: list[Racer], task: Task) -> list[Copy]:
    threads = max(task.threads // len(racers), 1)
    tasks = [attrs.evolve(task, rng=rng, threads=threads) for rng in task.rng.spawn(len(racers))]
    return side_by_side(lambda at: racers[at].fit(tasks[at]), range(len(racers)), task.threads)


def _has_every_row(task: Task) -> bool:
    """Whether the reference draws nothing but known points, so that there is nothing to generalise to."""
    if task.space.count > 100 * len(task.data):
        return False
    known = {np.nan_to_num(point + 0.0, nan=np.inf).tobytes() for point in task.data.points}
    draws = task.reference.draw(1000, task.rng)
    return all(np.nan_to_num(point + 0.0, nan=np.inf).tobytes() in known for point in draws)
