import attrs

from copista.plugin import Candidate, Loop, Run, setting
from copista_plugins.loops.spending import spend


@attrs.frozen
class SinglePass(Loop):
    validation: float = setting(0.0, help="share of the queries held out to compare copies on", least=0, most=0.5)

    def step(self, run: Run) -> Candidate:
        held = int(run.remaining * self.validation)
        complete = spend(run, run.remaining - held)
        run.hold_out(held)
        run.stop("budget" if complete else "exhausted")
        return run.fit()
