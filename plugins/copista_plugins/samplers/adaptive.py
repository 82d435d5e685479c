import os

import attrs
import numpy as np

from copista.plugin import Array, Points, Round, Sampler, Scored, setting
from copista_plugins.cores import side_by_side
from copista_plugins.references.correlated import Copula
from copista_plugins.samplers.disagreement import Disagreement

_CHUNK = 8192
_SURPRISE = 0.36
_LEAST_POOL, _FIRST_POOL = 4, 8
X = {"soft": 0.25, "learn": None}


@attrs.frozen
class Adaptive(Sampler):
    pool: int = setting(24, help="the most draws for each point that is chosen", least=1)

    def sample(self, round: Round) -> Points:
        copy, state = round.copy, round.state
        if copy is None:
            return round.reference.draw(round.remaining, round.rng)
        if not isinstance(copy, Scored) or np.ptp(copy.margins(round.seen.points[:500])) == 0:
            return Disagreement().sample(round)
        if X["learn"] and state.get("copy") is not copy:
            state["copy"], state["source"] = copy, X["learn"](round)
        wanted = state.get("pool", _FIRST_POOL)
        pool = float(np.clip(wanted, min(_LEAST_POOL, self.pool), self.pool))
        points = _doubtful(round, copy, pool)
        if wanted > self.pool:
            points = _sharpened(round, copy, points)
        answers = round.query(points)
        if len(answers) > 30:
            surprise = np.mean(copy.predict(answers.points) != answers.labels)
            state["pool"] = np.clip(wanted * ((_SURPRISE / (surprise + 0.01)) ** 2), _LEAST_POOL, 2 * self.pool)
        return points[:0]


def _doubtful(round: Round, copy: Scored, pool: float) -> Points:
    reference, chunks = round.reference, int(round.remaining * pool / _CHUNK) + 1
    each = -(-round.remaining // chunks)
    source = round.state.get("source") or reference

    def chosen(rng: np.random.Generator) -> Points:
        if isinstance(reference, Copula):
            scores = source.scores(int(each * pool), rng)
            return scores[_least(copy.margins(reference.rough_points(scores)), each, rng)]
        points = reference.draw(int(each * pool), rng)
        return points[_least(copy.margins(points), each, rng)]

    best = np.concatenate(side_by_side(chosen, round.rng.spawn(chunks), round.threads))
    return reference.points(best) if isinstance(reference, Copula) else best


def _least(margins: Array, size: int, rng: np.random.Generator) -> Array:
    return np.argpartition((margins + 1e-12) * rng.random(len(margins)) ** X["soft"], size - 1)[:size]


def _sharpened(round: Round, copy: Scored, points: Points) -> Points:
    others = round.reference.draw(len(points), round.rng)
    here, there = copy.scores(points), copy.scores(others)
    second, best = np.argsort(here, axis=1)[:, -2:].T
    rows = np.arange(len(points))
    lead, lead_there = here[rows, best] - here[rows, second], there[rows, best] - there[rows, second]
    share = lead / (lead - lead_there + 1e-30)
    return round.space.between(points, others, np.where(np.abs(share) < 0.2, share, 0), round.rng)
