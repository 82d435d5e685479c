import decimal

import numpy as np
import pandas as pd
import pytest

import copista
from copista.forms import Cutoffs, Encoder, Fitted, Indicators, Linear, Link, Lookup, Scaled, Trees
from copista.programs import (
    Apply,
    ByBand,
    ByLevel,
    Cell,
    Expansion,
    If,
    In,
    Output,
    Program,
    Programmed,
    ProgrammedOutputs,
    ProgrammedRegressor,
    Round,
    Step,
    call,
    evaluate,
)

X, Y, KIND = Cell(0), Cell(1), Cell(2)
NAN = np.nan
SPACE = copista.Space.from_dict(
    {
        "x": {"type": "real", "min": -5, "max": 5},
        "y": {"type": "integer", "min": -3, "max": 3, "missing": 0.2, "special": [99]},
        "kind": {"type": "categorical", "levels": ["a", "b", "c"], "missing": 0.1},
        "unread": {"type": "categorical", "levels": ["p", "q"]},
    }
)
POINTS = SPACE.draw(400, np.random.default_rng(0))


def model_of(copy, labels=()):
    return copista.Model(space=SPACE, copy=copy, labels=labels, fidelity=None, real_fidelity=None, provenance={})


def at(expression, *xs):
    return evaluate(expression, np.array(xs, dtype=float)[:, None])


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (call("/", 1, X), [NAN, -0.5, NAN]),
        (call("log", X), [NAN, NAN, NAN]),
        (call("power", X, 0), [1, 1, NAN]),
        (call("power", X, 0.5), [0, NAN, NAN]),
        (call("exp", X * -1000), [1, NAN, NAN]),
        (call("min", X, -1), [-1, -2, NAN]),
        (call("argmax", X, 0), [0, 1, NAN]),
        (call("!=", X, 0), [False, True, False]),
        (call("not", call("<", X, 0)), [True, False, True]),
        (If([call("==", X, 0)], [7], call("/", 1, X)), [7, -0.5, NAN]),
        (ByBand(X, [-2, 0], [1, 2, 3], 9, closed=[False, True]), [2, 2, 9]),
    ],
)
def test_missing_values_and_results_that_are_not_finite(expression, expected):
    np.testing.assert_array_equal(at(expression, 0, -2, NAN), expected)


@pytest.mark.parametrize(
    ("mode", "rounding"),
    [
        ("half even", "ROUND_HALF_EVEN"),
        ("half away", "ROUND_HALF_UP"),
        ("down", "ROUND_FLOOR"),
        ("up", "ROUND_CEILING"),
    ],
)
def test_rounding_with_slack_is_that_of_decimals(mode, rounding):
    amounts = [decimal.Decimal(thousandths) / 1000 for thousandths in range(-3000, 3000)]
    expected = [float(amount.quantize(decimal.Decimal("0.01"), rounding)) for amount in amounts]
    assert at(Round(X, 0.01, mode, slack=1e-9), *amounts).tolist() == expected


def test_rounding_without_slack_is_that_of_numpy():
    amounts = np.arange(-3000, 3000) / 1000
    assert at(Round(X, 0.01, "half even"), *amounts).tolist() == np.round(amounts, 2).tolist()
    assert at(Round(X, 50), 25, -25, 74).tolist() == [50, 0, 50]


@pytest.mark.parametrize(
    "expression",
    [
        In(KIND, [0, 2]),
        ByLevel(KIND, [2, 0], [X, ByLevel(Y, [99], [5], Y)], -1),
        ByBand(Y, [-1, 1, 1], [1, X, 3, 4], 0, closed=[True, False, True]),
        call("argmax", X, Y, 1),
    ],
)
def test_a_compound_node_equals_its_simplified_form(expression):
    assert type(expression.simplified()) is not type(expression)
    np.testing.assert_array_equal(evaluate(expression, POINTS), evaluate(expression.simplified(), POINTS))


@pytest.mark.parametrize(
    "make",
    [lambda: call("sin", X), lambda: call("-", X), lambda: call("and", X, Y), lambda: If([X], [1], 0)],
)
def test_a_malformed_expression_is_refused(make):
    with pytest.raises(ValueError, match=r"function|take|conditions"):
        make()


BLOCKS = (
    Scaled(0, 0.3, 0.7),
    Scaled(1, 0.0, 2.0, blank=(99.0,)),
    Scaled(1, keep_missing=True),
    Indicators(2, (1.0, None)),
    Lookup(2, np.array([[0.5], [-1], [2], [0.1]], dtype=np.float32)),
)


