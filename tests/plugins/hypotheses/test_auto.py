import subprocess
import sys

import numpy as np
import pytest

import copista
from copista_plugins.hypotheses.auto import Auto
from copista_plugins.hypotheses.logistic import Logistic

SPACE = copista.Space.from_dict({name: {"type": "real", "min": -1, "max": 1} for name in "abcd"})


def plane(rows):
    return rows.a + 2 * rows.b - rows.c > 0.2


def boxes(rows):
    return ((rows.a > 0.3) & (rows.b < 0.1)) | ((rows.c < -0.5) & (rows.d > -0.2))


def ball(rows):
    return (rows**2).sum(axis=1) < 1.3


@pytest.mark.parametrize("loop", ["alternating", "single-pass"])
@pytest.mark.parametrize(
    ("original", "families"), [(plane, {"logistic"}), (boxes, {"boosted"}), (ball, {"rbf-net", "relu-net"})]
)
def test_the_race_finds_the_originals_own_family(fresh, original, families, loop):
    result, rows = copista.copy(original, SPACE, budget=2_000, seed=0, loop=loop, threads=1), fresh(SPACE)
    assert result.details["family"] in families
    assert np.mean(result.model.predict(rows) != original(rows)) < 0.03


def test_only_families_that_the_target_holds_are_raced():
    assert copista.copy(ball, SPACE, budget=1_000, seed=0, target="sql", threads=1).details["family"] == "boosted"


def test_the_copy_does_not_depend_on_the_threads(fresh):
    one, two = (copista.copy(ball, SPACE, budget=1_000, seed=0, threads=threads).model for threads in (1, 2))
    assert np.array_equal(one.predict(fresh(SPACE)), two.predict(fresh(SPACE)))


def test_the_whole_race_runs_without_torch():
    program = """
import sys, copista
space = {name: {"type": "real", "min": -1, "max": 1} for name in "xy"}
result = copista.copy(lambda rows: rows.x**2 + rows.y**2 < 0.5, space, budget=600, seed=0, threads=1)
assert result.details["family"].endswith("-net") and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_boosting_rounds_that_change_no_label_are_dropped(fresh):
    digits = copista.Space.from_dict({name: {"type": "integer", "min": 0, "max": 9} for name in "abcdef"})

    def original(rows):
        return ((rows.a > 4) & (rows.b < 5)) | (rows.c > 7)

    short, whole = (
        copista.copy(original, digits, budget=1_000, seed=0, threads=1, loop="single-pass", hypothesis=family).model
        for family in ({"name": "auto", "families": ["logistic", "boosted"]}, "boosted")
    )
    assert short.size < whole.size / 2
    assert np.array_equal(short.predict(fresh(digits)), original(fresh(digits)))


def test_a_close_race_on_few_points_stays_open_until_the_end():
    fitted_to = []

    class Watched(Logistic):
        def fit(self, task):
            fitted_to.append((self.c, len(task.data) / task.budget))
            return super().fit(task)

    auto = Auto(families=(Logistic(), Watched(c=100), Watched(c=101)))
    copista.copy(ball, SPACE, budget=1_000, seed=0, threads=1, hypothesis=auto)
    assert {c for c, spent in fitted_to if spent > 0.8} == {100, 101}
