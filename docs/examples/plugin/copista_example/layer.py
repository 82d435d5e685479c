import attrs
import numpy as np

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
        weighted = units.T * data.weights
        weights = np.linalg.solve(weighted @ units + 1e-2 * np.eye(width), weighted @ np.eye(task.classes)[data.labels])
        return Fitted(encoder, Network((hidden, Linear(weights, np.zeros(task.classes))), "tanh"))
