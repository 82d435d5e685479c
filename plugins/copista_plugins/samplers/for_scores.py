"""How the adaptive sampler spends a round when the run learns from scores."""

from collections.abc import Callable

import attrs
import numpy as np

from copista.forms import Encoder, Fitted, Indicators, Kernel, Linear, Network
from copista.plugin import Array, Labelled, Points, Regressor, Round
from copista_plugins.hypotheses.gp_trees import ProcessCopy
from copista_plugins.hypotheses.least_squares import MOST_LEVELS
from copista_plugins.hypotheses.regression import score_errors, scores_of
from copista_plugins.hypotheses.scale import Scale
from copista_plugins.samplers.correlations import GaussianCopula, LearnedCorrelations
from copista_plugins.samplers.roughness import Roughness
from copista_plugins.samplers.tilt import tilted

_FOR_DECISION, _FOR_BALANCED_DECISION, _FOR_RANGES = 0.25, 0.6, 0.25  # shares of a round
_POOL = 6  # draws for each point that is chosen
_DRAWS = 2_000  # from the reference, among which a cell is ranked
_ENOUGH = 2  # points with each level
_LEAST_SLOPE = 0.25  # of the mean slope


def sample_for_scores(round: Round, copy: Regressor, for_decision: Callable[[Round], Points]) -> Points:
    """Ask about unseen levels, then about the decision, and then where the copy's score is likely to be most wrong."""
    _ask_about_unseen_levels(round)
    known = len(round.seen)
    # Only trees are rough where their rows lay. A kernel machine shows that in its centres instead.
    reference = round.reference
    if not (isinstance(copy, Fitted) and isinstance(copy.form, Kernel | Linear | Network)):
        roughness = Roughness.fitted(round.space, reference.draw(_DRAWS, round.rng), *_held_out_errors(round, copy))
        reference = tilted(reference, roughness, round.seen, round.rng)
    share = _FOR_BALANCED_DECISION if round.objective == "balanced" else _FOR_DECISION
    share = share if copy.cutoffs.decides else _FOR_RANGES
    parts = attrs.evolve(round, size=round.remaining, reference=reference).split([share, 1 - share])
    if (part := next(parts)).remaining:
        part.query(for_decision(part) if copy.cutoffs.decides else _over_whole_ranges(part))
    if (part := next(parts)).remaining:
        part.query(_where_steep(part, copy))
    _note_errors(round, copy, round.seen[known:])
    return round.seen.points[:0]


def _ask_about_unseen_levels(round: Round) -> None:
    """A level, or a missing or special value, has a weight of its own that no other point can teach."""
    seen, lacking = round.seen, []
    for block in Encoder.standardised(round.space, seen, MOST_LEVELS).blocks:
        if isinstance(block, Indicators):
            counts = Encoder((block,)).encode(seen.points).sum(axis=0)
            lacking += [
                (block.column, value) for value, count in zip(block.values, counts, strict=True) if count < _ENOUGH
            ]
    chosen = round.rng.permutation(len(lacking))[: round.remaining // 3]
    if len(chosen):
        points = round.reference.draw(len(chosen), round.rng)
        for point, (column, value) in zip(points, (lacking[at] for at in chosen), strict=True):
            point[column] = np.nan if value is None else value
        round.query(points)


def _over_whole_ranges(round: Round) -> Points:
    """An amount is used to the ends of its inputs' ranges, where draws are rare and trees would go flat."""
    usual, even = (
        round.reference.draw(round.remaining, round.rng),
        round.space.draw(round.remaining, round.rng, "uniform"),
    )
    return np.where(round.rng.random(usual.shape) < round.rng.random((len(usual), 1)), even, usual)


def _held_out_errors(round: Round, copy: Regressor) -> tuple[Points, Array]:
    """Points, and the size of the error at each of a copy that had not been fitted to it."""
    if isinstance(copy, ProcessCopy):
        return copy.points, copy.left_out_errors
    points, errors = round.state.get("errors", (round.seen.points[:1], np.zeros(1)))
    return points, errors


def _note_errors(round: Round, copy: Regressor, new: Labelled) -> None:
    """Keep the copy's errors on the round's new points, relative to their mean, since errors fall with each round."""
    if (errors := score_errors(copy, new)).any():
        errors /= _slopes(round, copy.original_scores(new.points))
        points, earlier = round.state.get("errors", (new.points[:0], errors[:0]))
        round.state["errors"] = np.concatenate([points, new.points]), np.concatenate([earlier, errors / errors.mean()])


def _where_steep(round: Round, copy: Regressor) -> Points:
    """Draws that are kept with a chance that grows with how far an error there would move the copy's score.

    Keeping only the steepest would put every point in a corner of the space that traffic seldom reaches.
    """
    reference, size, rng = round.reference, round.remaining, round.rng
    if isinstance(reference, GaussianCopula) and isinstance(copy, Fitted) and isinstance(copy.form, Kernel):
        scores = reference.normal_scores(_POOL * size, rng)
        LearnedCorrelations(copy).blend(scores, rng)
        pool = reference.points(scores)
    else:
        pool = reference.draw(_POOL * size, rng)
    chances = _slopes(round, copy.original_scores(pool))
    waits = np.where(round.is_known(pool), np.inf, rng.exponential(size=len(pool)) / chances)
    return pool[np.argsort(waits, kind="stable")[:size]]


def _slopes(round: Round, scores: Array) -> Array:
    """How far an error on the copy's own scale would move each row of scores, allowing for the copy's being wrong."""
    targets = Scale.of(scores_of(round.seen)).targets(scores)
    slopes = np.where(targets.sides == 0, targets.slopes, 0).max(axis=1)
    return np.asarray(np.sqrt(slopes + _LEAST_SLOPE * slopes.mean() + 1e-3))
