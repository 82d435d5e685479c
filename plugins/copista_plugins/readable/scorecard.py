"""The hypothesis "scorecard"."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from copista import Space
from copista.forms import Fitted, FittedRegressor
from copista.plugin import Copy, Labelled, Task, setting
from copista_plugins.hypotheses import monotone
from copista_plugins.hypotheses.scale import Scale
from copista_plugins.readable.bins import Bins
from copista_plugins.readable.card import LabelCard, ScoreCard
from copista_plugins.readable.card_rounding import RoundedCard, decimal_points, whole_points
from copista_plugins.readable.card_search import WORTH, CardSearch
from copista_plugins.readable.distilled import Distilled, known_thresholds, sizes
from copista_plugins.readable.thresholds import Thresholds

_MOST_ANSWERS = 20_000
_ANSWERS_FOR_A_LINE = 5  # with fewer, a card could fit them by chance
_EXACT = 1e-3  # the share of the scores' variance that a card may leave, and still be taken for the original's own


@attrs.frozen(kw_only=True)
class Scorecard(Distilled):
    """Points for ranges and for sets of levels, added up. Its capacity is the number of such lines."""

    max_lines: int = setting(40, help="the most lines, over all columns", least=2, most=256)
    monotone: Any = setting(None, help=monotone.HELP)
    points: int = setting(40_000, help="how many points the teacher labels, at no query", least=100)

    def __attrs_post_init__(self) -> None:
        monotone.check(self.monotone)

    def capacities(self, task: Task) -> Sequence[float]:
        """The numbers of lines below `max_lines`."""
        return sizes(self.max_lines)

    def faults(self, space: Space) -> Iterator[str]:
        """Those of the teacher, and of `monotone`."""
        yield from super().faults(space)
        yield from monotone.faults(self.monotone, space)

    def fit(self, task: Task) -> Copy:
        """On scores, a card that reproduces the original's own answers is preferred to one fitted to the teacher."""
        self._directions(task)  # a third class is refused at the first fit, not at the last
        if task.final and task.learn_from == "scores":
            answers = task.data[:_MOST_ANSWERS]
            fitted, unexplained = self._of_scores(task, answers, is_exact=True)
            if unexplained < _EXACT and len(answers) >= _ANSWERS_FOR_A_LINE * fitted.size:
                return fitted
        return super().fit(task)

    def distil(self, task: Task, data: Labelled) -> Fitted:
        """The points are whole for labels, and on the original's scale for scores."""
        if task.learn_from == "scores":
            return self._of_scores(task, data, is_exact=False)[0]
        card = LabelCard(Bins(task.space, data), task.classes, monotone.later_class(task))
        CardSearch(card, task.space, self._directions(task)).fit(int(task.capacity or self.max_lines))
        rounded = RoundedCard(card, Thresholds(card.bins, known_thresholds(task)))
        return rounded.fitted(whole_points(card))

    def _of_scores(self, task: Task, data: Labelled, is_exact: bool) -> tuple[Fitted, float]:
        """The card, and the share of the scores' variance that it leaves unexplained."""
        assert task.data.original_scores is not None
        assert data.original_scores is not None
        scale = Scale.of(task.data.original_scores)
        bins = Bins(task.space, data, fine=len(data)) if is_exact else Bins(task.space, data)
        card = ScoreCard(bins, scale.targets(data.original_scores))
        variance = card.losses(card.scores()).sum()
        search, lines = CardSearch(card, task.space, self._directions(task)), int(task.capacity or self.max_lines)
        search.fit(lines, _EXACT if is_exact else WORTH)
        rounded = RoundedCard(card, Thresholds(bins, known_thresholds(task), is_exact))
        card.refit(4)
        plain = rounded.fitted(decimal_points(card))
        fitted = FittedRegressor(plain.encoder, plain.form, link=scale.link, cutoffs=task.cutoffs)
        return fitted, float(card.losses(card.scores()).sum() / (variance or 1))

    def _directions(self, task: Task) -> dict[int, int]:
        return monotone.directions(self.monotone, task)
