"""The default sampler."""

import attrs
import numpy as np

from copista.forms import Fitted
from copista.plugin import Array, Points, Regressor, Round, Sampler, Scored, setting
from copista_plugins.samplers import rare
from copista_plugins.samplers.class_search import search_for_classes
from copista_plugins.samplers.correlations import GaussianCopula, LearnedCorrelations
from copista_plugins.samplers.disagreement import Disagreement
from copista_plugins.samplers.for_scores import sample_for_scores
from copista_plugins.training.cores import one_blas_thread, side_by_side

_CHUNK = 8192
_LEAST_POOL, _USUAL_POOL = 4, 8
_MOST_CELLS = 1200  # drawn for each point that is chosen
_CHEAP = 16_000  # draws, which any round can afford
_WANTED_ERROR = 0.46  # the share of chosen points that the copy should get wrong
_RANDOMNESS = 0.25  # the power of a uniform draw by which each margin is multiplied
_RARE, _FROM_INSIDE = 0.05, 0.7
_FARTHEST = 0.2  # of the way to another draw


@attrs.frozen
class Adaptive(Sampler):
    """Points on which the copy is least sure, from a pool that grows while the copy gets too many of them right.

    Once the pool is at its limit, the chosen points are also moved onto a smooth copy's boundary. While a class has
    few points or none, part of each round searches for it. Under the balanced objective, a rare class gets most of each
    round. A copy that is equally sure everywhere, such as one tree, cannot guide a round, so a committee does.
    """

    pool: int = setting(24, help="the most draws for each point that is chosen", least=1)

    def sample(self, round: Round) -> Points:
        """On scores, only a part of the round goes to the decision, and the rest to where the score is hard to copy."""
        if isinstance(round.copy, Regressor) and round.learn_from == "scores":
            return sample_for_scores(round, round.copy, self._for_decision)
        return self._for_decision(round)

    @one_blas_thread()
    def _for_decision(self, round: Round) -> Points:
        search_for_classes(round)
        copy = round.copy
        if copy is None or not round.remaining:
            return round.reference.draw(round.remaining, round.rng)
        if not isinstance(copy, Scored) or np.allclose(margins := copy.margins(round.seen.points[:500]), margins[0]):
            return Disagreement().sample(round)
        seeks_rare = round.objective == "balanced" and _has_rare_class(round, copy)
        if seeks_rare and (size := int(round.remaining * _FROM_INSIDE)):
            round.query(rare.from_inside(round, copy, size))
        wanted = round.state.get("pool", self.pool)
        points = _least_sure(round, copy, pool := min(wanted, _affordable(round, copy), self.pool))
        points = rare.from_outside(round, copy, points) if seeks_rare else points
        if wanted > 1.5 * pool and isinstance(copy, Fitted):  # in a race, this would count against the leader alone
            points = _moved_to_boundary(round, copy, points)
        answers = round.query(points)
        if len(answers) > 30:
            error = np.mean(copy.predict(answers.points) != answers.labels)
            round.state["pool"] = np.clip(wanted * (_WANTED_ERROR / (error + 0.01)) ** 2, _LEAST_POOL, 2 * self.pool)
        return points[:0]


def _affordable(round: Round, copy: Scored) -> float:
    """The most draws for each chosen point that are worth the time that it takes to score them."""
    usual = _MOST_CELLS / len(round.space.columns) if isinstance(copy, Fitted) else _USUAL_POOL
    return max(usual, _LEAST_POOL, _CHEAP / max(round.remaining, 1))


def _has_rare_class(round: Round, copy: Scored) -> bool:
    """Whether the copy gives some class too few of the reference's draws for a pool to find its boundary."""
    classes = copy.predict(round.reference.draw(2000, round.rng))
    return bool(np.bincount(classes, minlength=round.seen.labels.max() + 1).min() < _RARE * len(classes))


def _least_sure(round: Round, copy: Scored, pool: float) -> Points:
    reference, chunks = round.reference, int(round.remaining * pool / _CHUNK) + 1
    each, is_discrete = -(-round.remaining // chunks), round.space.count < np.inf or round.state.get("repeats", False)
    correlations = LearnedCorrelations(copy)

    def chosen(rng: np.random.Generator) -> Points:
        if isinstance(reference, GaussianCopula) and not is_discrete:
            scores = reference.normal_scores(int(each * pool), rng)
            correlations.blend(scores, rng)
            return reference.points(scores[_least(copy.margins(reference.rough_points(scores)), each, rng)])
        points = reference.draw(int(each * pool), rng)
        return points[_least(np.where(round.is_known(points), np.inf, copy.margins(points)), each, rng)]

    points = np.concatenate(side_by_side(chosen, round.rng.spawn(chunks), round.threads))
    round.state["repeats"] = is_discrete or round.is_known(points).mean() > 0.05
    return points


def _least(margins: Array, size: int, rng: np.random.Generator) -> Array:
    """Mostly the least. The few others find what the copy is wrong about with confidence."""
    return np.argpartition((margins + 1e-12) * rng.random(len(margins)) ** _RANDOMNESS, size - 1)[:size]


def _moved_to_boundary(round: Round, copy: Scored, points: Points) -> Points:
    """Each point moves along the line to another draw, to where its lead would end if that fell evenly."""
    others, rows = round.reference.draw(len(points), round.rng), np.arange(len(points))
    here, there = copy.scores(points), copy.scores(others)
    second, best = np.argsort(here, axis=1)[:, -2:].T
    lead, lead_there = here[rows, best] - here[rows, second], there[rows, best] - there[rows, second]
    share = lead / (lead - lead_there + 1e-30)
    return round.space.between(points, others, np.where(np.abs(share) < _FARTHEST, share, 0), round.rng)
