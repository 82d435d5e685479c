import attrs

from copista.plugin import Evaluation, Metric, Score


@attrs.frozen
class Synthetic(Metric):
    def score(self, evaluation: Evaluation) -> Score:
        return evaluation.synthetic.fidelity()


@attrs.frozen
class Balanced(Metric):
    """It has no bound of its own: each class has one, in `result.fidelity.recall`."""

    def score(self, evaluation: Evaluation) -> Score:
        fidelity = evaluation.synthetic.fidelity()
        return Score(value=fidelity.balanced_error, size=fidelity.size, measured_on=fidelity.measured_on)


@attrs.frozen
class Real(Metric):
    needs = ("real rows",)

    def score(self, evaluation: Evaluation) -> Score:
        assert evaluation.real is not None
        return evaluation.real.fidelity()
