"""The check of a recoverer."""

from typing import Any

import attrs
import numpy as np

from copista.plugin import Array, Candidate, Loop, Points, Recoverer, Recovery, Run
from copista_plugins.checks.cases import CASES, PLAIN, SCORE_CASES, TINY, Case
from copista_plugins.checks.trial import require, try_cases

_BUDGET = 1_500
_MOST_WRONG = 0.05  # of the answers, in a copy that is to end the run
_NOISE = Case(
    "answers that are pure noise",
    "A recoverer meets every kind of original. Give up when the form keeps growing, or keeps failing its tests.",
    PLAIN.space,
    lambda rows: np.sin(1e4 * rows.x + 3e4 * rows.y) > 0,
)
_REGION = attrs.evolve(
    PLAIN,
    title="one region of a space",
    advice="Outside the region, run.space.allows is false and run.query gives no answer.",
)


def check_recoverer(recoverer: Any) -> None:
    """Check that a recoverer gives a right copy or gives up early, on labels, on scores and in a region.

    Args:
        recoverer: The recoverer, or its name.
    """

    def outcome(recoverer: Recoverer, case: Case) -> Any:
        return (case if case is TINY else attrs.evolve(case, budget=_BUDGET)).run(loop=_Offer(recoverer, case))[1]

    try_cases("recoverer", recoverer, outcome, "run", (*CASES, *SCORE_CASES, _NOISE, _REGION))


@attrs.frozen
class _Offer(Loop):
    recoverer: Recoverer
    case: Case

    def step(self, run: Run) -> Candidate:
        part = run.within(_is_in_region if self.case is _REGION else None)
        budget = part.remaining
        self.recoverer.suits(part)
        require(part.remaining == budget, "made queries in suits(). Make them in recover().")
        recovery = self.recoverer.recover(part)
        require(isinstance(recovery, Recovery), f"returned {recovery!r:.40}. Return a Recovery, also when giving up.")
        run.stop("finished")
        if recovery.copy is not None and recovery.is_final:
            _check_final(part, recovery)
        elif self.case is _NOISE:
            require(4 * part.remaining >= budget, "spent most of the budget before it gave up.")
        return run.fit()


def _check_final(run: Run, recovery: Recovery) -> None:
    assert recovery.copy is not None
    candidate = run.candidate(recovery.copy)
    require(recovery.reason, "gave no reason with its copy. The summary prints it as the reason for stopping.")
    require(
        candidate.error <= _MOST_WRONG,
        f"would end the run with a copy that gets {candidate.error:.0%} of the answers wrong. Test it first.",
    )


def _is_in_region(points: Points) -> Array:
    return np.asarray(points[:, 0] + points[:, 1] < 0.5)
