import attrs
import numpy as np
from sklearn.linear_model import LogisticRegression

from copista.forms import Encoder, Fitted, Linear, Network
from copista.plugin import CopyHypothesis, Task, setting


@attrs.frozen
class RandomLayer(CopyHypothesis):
    """A network whose hidden layer is drawn and never trained. Its capacity is that layer's width."""

    width: int = setting(256, help="hidden units", least=1)

    @property
    def forms(self):
        return ("network",)

    def capacities(self, task: Task):
        return [width for width in (4, 16, 64, 256, 1024) if width < self.width]

    def fit(self, task: Task) -> Fitted:
        data, width = task.data, int(task.capacity or self.width)
        encoder = Encoder.standardised(task.space, data)
        slopes = task.rng.normal(0, 2 / np.sqrt(encoder.width), (encoder.width, width))
        hidden = Linear(slopes, task.rng.normal(0, 2, width))
        units = np.tanh(hidden.scores(encoder.encode(data.points)))
        top = LogisticRegression(C=1e3, solver="newton-cg").fit(units, data.labels, data.weights)
        lacking = task.classes - len(top.coef_)  # of two classes, scikit-learn scores only the second
        output = Linear(np.pad(top.coef_.T, ((0, 0), (lacking, 0))), np.pad(top.intercept_, (lacking, 0)))
        return Fitted(encoder, Network((hidden, output), "tanh"))
