"""Each check catches components that are broken on purpose, and passes the one that they are made from."""

import random

import attrs
import numpy as np
import pytest

from copista import testing
from copista.forms import Cutoffs, Fitted, Linear, Link
from copista.plugin import (
    CapacityController,
    Copy,
    CopyHypothesis,
    Distribution,
    Loop,
    Metric,
    Oracle,
    Reference,
    Sampler,
    Score,
)
from copista_plugins.checks.cases import Centroids


def component(interface, method, body, **members):
    """A component whose one method is `body`, which is given a memory that lasts as long as the object."""
    members[method] = lambda self, context: body(context, vars(self).setdefault("memory", {}))
    return type("Broken", (interface,), members)()


def calls(memory):
    memory["calls"] = memory.get("calls", 0) + 1
    return memory["calls"]


def assert_caught(check, broken, words, *arguments):
    if words is None:
        check(broken, *arguments)
        return
    with pytest.raises(AssertionError, match=words) as caught:
        check(broken, *arguments)
    assert "Broken" in str(caught.value)


def draw(round, rng=None, extra=0):
    return round.space.draw(round.remaining + extra, rng or round.rng)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (lambda round, _: draw(round), None),
        (lambda round, _: draw(round, np.random.default_rng()), "is unseeded.*round.rng"),
        (lambda round, _: draw(round, np.random.default_rng(0)), "no new point"),
        (lambda round, _: draw(round).ravel(), r"shape \(\d+,\)"),
        (lambda round, _: draw(round).tolist(), "returned a list"),
        (lambda round, _: draw(round) * 2, 'outside the space, such as .* for "[xy]"'),
        (lambda round, _: draw(round) * np.nan, "outside the space, such as nan"),
        (lambda round, _: (draw(round) + draw(round)) / 2, "mixed types.* outside the space"),
        (lambda round, _: draw(round, extra=1), "left in its round's budget"),
        (lambda round, memory: draw(round, np.random.default_rng(calls(memory))), "keeps state.*round.state"),
        (lambda round, memory: memory.setdefault("space", round.space).draw(round.remaining, round.rng), "keeps state"),
        (
            lambda round, _: round.space.perturb(round.seen.points[round.seen.labels == 1][[0]], 0.5, round.rng),
            "one class",
        ),
        (lambda round, _: round.seen.points.sort(), "read-only"),
    ],
)
def test_samplers(body, words):
    assert_caught(testing.check_sampler, component(Sampler, "sample", body), words)


@attrs.frozen
class Plain(Copy):
    function: object
    size = 1

    def predict(self, points):
        return self.function(points)


def tilted(task, rng):
    fitted = Centroids().fit(task)
    return attrs.evolve(fitted, form=Linear(fitted.form.weights, fitted.form.bias + rng.normal(0, 0.1, task.classes)))


def altered(change):
    return lambda task, _: Plain(lambda points: change(Centroids().fit(task).predict(points)))


def least_squares(task, _):
    weights = np.linalg.solve(task.data.points.T @ task.data.points, task.data.points.T @ (task.data.labels - 0.5))
    return Plain(lambda points: (points @ np.asarray_chkfinite(weights) > 0).astype(int))


@pytest.mark.parametrize(
    ("body", "members", "words"),
    [
        (lambda task, _: tilted(task, task.rng), {"forms": ("linear",)}, None),
        (altered(lambda labels: labels), {}, None),
        (lambda task, _: tilted(task, np.random.default_rng()), {}, "is unseeded.*task.rng"),
        (lambda task, memory: tilted(task, np.random.default_rng(calls(memory))), {}, "keeps state.*task.state"),
        (altered(lambda labels: labels[:, None]), {}, r"shape \(50, 1\)"),
        (altered(lambda labels: 2 * labels - 1), {}, r"predicted \[-1, 1\].*class codes"),
        (altered(lambda labels: 1 - labels), {}, "missed a straight boundary"),
        (altered(np.sort), {}, "alone than in a batch"),
        (altered(lambda labels: labels), {"offers": ("scores",)}, "not a copista.plugin.Scored"),
        (lambda task, _: Centroids().fit(task), {"forms": ("trees",)}, "declares the forms"),
        (lambda task, _: "a model", {}, "not a Copy"),
        (least_squares, {}, r"missing values(.|\n)*Encoder"),
    ],
)
def test_hypotheses(body, members, words):
    assert_caught(testing.check_hypothesis, component(CopyHypothesis, "fit", body, **members), words)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (lambda search, _: search.fit(), None),
        (lambda search, _: search.fit(random.choice([None, *search.capacities])), "is unseeded"),
        (lambda search, memory: search.fit(1 if calls(memory) < 3 else None), "keeps state.*search.state"),
        (lambda search, _: search.fit().copy, "one of the candidates"),
        (lambda search, _: search.state.setdefault("best", search.fit()), "in this call"),
        (lambda search, _: search.fit(search.capacities[0]), "IndexError"),
    ],
)
def test_capacity_controllers(body, words):
    assert_caught(testing.check_capacity_controller, component(CapacityController, "select", body), words)


