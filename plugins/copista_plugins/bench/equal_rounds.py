"""The loop in which samplers are compared."""

import attrs

from copista.plugin import Candidate, Loop, Run, resolve

CONTROL, CONTROL_SAMPLER = "random", "reference"
_FIRST, _VALIDATION, _TRIES = 0.2, 0.08, 12


@attrs.frozen
class EqualRounds(Loop):
    """Gives every sampler the same first points and the same round sizes. What a round leaves unspent is lost."""

    rounds: int

    def step(self, run: Run) -> Candidate:
        """Spend one round, and fit."""
        if run.history:
            lacking = run.state["size"]
            for _ in range(_TRIES):  # a sampler may repeat itself
                if not lacking or not (new := run.sample(lacking)):
                    break
                lacking -= new
        else:
            total = run.remaining
            run.sample(int(total * _FIRST), resolve("sampler", CONTROL_SAMPLER))
            run.hold_out(min(int(total * _VALIDATION), 20_000))
            run.state["size"] = max(run.remaining // self.rounds, 1)
        if final := len(run.history) == self.rounds:
            run.stop("budget")
        return run.fit(final=final)