@pytest.mark.parametrize("seed", range(10))
def test_expanded_trees_take_the_same_branches(seed):
    rng, inner = np.random.default_rng(seed), np.arange(15) < 7
    trees = Trees(
        feature=rng.integers(0, 6, 15),
        threshold=rng.choice([-1, 0, 0.5, 1, 1.5], 15).astype(np.float32),
        left=np.where(inner, 2 * np.arange(15) + 1, -1),
        right=np.where(inner, 2 * np.arange(15) + 2, -1),
        missing_left=rng.random(15) < 0.5,
        values=rng.normal(size=(15, 2)).astype(np.float32),
        roots=np.array([0]),
        outputs=np.array([0]),
        bias=np.array([0.1, 0]),
        link="softmax",
    )
    copy = Fitted(Encoder(BLOCKS), trees)
    program = copy.lowered(SPACE)
    assert not any(isinstance(node, Apply) for node in program.nodes)
    assert program.evaluate(POINTS)["label"][:, 0].tolist() == copy.predict(POINTS).tolist()
    assert evaluate(program.outputs[0].log_scores[0], POINTS) == pytest.approx(copy.scores(POINTS)[:, 0])


def test_an_expanded_line_keeps_its_scores_and_reads_only_weighted_columns():
    blocks = (*BLOCKS[:2], Indicators(3, (1.0,)), *BLOCKS[3:])
    form = Linear(np.array([[1.0], [2], [0], [-1], [3], [0.5]]), np.array([0.25]))
    apply = Apply.of([X, Y, KIND, Cell(3)], blocks, form)
    expected = form.scores(Encoder(blocks).encode(POINTS))[:, 0]
    assert apply.inputs == (X, Y, KIND)
    assert evaluate(apply.parts()[0], POINTS) == pytest.approx(expected)
    assert evaluate(Expansion(apply).scores()[0], POINTS) == pytest.approx(expected, abs=1e-5)


def test_a_link_follows_its_curve_and_survives_extreme_outputs():
    curve, outputs = np.array([[-1, 0, 2.0], [0.1, 0.2, 0.9]]), np.linspace(-3, 3, 61)[:, None]
    assert Link(curve=curve).apply(outputs) == pytest.approx(np.interp(outputs, *curve))
    assert Link("logistic").apply(np.array([[-1e9], [0], [1e9]]))[:, 0] == pytest.approx([0, 0.5, 1])
    assert Link("softmax").apply(np.array([[1e9, 0, 1e9]]))[0] == pytest.approx([0.5, 0, 0.5])


@pytest.fixture
def copies():
    amount = Step("amount", X * ByLevel(KIND, [0, 1], [1.5, 2], 1))
    (opaque,) = Apply.of([amount], [Scaled(0)], Linear(np.array([[2.0]]), np.ones(1))).parts()
    price = Step("amount", Round(opaque + amount, 0.01))
    low, absent = call("<", amount, 0), call("missing", Y)
    outputs = [
        Output("decision", "label", [If([low, absent], [0, None], 1)], ("no", "yes")),
        Output("reasons", "set", [low, absent], ("low", "absent")),
        Output("price", "number", [If([low], [None], price)]),
    ]
    scores = Program([Output("score", "number", [price])])
    return {
        "labels": model_of(Programmed(Program([Output("label", "label", [If([low], [1], 0)])]), 2), ("yes", "no")),
        "bands": model_of(ProgrammedRegressor(scores, cutoffs=Cutoffs((1.0,))), ("low", "high")),
        "number": model_of(ProgrammedRegressor(scores, cutoffs=Cutoffs((), decides=False))),
        "several": model_of(ProgrammedOutputs(Program(outputs))),
    }


def test_programs_predict_and_are_saved_whole(copies, tmp_path):
    rows = pd.DataFrame({"x": [2, -1, 1], "y": [0, None, None], "kind": ["a", "b", None], "unread": "p"})
    answers = {}
    for name, model in copies.items():
        model.save(tmp_path / "m.copista")
        loaded = copista.load(tmp_path / "m.copista")
        assert list(loaded.program.steps.values()) == list(model.program.steps.values())
        answers[name] = loaded.predict(rows)
    assert list(copies["number"].program.steps.values()) == ["amount", "amount 2"]
    assert answers["labels"].tolist() == ["yes", "no", "yes"]
    assert answers["bands"].tolist() == ["high", "low", "high"]
    assert answers["number"].tolist() == [10, -5, 4]
    assert answers["several"].decision.isna().tolist() == [False, False, True]
    assert answers["several"].reasons.tolist() == [[], ["low", "absent"], ["absent"]]
    np.testing.assert_array_equal(answers["several"].price, [10, NAN, 4])


def test_a_row_that_the_space_rules_out_gets_no_decision(copies):
    model = copies["bands"]
    rows = pd.DataFrame({"x": [1, None, 1, 1], "y": 0, "kind": ["a", "a", "z", None], "unread": ["z", "p", "p", None]})
    assert model.ruled_out(rows).tolist() == [False, True, True, False]
    for ask in (model.predict, model.predict_scores):
        with pytest.raises(copista.InputError, match=r'2 of 4 rows .* "x" has a missing .* row 2\. "kind" .* row 3\.'):
            ask(rows)
    with pytest.warns(copista.CopistaWarning, match="read as missing"):
        assert model.predict_scores(rows, guess=True)[2] == model.predict_scores(rows[3:])[0]
    with pytest.warns(copista.CopistaWarning, match="extrapolates"):
        assert model.predict_scores(rows[:1].assign(x=100)).tolist() == [451]
