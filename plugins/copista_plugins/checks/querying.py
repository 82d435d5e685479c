"""Checks of what spends the budget: samplers and loops."""

from typing import Any

import attrs
import numpy as np

from copista.plugin import Candidate, Loop, Points, Round, Run, Sampler
from copista_plugins.checks.cases import PLAIN, Case, Centroids, PlainDraws, cases_for
from copista_plugins.checks.trial import Script, require, require_inside, try_cases

_MOST_IDLE_STEPS = 50


def check_sampler(sampler: Any, *, hypothesis: Any = None, learn_from: str = "labels") -> None:
    """Check that a sampler gives valid new points, within its round, with a copy and without one.

    Args:
        sampler: The sampler, or its name.
        hypothesis: The family of its copies, if it needs more of them than scores.
        learn_from: With "scores", it is tried in runs that learn from the original's scores.
    """

    def outcome(sampler: Sampler, case: Case) -> Any:
        # Two rounds of one size, in which a sampler with a fixed seed repeats itself.
        script = Script((0.3, 0, 40, 40, 1), sampler=_WatchedSampler(sampler, case))
        rows = case.rows(40) if "real rows" in sampler.needs else None
        return case.run(sampler=sampler, loop=script, hypothesis=hypothesis or Centroids(), rows=rows)[1]

    try_cases("sampler", sampler, outcome, "round", cases_for(learn_from))


def check_loop(loop: Any, *, hypothesis: Any = None, learn_from: str = "labels") -> None:
    """Check that a loop spends queries, fits a copy, and comes to an end.

    Args:
        loop: The loop, or its name.
        hypothesis: The family of its copies, if it needs more of them than scores.
        learn_from: With "scores", it is tried in runs that learn from the original's scores.
    """

    def outcome(loop: Loop, case: Case) -> Any:
        sampler = loop.defaults.get("sampler", PlainDraws())
        result, trace = case.run(loop=_WatchedLoop(loop), sampler=sampler, hypothesis=hypothesis or Centroids())
        require(
            case is not PLAIN or result.history[-1].points > 20,
            "fitted its copy to next to no points. Spend queries with run.sample(size), and then call run.fit().",
        )
        return trace

    try_cases("loop", loop, outcome, "run", cases_for(learn_from))


@attrs.frozen
class _WatchedSampler(Sampler):
    sampler: Sampler
    case: Case

    def sample(self, round: Round) -> Points:
        points, space = self.sampler.sample(round), round.space
        got = f"an array of shape {points.shape}" if isinstance(points, np.ndarray) else f"a {type(points).__name__}"
        require(
            isinstance(points, np.ndarray) and points.shape[1:] == (len(space.columns),),
            f"returned {got}. Points are an array of shape (n, {len(space.columns)}), even when n is 0.",
        )
        require(
            len(points) <= round.remaining,
            f"returned {len(points)} points with {round.remaining} left in its round's budget, so the last would be "
            "dropped. Read round.remaining after your last round.query.",
        )
        remedy = "They would be moved before they were labelled: choose among round.space.snap(points)."
        require_inside(points, space, "returned", remedy)
        if self.case is PLAIN and round.size > 20:
            require(
                round.remaining < round.size or not round.is_known(space.snap(points)).all(),
                "chose no new point in a round. Draw from round.rng, which differs from one round to the next.",
            )
        return points


@attrs.frozen
class _WatchedLoop(Loop):
    loop: Loop

    def step(self, run: Run) -> Candidate | None:
        candidate = self.loop.step(run)
        require(
            isinstance(candidate, Candidate) or (candidate is None and run.history),
            f"returned {candidate!r:.40} from a step. Return what run.fit() gave, or after that None to end the run.",
        )
        require(
            sum(step.queries == run.history[-1].queries for step in run.history) < _MOST_IDLE_STEPS,
            "goes on and on without spending its budget. When run.remaining is 0, call run.stop or return None.",
        )
        return candidate
