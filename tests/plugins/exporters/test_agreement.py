"""Every form in every format, run in the real runtime. `export` itself compares the labels with `predict`'s."""

import functools
import typing

import attrs
import numpy as np
import pytest

import copista
from copista.forms import Activation, Encoder, Fitted, Lookup, Scaled, Trees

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


@pytest.mark.parametrize("form", ["tree", "scorecard"])
def test_trees_and_scorecards_agree_on_every_row(export, maker, form):
    exported = export(getattr(maker(), form)())
    assert exported.agreement == 1
    assert exported.edge_rows


@pytest.mark.parametrize("seed", range(4))
def test_so_do_they_on_any_columns_under_any_names(export, maker, seed):
    rng, kinds = np.random.default_rng(seed), list(maker().space.to_dict().values())
    scale = 10.0 ** rng.integers(-20, 20)
    kinds.append({"type": "real", "min": -scale * rng.random(), "max": scale, "missing": rng.random()})
    chosen = [*rng.choice(kinds, rng.integers(1, 6)), kinds[-1]]
    columns = dict(zip(rng.permutation(ODD).tolist(), chosen, strict=False))
    make = maker(seed, columns, labels=tuple(rng.permutation(ODD)[: rng.integers(2, 6)].tolist()))
    assert export(make.scorecard() if seed % 2 else make.tree()).agreement == 1


@pytest.mark.parametrize("form", ["linear", "boosted"])
def test_sums_agree(export, maker, form):
    assert export(getattr(maker(), form)()).agreement > 0.995


def test_a_forest_differs_only_where_its_votes_tie(export, maker):
    assert export(maker().forest()).agreement > 0.9


@pytest.mark.parametrize("target", PROGRAMS, indirect=True)
@pytest.mark.parametrize("activation", typing.get_args(Activation))
def test_networks_agree(export, maker, activation):
    exported = export(maker().network(activation))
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
    assert export(maker(labels=labels).scorecard()).agreement == 1


def test_a_constant_copy(export, maker):
    constant = Fitted.constant()
    assert export(maker(labels=("only",)).model(constant.encoder, constant.form)).agreement == 1


@pytest.mark.parametrize("count", [1, 3])
def test_trees_of_one_leaf(export, maker, count):
    make = maker()
    assert export(make.trees(count, [], make.shares)).agreement == 1


@pytest.mark.parametrize("depth", [99, 700])  # the first is the most that joins take
def test_a_deep_tree(export, maker, depth):
    make = maker(columns={"x": {"type": "real", "min": 0, "max": 1}})
    tree = make.grown(np.zeros((1, 1)), range(0, 2 * depth, 2), lambda nodes: np.eye(3)[np.arange(nodes) % 3])
    tree = attrs.evolve(tree, threshold=np.linspace(0, 1, 2 * depth + 1, dtype=np.float32))
    assert export(make.model(Encoder((Scaled(0, keep_missing=True),)), tree)).agreement == 1


def test_a_full_tree_of_twelve_levels(export, maker):
    assert export(maker().tree(range(2**12 - 1))).agreement == 1


@pytest.mark.parametrize("target", ["sqlite", "duckdb", "postgresql"], indirect=True)
def test_more_trees_and_classes_than_sql_allows_in_one_expression(export, maker):
    assert export(maker(labels=(0, 1)).boosted(2200, depth=1)).agreement > 0.995
    assert export(maker(labels=tuple(range(130))).boosted(130, depth=1)).agreement > 0.995


def test_thousands_of_levels(export, maker):
    make = maker(columns={"zip": {"type": "categorical", "levels": [f"{code:05}" for code in range(2500)]}})
    encoder = Encoder((Lookup(0, make.rng.normal(size=(2501, 2)).astype(np.float32)),))
    tree = make.grown(encoder.blocks[0].table, range(7), make.shares)
    assert export(make.model(encoder, Trees.joined([tree]))).agreement == 1


@pytest.mark.parametrize("form", ["linear", "tree"])
def test_odd_names_stay_text(export, maker, form):
    names = [*ODD, "a.b", "a b", "a[0]<1", "1st", "prediction", "score_0", "copista_1", "constant_0", "NAN", "stage"]
    names += ["id", "features", "node", "output"]
    columns = {name: {"type": "real", "min": 0, "max": 1} for name in names[::2]}
    columns |= {name: {"type": "categorical", "levels": ODD} for name in names[1::2]}
    assert export(getattr(maker(columns=columns, labels=tuple(ODD)), form)()).agreement > 0.995


DISTILLED = {"teacher": "tree", "points": 2_000}
FAMILIES = {"tree": {}, "forest": {"trees": 5}, "boosted": {"rounds": 10}, "logistic": {}}
FAMILIES |= {"small-tree": DISTILLED, "scorecard": DISTILLED}


@pytest.fixture(scope="module")
def copied(maker):
    def original(rows):
        return np.where((rows.income > 0.1) & (rows.job != "NA"), np.where(rows.kids > 2, "yes", "ask"), "no")

    @functools.cache
    def model(name):
        settings = {"budget": 600, "seed": 0, "loop": "single-pass", "threads": 1, "exclude": ["tiny"]}
        return copista.copy(original, maker().space, hypothesis={"name": name, **FAMILIES[name]}, **settings).model

    return model


@pytest.mark.parametrize("name", FAMILIES)
def test_copies_from_a_run(export, copied, name):
    assert export(copied(name)).agreement >= (1 if name in ("tree", "small-tree", "scorecard") else 0.97)
