"""A cheap first look at the original's edges, which sends most originals on to an ordinary copy.

The edges of a short form are few, so the same thresholds turn up again and again, and each edge depends on few columns.
A forest's thresholds seldom repeat, and its edges vanish when other columns change. A network's edges are slanted.
"""

import numpy as np

from copista.plugin import Labels, Points
from copista_plugins.probing import NO_ANSWER, AnswerLog, looks_chosen
from copista_plugins.structure.conditions import Vocabulary
from copista_plugins.structure.edges import EdgeFinder

_LATER_WAVES = (14, 20)  # edges, after the first wave
_MOST_DOUBT = (0.2, 0.05, -0.05)  # after each wave: the share of new thresholds, less the share of edges that last
_REDRAWN = 0.3  # of the other columns, to see whether an edge lasts
_REDRAWS = 3


class Survey:
    """Bisects between draws from the reference that have different labels."""

    def __init__(self, log: AnswerLog, finder: EdgeFinder, points: Points, labels: Labels) -> None:
        self._log = log
        self._finder = finder
        self._rng = finder.rng
        self._points, self._labels = points, labels
        self._lasted: list[bool] = []
        self._redrawn = 0

    def is_promising(self, first_wave: int) -> bool:
        """Find edges in a few waves. False as soon as they look unlike those of a short form."""
        for size, most_doubt in zip((first_wave, *_LATER_WAVES), _MOST_DOUBT, strict=True):
            self._find_edges(size)
            if self._finder.is_mostly_slanted or self._is_doubtful(most_doubt):
                return False
        return True

    def _find_edges(self, size: int) -> None:
        points, labels, probes = self._points, self._labels, []
        for start in self._rng.integers(len(points), size=size):
            end = self._rng.choice(np.flatnonzero(labels != labels[start]))
            probes.append(self._finder.between(points[start], points[end], (labels[start], labels[end])))
        self._log.run(probes)

    def _is_doubtful(self, most_doubt: float) -> bool:
        cuts, slanted = self._finder.vocabulary.cuts, self._finder.slanted
        vocabulary = self._finder.vocabulary
        if looks_written_by_hand(vocabulary) or not (slanted or looks_trained(vocabulary)):
            return False
        # The Good-Turing estimate of the chance that the next edge has a threshold that has not been seen.
        sightings = np.array([cut.sightings for cut in cuts] + [1] * slanted)
        novelty = np.sum(sightings == 1) / (sightings.sum() + 2)
        if novelty > 0.75 or novelty < 0.2 or (novelty == 0.75 and slanted > 1):
            return bool(novelty >= 0.75)
        return bool(novelty - self._lasting_share() > most_doubt)

    def _lasting_share(self) -> float:
        """How often an edge keeps both its labels when some of its other columns are drawn again."""
        edges, self._redrawn = self._finder.edges[self._redrawn :] * _REDRAWS, len(self._finder.edges)
        if edges:
            pairs = np.array([edge.pair for edge in edges])
            others = self._points[self._rng.integers(len(self._points), size=len(edges))]
            is_redrawn = self._rng.random(others.shape) < _REDRAWN
            is_redrawn[np.arange(len(edges)), [edge.column for edge in edges]] = False
            labels = self._log.ask(np.concatenate(np.where(is_redrawn[:, None], others[:, None], pairs)))
            answered = zip(edges, labels.reshape(-1, 2), strict=True)
            self._lasted += [edge.has_answers(pair) for edge, pair in answered if NO_ANSWER not in pair]
        return float(np.mean(self._lasted)) if self._lasted else 0.0


def looks_written_by_hand(vocabulary: Vocabulary) -> bool:
    """Whether the thresholds are round where they need not be, which those of a trained model are not."""
    telling = [cut for cut in vocabulary.cuts if cut.high - cut.low < 1e-3 * abs(cut.threshold)]
    return len(telling) >= 2 and sum(looks_chosen(cut.threshold) for cut in telling) >= 0.8 * len(telling)


def looks_trained(vocabulary: Vocabulary) -> bool:
    """Whether some thresholds have more digits than a person would write. Small whole numbers show neither origin."""
    return not looks_written_by_hand(vocabulary) and not all(looks_chosen(cut.threshold) for cut in vocabulary.cuts)
