from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from copista import Space
from copista.forms import Fitted
from copista.plugin import Copy, Labelled, Task, setting
from copista_plugins.hypotheses import monotone
from copista_plugins.readable.bins import Bins
from copista_plugins.readable.card import Card
from copista_plugins.readable.card_search import CardSearch
from copista_plugins.readable.distilled import Distilled, sizes
from copista_plugins.readable.whole_card import WholeCard


@attrs.frozen(kw_only=True)
class Scorecard(Distilled):
    """Its capacity is the number of lines, each a range or a set of levels with its points."""

    max_lines: int = setting(40, help="the most lines, over all columns", least=2, most=256)
    monotone: Any = setting(None, help=monotone.HELP)
    points: int = setting(40_000, help="how many points the teacher labels, at no query", least=100)

    def __attrs_post_init__(self) -> None:
        monotone.check(self.monotone)

    def capacities(self, task: Task) -> Sequence[float]:
        return sizes(self.max_lines)

    def faults(self, space: Space) -> Iterator[str]:
        yield from super().faults(space)
        yield from monotone.faults(self.monotone, space)

    def fit(self, task: Task) -> Copy:
        monotone.directions(self.monotone, task)  # a third class is refused at the first fit, not at the last
        return super().fit(task)

    def distil(self, task: Task, taught: Labelled) -> Fitted:
        card = Card(Bins(task.space, taught, task.classes), monotone.later_class(task))
        CardSearch(card, task.space, monotone.directions(self.monotone, task)).fit(int(task.capacity or self.max_lines))
        return WholeCard(card, task.space, taught.points).fitted()
