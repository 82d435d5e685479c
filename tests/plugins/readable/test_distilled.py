import numpy as np
import pandas as pd
import pytest

import copista
from copista.forms import Encoder
from copista.plugin import Labelled
from copista_plugins.readable.local_normals import draw_near_rows

SQUARE = {name: {"type": "real", "min": -1, "max": 1} for name in "xy"}


def disc(rows):
    return rows.x**2 + rows.y**2 < 0.5


@pytest.mark.parametrize(("name", "limit"), [("small-tree", "max_leaves"), ("scorecard", "max_lines")])
def test_the_curve_has_every_size_from_one_teacher(distil, flawless, name, limit):
    teacher = flawless(disc)
    arguments = {"capacity": "curve", "loop": {"name": "single-pass", "validation": 0.3}}
    result = distil(disc, SQUARE, name, arguments, teacher=teacher, **{limit: 12})
    assert {rung.capacity for rung in result.ladder} == {2, 3, 4, 6, 8, None}
    assert all(rung.size <= (rung.capacity or 12) for rung in result.ladder)
    assert result.ladder[-1].validation_error < result.ladder[0].validation_error / 2
    assert result.model.size > 8
    assert len(teacher.tasks) == 1


def test_the_teacher_guides_the_queries():
    def original(rows):
        asked.append(rows)
        return rows.x + rows.y > 0

    asked, loop = [], {"name": "alternating", "rounds": 2}
    hypothesis = {"name": "small-tree", "max_leaves": 2, "teacher": "logistic", "points": 1_000}
    result = copista.copy(original, SQUARE, budget=1_000, seed=0, loop=loop, hypothesis=hypothesis, threads=1)
    rows = pd.concat(asked)
    assert result.model.size == 2
    assert (abs(rows.x + rows.y) < 0.15).mean() > 0.3  # a tree of two leaves would have asked along an axis


def test_the_leaves_go_where_the_rows_are(distil):
    def original(rows):
        return rows.y > np.sin(6 * rows.x)

    rng = np.random.default_rng(0)
    traffic = pd.DataFrame({"x": rng.uniform(0.3, 0.7, 2_200), "y": rng.uniform(-1, 1, 2_200)})
    errors = {}
    for share in (0, 0.85):
        model = distil(original, SQUARE, "small-tree", {"rows": traffic[:200]}, max_leaves=6, near_rows=share).model
        errors[share] = np.mean(model.predict(traffic[200:]) != original(traffic[200:]))
    assert errors[0.85] < errors[0] / 2


def test_points_near_rows_are_new_and_have_the_same_shape():
    rng = np.random.default_rng(0)
    size = rng.lognormal(size=200)
    table = pd.DataFrame({"size": size, "cost": 3 * size, "kind": np.where(size > 1, "big", "small")})
    table.loc[:39, "cost"] = np.nan
    space = copista.Space.from_table(table)
    rows = space.encode(table)
    encoder = Encoder.standardised(space, Labelled(rows, np.arange(200) % 2))
    made = space.decode(draw_near_rows(rows, 5_000, space, encoder, rng))
    assert len(made) == 5_000
    assert made["size"].isin(size).mean() < 0.02
    assert made["size"].quantile([0.1, 0.5, 0.9]).tolist() == pytest.approx(np.quantile(size, [0.1, 0.5, 0.9]), rel=0.1)
    assert made.cost.isna().mean() == pytest.approx(0.2, abs=0.04)
    assert made["size"].corr(made.cost, method="spearman") > 0.7
    assert ((made["size"] > 1) == (made.kind == "big")).mean() > 0.7
