"""Generated spaces, copies and cuts: what is stored comes back whole."""

import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import copista
from copista.forms import Cutoffs, Derived, Encoder, Fitted, FittedRegressor, Kernel, Linear, Link, Network
from copista.plugin import Labelled

QUICK = settings(max_examples=40, derandomize=True, deadline=None, database=None)
SHARES = st.sampled_from([0.0, 0.2])
LEVELS = st.lists(st.text(max_size=4) | st.integers(2, 99), min_size=1, max_size=5, unique_by=str)


def column(kind, **keys):
    return st.fixed_dictionaries({"type": st.just(kind), **keys})


COLUMNS = st.one_of(
    column("real", min=st.floats(-1e9, 0), max=st.floats(1, 1e9), missing=SHARES),
    column("integer", min=st.just(0), max=st.integers(1, 2**40), special=st.just([-9])),
    column("categorical", levels=LEVELS, missing=SHARES),
    column("boolean", missing=SHARES),
    column("date", min=st.just("1999-12-31"), max=st.sampled_from(["2031-01-01", "2031-01-01T10:00:00"])),
)
LINKS = st.builds(
    Link,
    function=st.sampled_from(["identity", "logistic", "softmax"]),
    curve=st.sampled_from([None, np.array([[-1.0, 0, 2], [-3, 0, 1]])]),
    high=st.sampled_from([None, 0.9]),
    step=st.sampled_from([None, 0.01, 5.0]),
)


@st.composite
def models(draw):
    columns = draw(st.dictionaries(st.text(min_size=1, max_size=5), COLUMNS, min_size=1, max_size=4))
    space = copista.Space.from_dict(columns)
    labels = tuple(draw(st.lists(st.text(max_size=3) | st.integers(), min_size=2, max_size=4, unique=True)))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    derived = draw(st.sampled_from([(), (Derived("d", ("/", ("number", 1.0), ("column", 0)), -1.0, 1.0),)]))
    extended = Encoder((), derived).extended_space(space)
    encoder = Encoder(Encoder.standardised(extended, Labelled(np.empty((0, 0)), np.empty(0, int))).blocks, derived)

    def layer(inputs, outputs):
        return Linear(rng.normal(size=(inputs, outputs)), rng.normal(size=outputs))

    width, count = encoder.width, len(labels)
    forms = [layer(width, count), Network((layer(width, 3), layer(3, count)), "tanh")]
    form = draw(st.sampled_from([*forms, Kernel(rng.normal(size=(3, width)), 0.1, layer(3, count))]))
    copy = Fitted(encoder, form)
    if link := draw(st.none() | LINKS):
        thresholds = draw(st.sampled_from([None, tuple(np.linspace(0.1, 0.8, count - 1).tolist())]))
        copy = FittedRegressor(encoder, form, link=link, cutoffs=Cutoffs(thresholds))
    return copista.Model(space=space, copy=copy, labels=labels, fidelity=None, real_fidelity=None, provenance={})


@QUICK
@given(models())
def test_any_saved_copy_comes_back_whole(tmp_path_factory, model):
    model.save(path := tmp_path_factory.mktemp("saved") / "copy.copista")
    loaded, points = copista.load(path), model.space.draw(30, np.random.default_rng(0))
    assert (loaded.space, loaded.labels, loaded.learned_from) == (model.space, model.labels, model.learned_from)
    assert np.array_equal(loaded.fitted.scores(points), model.fitted.scores(points))
    assert np.array_equal(loaded.fitted.predict(points), model.fitted.predict(points))


SPACE = {name: {"type": "real", "min": -1, "max": 1} for name in "xy"}
RUN = {"budget": 150, "seed": 0, "threads": 1, "batch_size": 20, "hypothesis": "logistic", "sampler": "uncertainty"}
RUN["loop"] = {"name": "alternating", "rounds": 2}


def original(rows):
    return np.where(rows.x + rows.y**2 > 0.2, "a", "b")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    return folder, copista.copy(original, SPACE, folder=folder, **RUN)


@QUICK
@given(st.data())
def test_a_journal_cut_at_any_byte_resumes_to_the_same_copy(tmp_path_factory, finished, data):
    whole, expected = finished
    folder = shutil.copytree(whole, tmp_path_factory.mktemp("cut"), dirs_exist_ok=True)
    content = (whole / "journal.bin").read_bytes()
    cut = data.draw(st.integers(0, 40) | st.integers(0, len(content)) | st.integers(len(content) - 500, len(content)))
    (folder / "journal.bin").write_bytes(content[:cut])
    result = copista.copy(original, SPACE, folder=folder, **RUN)
    assert (result.queries, result.fidelity) == (expected.queries, expected.fidelity)
    assert np.array_equal(result.model.fitted.form.weights, expected.model.fitted.form.weights)
    pd.testing.assert_frame_equal(copista.read_answers(folder), copista.read_answers(whole))
