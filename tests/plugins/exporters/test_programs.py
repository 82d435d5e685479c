"""Random programs give the same in every format: with missing values, divisions by zero and halves in rounding."""

import functools

import numpy as np
import pytest

import copista
from copista.forms import Cutoffs
from copista.programs import (
    ByBand,
    ByLevel,
    Cell,
    If,
    In,
    Number,
    Output,
    Program,
    ProgrammedOutputs,
    ProgrammedRegressor,
    Round,
    Step,
    call,
)

SPACE = copista.Space.from_dict(
    {
        "amount": {"type": "integer", "min": -40, "max": 40, "missing": 0.1},
        "count": {"type": "integer", "min": 0, "max": 4},
        "rate": {"type": "real", "min": -2, "max": 2},
        "job": {"type": "categorical", "levels": ["it's", "=1+1", "vet"], "missing": 0.1},
        "grade": {"type": "categorical", "levels": [1, 2, 10]},
        "owner": {"type": "boolean"},
    }
)
AMOUNT, COUNT, RATE, JOB, GRADE, OWNER = map(Cell, range(6))
MODES = ["half up", "half even", "half away", "down", "up"]
EVERY_FORMAT = pytest.mark.parametrize(
    "target",
    ["onnx", "py", "c", "sqlite", "duckdb", "postgresql", "pmml", "pmml in JPMML", "xlsx", "dmn"],
    indirect=True,
)


class Drawer:
    """Constants are multiples of a quarter, so that halves and ties are common, and decimals hold them too."""

    def __init__(self, seed):
        self.rng, self.steps = np.random.default_rng(seed), []

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def constant(self):
        return Number(self.rng.integers(-12, 13) / 4)

    def exact(self, depth):
        """A number that no format computes with a rounding error."""
        if depth <= 0:
            return self.pick(AMOUNT, COUNT, AMOUNT, self.constant(), *self.steps[-2:])
        one = functools.partial(self.exact, depth - 1)
        makers = [
            lambda: call(self.pick("+", "*", "min", "max"), one(), one(), self.constant()),
            lambda: one() - one(),
            lambda: one() / self.pick(2, -4),
            lambda: Round(one() / 4, self.pick(1, 0.5, 2), self.pick(*MODES)),
            lambda: call("floor", one() / 2),
            lambda: call("argmax", one(), one(), one()),
            lambda: If([self.condition(depth - 1), self.condition(depth - 1)], [one(), None], one()),
            lambda: ByLevel(self.pick(JOB, GRADE), [0, 2], [one(), self.constant()], self.pick(None, 1)),
            lambda: ByLevel(self.pick(JOB, COUNT), [1, 2], [self.constant(), self.constant()], 3),
            lambda: ByBand(one(), [-1, 0, 2], [4, 3, self.pick(2, one()), 1], self.pick(None, 7), [True, False, True]),
            lambda: self.step(one()),
            lambda: one() + self.pick(JOB, OWNER),
        ]
        return self.pick(*makers)()

    def step(self, value):
        self.steps.append(Step(self.pick("total", "a b", 'say "x"'), value))
        return self.steps[-1]

    def condition(self, depth):
        one = functools.partial(self.exact, depth - 1)
        makers = [
            lambda: call(self.pick("<", "<=", ">", ">=", "==", "!="), one(), self.pick(one(), self.constant())),
            lambda: call("missing", self.pick(one(), JOB)),
            lambda: In(self.pick(JOB, GRADE, COUNT), [0, 2]),
            lambda: In(OWNER, [1]),
        ]
        if depth > 0:
            makers += [
                lambda: call("not", self.condition(depth - 1)),
                lambda: call(self.pick("and", "or"), self.condition(depth - 1), self.condition(depth - 1)),
            ]
        return self.pick(*makers)()

    def number(self):
        value = self.exact(3)
        return self.pick(
            value,
            value / self.exact(1),
            call("log", value) + RATE,
            call("exp", value / 64) * RATE,
            call("power", self.exact(1), self.pick(2, 0.5, -1, COUNT)),
            call("logistic", value),
        )


@functools.cache
def random_copy(seed):
    draw = Drawer(seed)
    outputs = [Output(f"number {at}", "number", [draw.number()]) for at in range(12)]
    outputs += [
        Output("label", "label", [If([draw.condition(2), draw.condition(2)], [0, None], 1)], ("it's", "b")),
        Output("band", "label", [ByBand(draw.exact(2), [0, 3], [2, 0, 1])], (3, 7, 40)),
        Output("flags", "set", [draw.condition(2) for _ in range(3)], ("R1", "low score", "R3")),
    ]
    return model_of(ProgrammedOutputs(Program(outputs)))


def model_of(copy):
    return copista.Model(space=SPACE, copy=copy, labels=(), fidelity=None, real_fidelity=None, provenance={})


@EVERY_FORMAT
@pytest.mark.parametrize(("seed", "guess"), [(0, False), (1, False), (2, True)])
def test_a_random_program_agrees(export, seed, guess):
    exported = export(random_copy(seed), guess=guess)
    assert exported.agreement == 1
    assert exported.edge_rows


@EVERY_FORMAT
def test_a_tariff_agrees_to_the_cent(export):
    base = Step("base", AMOUNT * 1.375 + 120)
    premium = Round(
        base * ByLevel(GRADE, [0, 1, 2], [1.1, 0.95, 1.35]) * ByBand(COUNT, [2], [1, 1.25]), 0.01, slack=1e-9
    )
    copy = ProgrammedRegressor(Program([Output("score", "number", [premium])]), cutoffs=Cutoffs((), decides=False))
    assert export(model_of(copy)).score_error < 1e-9
