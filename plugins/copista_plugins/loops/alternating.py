from collections.abc import Mapping
from typing import ClassVar

import attrs

from copista.plugin import Candidate, Loop, Run, Sampler, Score, setting
from copista_plugins.loops.spending import spend
from copista_plugins.samplers.plain import FromReference

_LEAST_YIELD = 0.25  # below it, nearly all of the traffic is labelled, and another pool costs much for little


@attrs.frozen
class Alternating(Loop):
    """Alternating projection on equation 7: points for the current copy, then a copy for the points so far."""

    defaults: ClassVar[Mapping[str, str]] = {"sampler": "adaptive"}
    rounds: int = setting(12, help="rounds after the first", least=1)
    start: Sampler = setting(FromReference(), help="the sampler of the first round, when there is no copy")
    first: float = setting(0.1, help="share of the queries spent in the first round", above=0, most=1)
    validation: float = setting(0.04, help="share of the queries held out to compare copies on", least=0, most=0.5)
    seconds: float | None = setting(None, help="start no round after this long", above=0)
    target_error: float | None = setting(None, help="stop when the validation error's bound is this low", above=0)
    patience: int | None = setting(None, help="stop after this many rounds with no better validation error", least=1)

    def step(self, run: Run) -> Candidate:
        if run.history:
            before = run.remaining
            spend(run, before // max(self.rounds - len(run.history) + 1, 1), least_yield=_LEAST_YIELD)
            dry = run.remaining == before
        else:
            total, dry = run.remaining, False
            spend(run, int(total * self.first), self.start)
            run.hold_out(min(int(total * self.validation), 20_000))
        if not run.remaining or len(run.history) >= self.rounds:
            reason: str | None = "budget" if run.remaining <= len(run.seen) // 50 else "exhausted"
        else:
            candidate = run.fit(final=False)
            if not (reason := "exhausted" if dry and len(run.history) > 2 else self._early_end(run, candidate)):
                return candidate
        run.stop(str(reason))
        return run.fit()

    def _early_end(self, run: Run, candidate: Candidate) -> str | None:
        if self.seconds is not None and run.is_past(self.seconds):
            return "time"
        # A hypothesis may keep its copy for a few rounds, which are then no sign of a plateau.
        is_kept, run.state["last copy"] = candidate.copy is run.state.get("last copy"), candidate.copy
        if not (size := len(run.validation)) or run.copy is None or is_kept:
            return None
        (errors := run.state.setdefault("errors", [])).append(candidate.validation_error)
        if self.target_error and (Score.share(round(errors[-1] * size), size, "").upper or 1) <= self.target_error:
            return "target"
        if self.patience and len(errors) - 1 - errors.index(min(errors)) >= self.patience:
            return "plateau"
        return None
