import numpy as np

TOLERANCE = {"name": "tolerance", "epsilon": 1e-4}


def test_a_smaller_gamma_is_chosen_and_generalises_better(quick, disc, square, fresh):
    """The paper's figure 5."""
    rows, svm = fresh(square), {"name": "rbf-svm", "gamma": 200, "c": 1e4}
    sharp, chosen = (quick(disc, square, budget=400, hypothesis=svm, capacity=c) for c in ("none", TOLERANCE))
    assert chosen.details["gamma"] <= sharp.details["gamma"] / 16
    errors = [np.mean(result.model.predict(rows) != disc(rows)) for result in (sharp, chosen)]
    assert errors[1] < errors[0] / 2


def test_the_least_capacity_within_epsilon_is_chosen(quick, disc, square):
    result = quick(disc, square, capacity={"name": "tolerance", "epsilon": 0.03})
    *simpler, chosen, unconstrained = result.ladder
    assert chosen.size == result.model.size < unconstrained.size
    assert chosen.training_error <= unconstrained.training_error + 0.03 < min(rung.training_error for rung in simpler)
