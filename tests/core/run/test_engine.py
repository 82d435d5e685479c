import json

import numpy as np
import pytest

import copista

LOOPS = ["single-pass", {"name": "alternating", "rounds": 2}]
EIGHT = {name: {"type": "boolean"} for name in "abc"}


def test_the_same_seed_gives_the_same_copy(lender, loans, fresh):
    rows = fresh(loans)
    first, again, other = (copista.copy(lender, loans, budget=600, seed=seed, threads=1) for seed in (1, 1, 2))
    assert np.array_equal(first.model.predict_proba(rows), again.model.predict_proba(rows))
    assert first.fidelity == again.fidelity
    assert not np.array_equal(first.model.predict_proba(rows), other.model.predict_proba(rows))


def test_a_drawn_seed_repeats_the_run(quick, disc, square):
    first = quick(disc, square, seed=None)
    assert quick(disc, square, seed=first.model.provenance["settings"]["seed"]).fidelity == first.fidelity


@pytest.mark.parametrize("sampler", ["reference", "balanced", "boundary", "uncertainty"])
@pytest.mark.parametrize("loop", LOOPS, ids=str)
def test_budget_and_batch_size_are_never_passed(quick, recorded, lender, loans, sampler, loop):
    for budget, batch_size in np.random.default_rng(0).integers([20, 3], [500, 90], (2, 2)).tolist():
        original = recorded(lender)
        result = quick(original, loans, budget=budget, batch_size=batch_size, sampler=sampler, loop=loop)
        assert 0.9 * budget <= original.queries == result.queries <= budget
        assert max(map(len, original.batches)) <= batch_size


def test_every_batch_has_the_same_columns_and_types(quick, recorded, lender, loans):
    original = recorded(lender)
    quick(original, loans, budget=60, batch_size=1)
    assert all(list(batch.columns) == loans.names for batch in original.batches)
    assert all(batch.dtypes.equals(original.batches[0].dtypes) for batch in original.batches)


@pytest.mark.parametrize("settings", [{}, {"loop": "single-pass", "hypothesis": "logistic", "sampler": "balanced"}])
def test_one_class_gives_a_constant_and_a_warning(square, fresh, settings):
    with pytest.warns(copista.CopistaWarning, match="ONE CLASS ONLY, 'no'.*space is probably wrong"):
        result = copista.copy(lambda rows: ["no"] * len(rows), square, budget=500, seed=0, **settings)
    assert set(result.model.predict(fresh(square))) == {"no"}
    assert "WARNING" in result.summary()


@pytest.mark.parametrize("hypothesis", ["auto", "tree"])
@pytest.mark.parametrize("budget", [8, 1_000])
def test_eight_possible_rows_take_eight_queries_and_are_exact(recorded, budget, hypothesis):
    original = recorded(lambda rows: rows.a ^ rows.b ^ rows.c)
    result = copista.copy(original, EIGHT, budget=budget, seed=0, hypothesis=hypothesis)
    assert result.queries == original.queries == 8
    assert (result.fidelity.error, result.fidelity.upper, result.fidelity.exact) == (0, 0, True)
    assert result.model.predict(original.rows).tolist() == original.function(original.rows).tolist()


def test_an_exact_error_can_be_above_zero(quick):
    result = quick(lambda rows: rows.a & rows.b, EIGHT, hypothesis={"name": "tree", "max_leaves": 2})
    assert result.fidelity.error == result.fidelity.upper == 0.25


@pytest.mark.parametrize("loop", LOOPS, ids=str)
def test_a_sampler_that_runs_dry_ends_the_run(quick, loop):
    space = {"n": {"type": "integer", "min": 0, "max": 10**6, "quantiles": [0, 5, 10]}}
    result = quick(lambda rows: rows.n > 4, space, budget=100_000, loop=loop, sampler="reference")
    assert result.queries < 100
    assert result.stopped == "exhausted"
    assert result.fidelity.size == 5_000, "a repeat counts each time that it is drawn"


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {
            "loop": {"name": "alternating", "rounds": 4, "patience": 1, "target_error": 0.15},
            "hypothesis": {"name": "auto", "families": ["logistic", "tree", {"name": "boosted", "rounds": 8}]},
        },
    ],
    ids=["single pass", "adaptive, racing and stopping early"],
)
def test_the_bound_covers_the_true_error(quick, disc, square, fresh, settings):
    rows, runs = fresh(square, 20_000), 100
    truth = disc(rows)
    results = [quick(disc, square, budget=500, seed=seed, reference="independent", **settings) for seed in range(runs)]
    errors = np.array([np.mean(result.model.predict(rows) != truth) for result in results])
    assert np.sum(errors <= [result.fidelity.upper for result in results]) >= 92
    assert np.mean([result.fidelity.error for result in results]) == pytest.approx(errors.mean(), abs=0.012)
    assert np.mean([result.fidelity.upper for result in results]) < errors.mean() + 0.12


def test_the_summary_says_what_was_measured(quick, square):
    result = quick(lambda rows: np.where(rows.x > 0.9, "flag", "pass"), square, reference="independent")
    fidelity, text = result.fidelity, " ".join(result.summary().split())
    flags = fidelity.recall["flag"]
    assert fidelity.constant_error == pytest.approx(flags.size / fidelity.size)
    for said in (
        f"at most {fidelity.upper:.2%}, with 95% confidence) on 200 fresh synthetic points",
        f"A constant copy would have {fidelity.constant_error:.2%}",
        f"'flag' {flags.value:.2%} of {flags.size} (at least {flags.lower:.2%})",
        "Outlook: on real traffic",
    ):
        assert said in text
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["fidelity"]["error"] == fidelity.error


def test_an_excluded_column_reaches_the_original_only(quick, recorded, lender, loans, fresh):
    original, rows = recorded(lender), fresh(loans)
    model = quick(original, loans, exclude=["age"], loop=LOOPS[1]).model
    assert "age" in original.rows
    assert np.array_equal(model.predict(rows.drop(columns="age")), model.predict(rows.assign(age=90)))


def test_progress_is_told(quick, disc, square):
    heard = []
    result = quick(disc, square, progress=heard.append)
    assert {progress.stage for progress in heard} == {"querying", "fitting", "judging"}
    assert heard[-1].queries == result.queries
