"""Every form in every format, run in the real runtime. `export` itself compares the labels with `predict`'s."""

import functools
import typing

import attrs
import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import copista
from copista.forms import Activation, Derived, Encoder, Fitted, Link, Lookup, Scaled

LINE = {"x": {"type": "real", "min": 0, "max": 1}}
PROGRAMS = ["onnx", "py", "c"]
ODD = [
    "it's",
    'say "hi"',
    "*/ /*",
    "'); --",
    "<b>",
    "=1+1",
    "select",
    "größe",
    "名前",
    "back\\",
    "a\nb",
    "??/",
    "%s {0} ?",
]
ODD += ['"""', "{{ x }}", "$1 :a", "a\rb"]


CURVE = np.array([[-2.0, -0.5, -0.5, 0.3, 2.0], [-3.0, -1.0, -0.5, 0.1, 2.5]])  # it has a jump
SCORES = {  # the labels, and the form's outputs with their link and thresholds
    "a number": ((), (1, Link(low=-0.7, high=0.9, step=0.05), ())),
    "a whole number in bands": (("low", "mid", "high"), (1, Link(curve=CURVE * [[1], [40]], step=5), (-20.0, 5.0))),
    "a rounded probability": ((False, True), (1, Link("logistic", step=0.01, complement=True), (0.35,))),
    "two margins": ((1, -1), (1, Link(complement=True), None)),
    "calibrated probabilities": (("a", "b", "c"), (3, Link("softmax", CURVE, low=0.05), None)),
}
TARGETS = [*PROGRAMS, "sqlite", "duckdb", "postgresql", "pmml"]
ALSO_IN_JPMML = pytest.mark.parametrize("target", [*TARGETS, "pmml in JPMML"], indirect=True)
BY_JOINS = pytest.mark.parametrize("target", ["duckdb by joins"], indirect=True)


@pytest.fixture(scope="module")
def on_a_line(maker):
    """As `made`, for copies of one real column."""

    return functools.cache(lambda form, *arguments, **more: getattr(maker(columns=LINE, **more), form)(*arguments))


@ALSO_IN_JPMML
@pytest.mark.parametrize("form", ["tree", "scorecard", "rules"])
def test_trees_scorecards_and_rules_agree_on_every_row(export, made, form):
    exported = export(made(form, derived=True))
    assert exported.agreement == 1
    assert exported.edge_rows


@ALSO_IN_JPMML
@pytest.mark.parametrize("form", ["linear", "boosted"])
def test_sums_agree(export, made, form):
    assert export(made(form, derived=True)).agreement > 0.995


def test_a_forest_differs_only_where_its_votes_tie(export, made):
    assert export(made("forest")).agreement > 0.9


@ALSO_IN_JPMML
@pytest.mark.parametrize(
    ("scores", "form"), [*zip(SCORES, ["boosted", "tree", "card", "linear", "boosted"], strict=True)]
)
def test_scores_agree_and_so_do_the_labels_that_follow(export, made, scores, form):
    labels, scoring = SCORES[scores]
    exported = export(made(form, labels=labels, scores=scoring))
    assert exported.agreement > 0.995
    assert exported.score_error < 1e-5


@st.composite
def columns_of(draw, kinds):
    scale = 10.0 ** draw(st.integers(-20, 20))
    line = {"type": "real", "min": -scale * draw(st.floats(0, 1)), "max": scale, "missing": draw(st.floats(0, 0.5))}
    count = {"type": "integer", "min": -1, "max": draw(st.integers(2, 10**6))}
    others = draw(st.lists(st.sampled_from(kinds), max_size=3))
    return dict(zip(draw(st.permutations(ODD)), [line, count, *others], strict=False))


EXPRESSIONS = st.recursive(
    st.sampled_from([("column", 0), ("column", 1), ("number", 0.1), ("number", -2.0)]),
    lambda parts: st.tuples(st.sampled_from("/-*+"), parts, parts),
    max_leaves=4,
)


