from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from copista import InputError, Space
from copista.forms import Fitted
from copista.plugin import Copy, Labelled, Ordered, Task, setting
from copista_plugins.readable.bins import Bins
from copista_plugins.readable.card import Card
from copista_plugins.readable.card_search import CardSearch
from copista_plugins.readable.distilled import Distilled, sizes
from copista_plugins.readable.whole_card import WholeCard


@attrs.frozen(kw_only=True)
class Scorecard(Distilled):
    """Its capacity is the number of lines, each a range or a set of levels with its points."""

    max_lines: int = setting(40, help="the most lines, over all columns", least=2, most=256)
    monotone: Any = setting(
        None, help='"increasing" or "decreasing" for the points of a column, towards the later of two sorted labels'
    )
    points: int = setting(40_000, help="how many points the teacher labels, at no query", least=100)

    def __attrs_post_init__(self) -> None:
        ways = {} if self.monotone is None else self.monotone
        if not isinstance(ways, Mapping) or any(way not in ("increasing", "decreasing") for way in ways.values()):
            raise InputError(f'monotone: must map column names to "increasing" or "decreasing"; got {ways!r:.80}')

    def capacities(self, task: Task) -> Sequence[float]:
        return sizes(self.max_lines)

    def faults(self, space: Space) -> Iterator[str]:
        yield from super().faults(space)
        columns = {column.name: column for column in space.columns}
        for name in self.monotone or ():
            if name not in columns:
                yield f'monotone: the copy reads no column "{name}". Its columns are: {space.names!r:.200}'
            elif not isinstance(columns[name], Ordered) and columns[name].type != "boolean":
                yield f'monotone: the levels of "{name}" have no order to rise or fall in'

    def fit(self, task: Task) -> Copy:
        faults = list(self.faults(task.space))  # a hypothesis that holds this one may not have asked
        if self.monotone and task.classes > 2:
            faults.append(f"monotone: needs an original with two classes, and this one has given {task.classes}")
        if faults:
            raise InputError.of([f"hypothesis.{fault}" for fault in faults])
        return super().fit(task)

    def distil(self, task: Task, taught: Labelled) -> Fitted:
        later = max(range(task.classes), key=lambda code: (isinstance(task.labels[code], str), task.labels[code]))
        ways = (self.monotone or {}).items()
        directions = {task.space.names.index(name): 1 if way == "increasing" else -1 for name, way in ways}
        card = Card(Bins(task.space, taught, task.classes), later)
        CardSearch(card, task.space, directions).fit(int(task.capacity or self.max_lines))
        return WholeCard(card, task.space, taught.points).fitted()
