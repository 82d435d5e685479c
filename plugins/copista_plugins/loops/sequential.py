from collections.abc import Mapping
from typing import ClassVar

import attrs
import numpy as np
from scipy.special import softmax

from copista.plugin import Array, Candidate, Labelled, Loop, Run, Scored, setting
from copista_plugins.loops.spending import spend


@attrs.frozen
class Sequential(Loop):
    """After Statuto, Unceta, Nin and Pujol (JMLR 24, 2023).

    Each round adds points, drops those that the copy already fits, and trains on with a pull towards the last
    weights. The pull is eased while the set grows, and tightened when it does not.
    """

    needs = ("scores", "anchor")
    defaults: ClassVar[Mapping[str, str]] = {"hypothesis": "mlp"}
    rounds: int = setting(20, help="rounds, of equal size", least=1)
    threshold: float = setting(1e-9, help="uncertainty below which a point is dropped", least=0, most=1)
    most_points: int = setting(50_000, help="the most points kept from earlier rounds", least=1)
    anchor: float = setting(1e-3, help="the first pull towards the last weights", least=0)

    def step(self, run: Run) -> Candidate:
        if not run.history:
            run.hold_out(min(run.remaining // 20, 5_000))
        kept, known = run.state.get("kept", np.arange(len(run.seen))), len(run.seen)
        before = len(kept)
        if isinstance(run.copy, Scored):
            doubt = _uncertainty(run.copy, run.seen[kept])
            most_doubted = np.argsort(-doubt, kind="stable")[: self.most_points]
            kept = kept[most_doubted[doubt[most_doubted] >= self.threshold]]
        complete = spend(run, run.remaining // (self.rounds - len(run.history)))
        run.state["kept"] = kept = np.concatenate([kept, np.arange(known, len(run.seen))])
        run.state["anchor"] = run.state.get("anchor", 2 * self.anchor) * (0.5 if len(kept) > before else 1.5)
        if last := len(run.history) + 1 == self.rounds or not complete:
            run.stop("budget" if complete else "exhausted")
        return run.fit(final=last, only=kept, anchor=run.state["anchor"])


def _uncertainty(copy: Scored, data: Labelled) -> Array:
    """The distance from the copy's probabilities to the label's corner, from 0 to 1."""
    probabilities = softmax(copy.scores(data.points).astype(float), axis=1)
    corners = data.labels[:, None] == np.arange(probabilities.shape[1])
    return np.asarray(np.linalg.norm(probabilities - corners, axis=1) / np.sqrt(2))