@settings(
    max_examples=4,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(data=st.data())
def test_any_copy_agrees_on_any_columns_under_any_names(export, maker, data):
    columns = data.draw(columns_of(list(maker().space.to_dict().values())))
    labels = tuple(data.draw(st.lists(st.sampled_from(ODD), min_size=2, max_size=5, unique=True)))
    form = data.draw(st.sampled_from(["rules", "tree", "card", "scorecard"]))
    labels, scores = data.draw(st.sampled_from([(labels, None), *(SCORES.values() if form != "rules" else ())]))
    ratio = Derived("ratio", ("/", ("column", 0), data.draw(EXPRESSIONS)), -1, 1)
    make = maker(data.draw(st.integers(0, 99)), columns, labels, (ratio,), scores)
    assert export(getattr(make, form)()).agreement >= (0.99 if scores else 1)


@BY_JOINS
@pytest.mark.parametrize("form", ["scorecard", "boosted", "forest"])
def test_trees_agree_when_duckdb_walks_them_by_joins(export, made, form):
    exported = export(made(form, derived=True))
    assert exported.agreement >= {"boosted": 0.995, "forest": 0.9}.get(form, 1)
    assert "JOIN" in exported.path.read_text()


@BY_JOINS
def test_so_do_scores_odd_names_and_trees_of_one_leaf(export, maker, made):
    labels, scoring = SCORES["calibrated probabilities"]
    assert export(made("boosted", labels=labels, scores=scoring)).score_error < 1e-5
    assert export(with_odd_names(maker, "tree")).agreement == 1
    make = maker()
    assert export(make.trees(3, [], make.shares)).agreement == 1


@pytest.mark.parametrize("target", PROGRAMS, indirect=True)
@pytest.mark.parametrize("activation", typing.get_args(Activation))
def test_networks_agree(export, made, activation):
    exported = export(made("network", activation))
    assert exported.agreement > 0.995
    assert exported.edge_rows


@pytest.mark.parametrize("target", ["onnx"], indirect=True)
@pytest.mark.parametrize("hidden", [False, True])
def test_a_kernel_agrees(export, maker, hidden):
    exported = export(maker().kernel(hidden))
    assert exported.agreement > 0.995
    assert exported.edge_rows


@pytest.mark.parametrize(
    "labels", [(3, 7, 40), (1, -1), (True, False), ("01", "1"), (0.0, 1.0), (1, "a"), (2**70, 0)], ids=str
)
def test_labels_are_the_originals(export, maker, labels):
    assert export(maker(columns=LINE, labels=labels).card()).agreement == 1


def test_a_constant_copy(export, maker):
    constant = Fitted.constant()
    assert export(maker(columns=LINE, labels=("only",)).model(constant.encoder, constant.form)).agreement == 1


@pytest.mark.parametrize("count", [1, 3])
def test_trees_of_one_leaf(export, maker, count):
    make = maker(columns=LINE)
    assert export(make.trees(count, [], make.shares)).agreement == 1


@pytest.mark.parametrize("count", [0, 160])
def test_a_list_of_no_rules_and_one_too_long_for_trees(export, on_a_line, count):
    assert export(on_a_line("rules", count)).agreement == 1


@functools.cache
def deep_tree(maker, depth):
    make = maker(columns=LINE)
    tree = make.grown(np.zeros((1, 1)), range(0, 2 * depth, 2), lambda nodes: np.eye(3)[np.arange(nodes) % 3])
    tree = attrs.evolve(tree, threshold=np.linspace(0, 1, 2 * depth + 1, dtype=np.float32))
    return make.model(Encoder((Scaled(0, keep_missing=True),)), tree)


@pytest.mark.parametrize(
    ("target", "depth"),
    [
        ("duckdb by joins", 99),
        *((name, 700) for name in (*PROGRAMS, "sqlite", "duckdb by joins", "postgresql", "pmml")),
    ],
    indirect=["target"],
)
def test_a_deep_tree(export, maker, depth):
    """99 levels are the most that joins take."""
    assert export(deep_tree(maker, depth)).agreement == 1


def test_a_full_tree_of_twelve_levels(export, made):
    assert export(made("tree", range(2**12 - 1))).agreement == 1


@pytest.mark.parametrize("target", ["sqlite", "duckdb", "postgresql"], indirect=True)
def test_more_trees_and_classes_than_sql_allows_in_one_expression(export, on_a_line):
    many, softmax = tuple(range(130)), (130, Link("softmax"), None)
    assert export(on_a_line("boosted", 2200, 1, labels=(0, 1))).agreement > 0.995
    assert export(on_a_line("boosted", 130, 1, labels=many)).agreement > 0.995
    assert export(on_a_line("boosted", 3, 1, labels=many, scores=softmax)).score_error < 1e-5


@functools.cache
def zip_codes(maker):
    make = maker(columns={"zip": {"type": "categorical", "levels": [f"{code:05}" for code in range(2500)]}})
    encoder = Encoder((Lookup(0, make.rng.normal(size=(2501, 2)).astype(np.float32)),))
    return make.model(encoder, make.grown(encoder.blocks[0].table, range(7), make.shares))


def test_thousands_of_levels(export, maker):
    assert export(zip_codes(maker)).agreement == 1


@functools.cache
def with_odd_names(maker, form):
    names = [*ODD, "a.b", "a b", "a[0]<1", "1st", "prediction", "output_0", "copista_1", "constant_0", "NAN", "target"]
    names += ["id", "features", "node", "output"]
    columns = {name: {"type": "real", "min": 0, "max": 1} for name in names[::2]}
    columns |= {name: {"type": "categorical", "levels": ODD} for name in names[1::2]}
    return getattr(maker(columns=columns, labels=tuple(ODD[:4] if form == "linear" else ODD)), form)()


@ALSO_IN_JPMML
@pytest.mark.parametrize("form", ["linear", "tree"])
def test_odd_names_stay_text(export, maker, form):
    assert export(with_odd_names(maker, form)).agreement > 0.995


QUICK = {"budget": 600, "seed": 0, "loop": "single-pass", "threads": 1}
DISTILLED = {"teacher": "tree", "points": 2_000}
FAMILIES = {"tree": {}, "forest": {"trees": 5}, "boosted": {"rounds": 10}, "logistic": {}}
FAMILIES |= {"small-tree": DISTILLED, "scorecard": DISTILLED}


@pytest.fixture(scope="module")
def copied(maker):
    def original(rows):
        return np.where((rows.income > 0.1) & (rows.job != "NA"), np.where(rows.kids > 2, "yes", "ask"), "no")

    @functools.cache
    def model(name):
        hypothesis = {"name": name, **FAMILIES[name]}
        return copista.copy(original, maker().space, hypothesis=hypothesis, exclude=["tiny"], **QUICK).model

    return model


@pytest.mark.parametrize("name", FAMILIES)
def test_copies_from_a_run(export, copied, name):
    assert export(copied(name)).agreement >= (1 if name in ("tree", "small-tree", "scorecard") else 0.97)


@pytest.fixture(scope="module")
def credit_limit(tmp_path_factory):
    """A copy of a rounded number with a declared ratio, after it has been saved and loaded."""
    columns = {"loan": {"type": "real", "min": 0, "max": 1e5}, "kids": {"type": "integer", "min": 0, "max": 4}}
    space = copista.Space.from_dict(columns, derived={"each": "loan / kids"})
    model = copista.copy(
        lambda rows: 100 * np.round((rows.loan / (1 + rows.kids)).clip(2e3, 4e4) / 100),
        space,
        learn_from="scores",
        hypothesis={"name": "boosted", "rounds": 10},
        **QUICK,
    ).model
    model.save(path := tmp_path_factory.mktemp("limit") / "limit.copista")
    return copista.load(path)


def test_a_credit_limit_from_a_run(export, credit_limit):
    assert credit_limit.fitted.link.step == 100
    assert export(credit_limit).score_error <= 100  # a sum that lies halfway may be rounded either way
