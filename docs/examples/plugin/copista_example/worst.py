import attrs

from copista.plugin import Evaluation, Metric, Score


@attrs.frozen
class WorstClass(Metric):
    def score(self, evaluation: Evaluation) -> Score:
        recalls = [recall for recall in evaluation.synthetic.fidelity().recall.values() if recall.size]
        worst = min(recalls, key=lambda recall: recall.value)
        return Score(value=1 - worst.value, size=worst.size, measured_on=worst.measured_on)
