import attrs
import numpy as np
import pytest

import copista
from copista.plugin import Copy, CopyHypothesis


@attrs.frozen(eq=False)
class Echo(Copy):
    original: object
    task: object
    size = 1

    def predict(self, points):
        codes = {label: code for code, label in enumerate(self.task.labels)}
        return np.array([codes[label] for label in self.original(self.task.space.decode(points))])


@attrs.frozen(eq=False)
class Flawless(CopyHypothesis):
    """A teacher that is the original, so that every fault of the copy is the distiller's."""

    original: object
    tasks: list = attrs.field(factory=list)

    def fit(self, task):
        self.tasks.append(task)
        return Echo(self.original, task)


@pytest.fixture
def flawless():
    return Flawless


@pytest.fixture
def distil():
    def run(original, space, name, arguments=(), **settings):
        hypothesis = {"name": name, "teacher": Flawless(original), "points": 6_000, **settings}
        usual = {"budget": 3_000, "seed": 0, "loop": "single-pass", "reference": "independent", "threads": 1}
        return copista.copy(original, space, hypothesis=hypothesis, **usual | dict(arguments))

    return run


@pytest.fixture
def model_of():
    def build(copy, space, labels):
        return copista.Model(space=space, copy=copy, labels=labels, fidelity=None, real_fidelity=None, provenance={})

    return build
