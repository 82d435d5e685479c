"""The text is checked by obeying it: a reader that knows only the words must decide as `predict` does."""

import json
import operator
import re

import numpy as np
import pandas as pd
import pytest

import copista
from copista.forms import Encoder, Fitted, Scaled, Trees

SPACE = copista.Space.from_dict(
    {
        "income": {"type": "real", "min": 0, "max": 2e5, "missing": 0.1, "special": [-999]},
        "rate": {"type": "real", "min": 0, "max": 0.004},
        "age": {"type": "integer", "min": 18, "max": 90},
        "serial": {"type": "integer", "min": 2**30, "max": 2**30 + 500},
        "job": {"type": "categorical", "levels": [f"job {letter}" for letter in "abcdefghijkl"], "missing": 0.1},
        "since": {"type": "date", "min": "2015-01-01", "max": "2024-12-31"},
        "seen": {"type": "date", "min": "2015-01-01T00:00:00", "max": "2024-12-31T00:00:00"},
        "owner": {"type": "boolean"},
    }
)
SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
HYPOTHESES = {
    "tree": {"name": "tree", "max_leaves": 60},
    "logistic": "logistic",
    "stumps": {"name": "boosted", "depth": 1, "rounds": 40},
}


def score(rows):
    return (
        2 * (rows.income > 52_000)
        + rows.income.isna()
        + 1.5 * (rows.income == -999)
        + 250 * rows.rate
        + (rows.age - 18) / 50
        + (rows.serial > 2**30 + 201)
        + rows.job.isin(["job b", "job f", "job k"])
        + (rows.since < "2020-03-01")
        + (rows.seen > "2018-05-05 10:00")
        + rows.owner
    )


def two(rows):
    return np.where(score(rows) > 5.2, "approve", "decline")


def two_reversed(rows):
    return np.where(score(rows) > 5.2, 1, -1)


def three(rows):
    return np.array([40, 3, 7])[np.digitize(score(rows), [4.5, 6])]


def copied(original, hypothesis, space=SPACE, budget=1500):
    settings = {"loop": "single-pass", "reference": "independent", "seed": 1, "threads": 1}
    return copista.copy(original, space, budget=budget, hypothesis=hypothesis, **settings).model


def value_of(text):
    if re.match(r"\d{4}-\d\d-", text):
        return pd.Timestamp(text)
    return json.loads(text if text[0] == '"' else text.lower().replace(",", ""))


def holds(condition, row):
    (name,) = {word for word in condition.split() if word in row}
    if pd.isna(row[name]):
        return condition.endswith((" or missing", " is missing"))
    return any(part_holds(part, name, row[name]) for part in condition.removesuffix(" or missing").split(" or "))


def part_holds(part, name, value):
    part, _, excepted = part.partition(" except ")
    if excepted and part_holds(f"{name} in {excepted}", name, value):
        return False
    if found := re.fullmatch(rf"{name} (not )?in {{(.*)}}", part):
        return (value in map(value_of, found[2].split(", "))) != bool(found[1])
    if found := re.fullmatch(rf"(?:(.*) (<=?) )?{name} ([<>=]=?) (.*)", part):
        above = not found[1] or SIGNS[found[2]](value_of(found[1]), value)
        return above and SIGNS[found[3]](value, value_of(found[4]))
    return {f"any {name}": True, f"each unit of {name}": True, f"{name} is not missing": True}.get(part, False)


def follow_tree(text, row):
    depth = 0
    for line in text.splitlines()[2:]:
        condition, _, label = line.lstrip("| ").partition("  ->  ")
        if line.count("|") == depth and holds(condition, row):
            if label:
                return value_of(label)
            depth += 1
    raise AssertionError("no line holds")


def add_points(text, row):
    _, rule, _, header, *lines = text.splitlines()
    total = 0
    for condition, *points in (re.split(r" {3,}", line) for line in lines if line):
        if found := re.fullmatch(r"each (unit|day) of (\w+)(?: from (.*))?", condition):
            value = row[found[2]]
            apart = pd.isna(value) or value == -999
            times = (
                0 if apart else (value - value_of(found[3] or "0")) / (pd.Timedelta("1D") if "day" in found[1] else 1)
            )
        else:
            times = condition == "every row" or holds(condition, row)
        total = total + times * np.array(points, dtype=float)
    if found := re.fullmatch(r"A total (of|above) (\S+).* gives (.*), and any other gives (.*)\.", rule):
        reached = total[0] > float(found[2]) or (total[0] == float(found[2]) and found[1] == "of")
        return value_of(found[3] if reached else found[4])
    return value_of(header.split()[total.argmax()])


def awkward_rows(text):
    """Fresh rows, some of them moved on to the printed thresholds."""
    rng = np.random.default_rng(0)
    points = SPACE.draw(250, rng)
    rows = [dict(row) for _, row in SPACE.decode(SPACE.snap(points)).astype(object).mask(np.isnan(points)).iterrows()]
    bars = re.findall(r"\b([a-z]+) <=? (\S+(?: \d\d:\S+)?)", text)
    for row, (name, bar) in zip(rows, bars * 4, strict=False):
        row[name] = value_of(bar)
    return rows