def score(value, **fields):
    return Score(**{"value": value, "size": 1, "measured_on": "points", **fields})


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (lambda evaluation, _: evaluation.synthetic.fidelity(), None),
        (lambda evaluation, _: score(random.random()), "is unseeded"),
        (lambda evaluation, memory: score(calls(memory)), "keeps state"),
        (lambda evaluation, _: 0.5, "Return a copista.plugin.Score"),
        (lambda evaluation, _: score(evaluation.synthetic.copy), "Each is one number"),
        (lambda evaluation, _: score(0.5, upper=0.4), "outside its own bounds"),
        (lambda evaluation, _: score(np.nan), "gave nan"),
        (lambda evaluation, _: evaluation.real.fidelity(), "AttributeError"),
        (lambda evaluation, _: score(evaluation.synthetic.fidelity().confusion[1][1]), "one class"),
    ],
)
def test_metrics(body, words):
    assert_caught(testing.check_metric, component(Metric, "score", body), words)


def once(run, size):
    run.sample(size)
    run.stop("budget")
    return run.fit()


def for_ever(run, _):
    run.sample(run.remaining)
    return run.fit()


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (lambda run, _: once(run, run.remaining), None),
        (lambda run, _: once(run, random.randrange(30, 250)), "is unseeded.*run.rng"),
        (lambda run, memory: once(run, 30 + calls(memory)), "keeps state.*run.state"),
        (lambda run, _: once(run, 100).copy, r"what run.fit\(\) gave"),
        (lambda run, _: None, "returned None"),
        (lambda run, _: once(run, 0), "next to no points"),
        (for_ever, "goes on and on"),
    ],
)
def test_loops(body, words):
    assert_caught(testing.check_loop, component(Loop, "step", body), words)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (lambda rows, _: rows.age > 50, None),
        (lambda rows, _: np.random.default_rng().random(len(rows)) > 0.5, "is unseeded"),
        (lambda rows, memory: rows.age > 50 * calls(memory), "keeps state between calls"),
        (lambda rows, memory: rows.age > (50 if calls(memory) < 8 else 0), "keeps state between runs"),
        (lambda rows, _: rows.age > rows.age.median(), "by its batch"),
        (lambda rows, _: sorted(rows.age > 50), "by its batch"),
        (lambda rows, _: [True], "1 labels for 40 rows"),
        (lambda rows, _: np.ones((len(rows), 2)), "looks like scores"),
        (lambda rows, _: rows.income.astype(int) > 5e4, "raised"),
    ],
)
def test_oracles(body, words, loans):
    assert_caught(testing.check_oracle, component(Oracle, "predict", body), words, loans)


def test_an_oracle_is_sent_no_more_than_its_check_says(recorded, lender, loans):
    testing.check_oracle(original := recorded(lender), loans.constrained(["age > 30"]))
    assert original.queries == 164
    assert original.rows.age.min() > 30


def test_a_wrong_name_is_an_assertion_too():
    with pytest.raises(AssertionError, match='Did you mean "boundary"'):
        testing.check_sampler("boundry")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (lambda space, size, rng: space.draw(size, rng), None),
        (lambda space, size, rng: space.draw(size + 1, rng), "when asked for 0 points"),
        (lambda space, size, rng: 2 * space.draw(size, rng), "outside the space"),
        (lambda space, size, rng: space.draw(size, np.random.default_rng(0)), "same points from another generator"),
        (lambda space, size, rng: space.draw(size, np.random.default_rng()), "is unseeded"),
        (lambda space, size, rng: np.sort(space.draw(size, rng), axis=0), "depend on the ones before"),
        (lambda space, size, rng: space.draw(size, rng).clip(0 if size < 9 else -1), "another distribution"),
    ],
)
def test_references(body, words):
    def build(evidence, _):
        members = {"description": "somehow", "draw": lambda self, size, rng: body(evidence.space, size, rng)}
        return type("Draws", (Distribution,), members)()

    assert_caught(testing.check_reference, component(Reference, "build", build), words)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda copy: copy, None),
        (lambda copy: attrs.evolve(copy, link=Link("logistic", low=0.9)), "missed simple scores"),
        (lambda copy: attrs.evolve(copy, link=Link(complement=True)), "original_scores of shape"),
        (lambda copy: attrs.evolve(copy, cutoffs=Cutoffs((0.5,))), "not task.cutoffs"),
        (lambda copy: Fitted(copy.encoder, copy.form), "not a Regressor"),
    ],
)
def test_hypotheses_that_fit_scores(change, words):
    def fit(task, _):
        copy = Centroids().fit(task)
        return change(copy) if task.learn_from == "scores" else copy

    broken = component(CopyHypothesis, "fit", fit, offers=("scores", "original scores"), forms=("linear",))
    assert_caught(testing.check_hypothesis, broken, words)
