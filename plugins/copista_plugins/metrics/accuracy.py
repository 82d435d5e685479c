import attrs
import numpy as np

from copista.plugin import Evaluation, Metric, Score, setting


@attrs.frozen
class Measured(Metric):
    needs = ("real rows", "true labels")

    def score(self, evaluation: Evaluation) -> Score:
        real = evaluation.real
        assert real is not None
        assert real.truth is not None
        right = np.array(real.classes, dtype=object)[real.copy] == real.truth.astype(object)
        return Score.share(int(right.sum()), len(right), real.measured_on)


@attrs.frozen
class Estimated(Metric):
    """Counts every disagreement as a mistake, and takes the synthetic error for the real one."""

    original_accuracy: float = setting(help="the original's accuracy on real rows", least=0, most=1)

    def score(self, evaluation: Evaluation) -> Score:
        fidelity = evaluation.synthetic.fidelity()
        value = self.original_accuracy * (1 - fidelity.error)
        return Score(value=value, size=fidelity.size, measured_on=fidelity.measured_on)