@pytest.mark.filterwarnings("ignore:.*outside the space")
@pytest.mark.parametrize("original", [two, two_reversed, three])
@pytest.mark.parametrize("family", HYPOTHESES)
def test_the_text_decides_as_the_copy_does(original, family, tmp_path):
    copied(original, HYPOTHESES[family]).save(tmp_path / "copy.copista")
    model = copista.load(tmp_path / "copy.copista")
    text = model.describe()
    rows, obey = awkward_rows(text), follow_tree if text.startswith("A tree") else add_points
    labels = model.predict(rows).tolist()
    assert model.readable
    assert len(set(labels)) > 1
    assert [obey(text, row) for row in rows] == labels
    for row, label in zip(rows[:25], labels, strict=False):
        explanation = model.explain(row)
        assert explanation.label == label
        assert explanation.reasons
        for reason in explanation.reasons:
            assert reason.condition in text
            assert reason.condition.startswith("each") or holds(reason.condition, row)


def test_the_points_of_a_row_add_up_to_its_log_odds():
    model = copied(two, "logistic")
    rows = SPACE.decode(SPACE.draw(10, np.random.default_rng(0)))
    cut = float(re.search(r"A total (?:of|above) (\S+)", model.describe())[1])
    totals = [sum(reason.points for reason in model.explain(row).reasons) for _, row in rows.iterrows()]
    assert np.array(totals) - cut == pytest.approx(np.diff(np.log(model.predict_proba(rows)))[:, 0], abs=1e-3)


def test_a_copy_that_cannot_be_read_says_which_can():
    model = copied(two, {"name": "boosted", "rounds": 3})
    assert not model.readable
    with pytest.raises(copista.CopistaError, match="small-tree"):
        model.describe()


def test_explain_takes_one_row():
    with pytest.raises(copista.InputError, match=r"one row.*got 2"):
        copied(two, "logistic").explain(SPACE.decode(SPACE.draw(2, np.random.default_rng(0))))


def test_a_constant_copy():
    with pytest.warns(copista.CopistaWarning):
        model = copied(lambda rows: ["no"] * len(rows), "tree", {"x": {"type": "real", "min": 0, "max": 1}})
    assert model.describe() == 'Every row gets "no".'
    assert str(model.explain({"x": 0.5})) == '"no", as for every row.'


def test_odd_names_cannot_forge_a_line():
    space = {"größe\n\x1b[2J": {"type": "categorical", "levels": ['a", "b', "1", "missing"]}}
    model = copied(lambda rows: np.where(rows.iloc[:, 0] == "missing", "x\ny", "z"), "tree", space)
    assert model.describe().splitlines()[2:] == [
        r'größe\n\x1b[2J in {"a\", \"b", "1"}  ->  "z"',
        r'größe\n\x1b[2J = "missing"  ->  "x\ny"',
    ]


def test_a_tree_deeper_than_the_stack():
    nodes = np.arange(2 * 1200 + 1)
    splits = (nodes % 2 == 0) & (nodes < nodes[-1])
    chain = Trees(
        feature=0 * nodes,
        threshold=(nodes / 2).astype(np.float32),
        left=np.where(splits, nodes + 1, -1),
        right=np.where(splits, nodes + 2, -1),
        missing_left=splits,
        values=np.eye(2)[nodes // 2 % 2],
        roots=np.array([0]),
        outputs=np.array([0]),
        bias=np.zeros(2),
        link="share",
    )
    space = copista.Space.from_dict({"x": {"type": "integer", "min": 0, "max": 1200}})
    unjudged = {"fidelity": None, "real_fidelity": None, "provenance": {}}
    model = copista.Model(space=space, copy=Fitted(Encoder((Scaled(0),)), chain), labels=("even", "odd"), **unjudged)
    assert model.describe().splitlines()[-1].endswith('x > 1199  ->  "even"')
    assert len(model.explain({"x": 1101}).reasons) == 1102


def test_among_three_classes_the_points_are_set_beside_the_runner_ups():
    model = copied(three, "logistic")
    rows = SPACE.decode(SPACE.draw(30, np.random.default_rng(0)))
    for at, label in enumerate(model.predict(rows)):
        _, heading, *lines, conclusion, _ = repr(model.explain(rows.iloc[[at]])).splitlines()
        scores = dict(zip(model.labels, model.fitted.scores(SPACE.encode(rows.iloc[[at]]))[0], strict=True))
        second = sorted(scores, key=scores.get)[-2]
        assert heading.split() == [str(label), str(second), "contribution"]
        points = [line.split()[-3:-1] for line in lines] + [re.match(r"With the (\S+) and (\S+)", conclusion).groups()]
        assert np.array(points, dtype=float).sum(axis=0) == pytest.approx([scores[label], scores[second]], abs=0.05)
