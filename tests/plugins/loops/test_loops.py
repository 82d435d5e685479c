import attrs
import numpy as np
import pytest

from copista.plugin import Sampler

SMALL = {"name": "mlp", "layers": [32], "epochs": 8}


def test_alternating_beats_the_single_pass_and_keeps_its_history(quick, disc, square, fresh):
    rows = fresh(square, 40_000)
    single, alternating = (
        quick(disc, square, loop=loop, hypothesis={"name": "rbf-svm", "c": 1e4})
        for loop in ("single-pass", {"name": "alternating", "rounds": 5})
    )
    errors = [np.mean(result.model.predict(rows) != disc(rows)) for result in (single, alternating)]
    assert errors[1] < errors[0] / 2
    assert alternating.stopped == "budget"
    assert len(alternating.history) == 6
    assert np.all(np.diff([step.queries for step in alternating.history]) > 0)


@pytest.mark.parametrize(
    ("setting", "reason"),
    [({"seconds": 1e-9}, "time"), ({"target_error": 0.05}, "target"), ({"patience": 1}, "plateau")],
)
def test_alternating_stops_early_and_says_why(quick, square, setting, reason):
    result = quick(lambda rows: rows.x > 0.3, square, budget=5_000, loop={"name": "alternating", **setting})
    assert result.stopped == reason
    assert result.queries < 3_500
    assert reason != "target" or result.fidelity.error < 0.05


def test_a_kept_guide_is_no_plateau(quick, disc, square):
    loop = {"name": "alternating", "first": 0.6, "rounds": 3, "patience": 1}
    result = quick(disc, square, budget=8_000, loop=loop, hypothesis={"name": "boosted", "rounds": 20})
    assert result.history[0].validation_error == result.history[1].validation_error
    assert len(result.history) > 2


def test_sequential_keeps_the_training_set_bounded(quick, disc, square):
    loop = {"name": "sequential", "rounds": 10, "most_points": 600}
    result = quick(disc, square, budget=6_000, loop=loop, hypothesis=SMALL)
    assert result.queries == 6_000
    assert max(step.points for step in result.history) <= 600 + 560
    assert result.fidelity.error < 0.05


def test_sequential_drops_what_the_copy_has_learned(quick, square):
    loop = {"name": "sequential", "rounds": 6, "threshold": 0.02}
    result = quick(lambda rows: rows.x > 0, square, budget=6_000, loop=loop, hypothesis=SMALL)
    assert result.history[-1].points < 2_500


def test_the_anchor_holds_the_weights(quick, disc, square):
    loose, held = (
        quick(
            disc, square, loop={"name": "sequential", "rounds": 4, "anchor": anchor}, hypothesis={**SMALL, "epochs": 4}
        )
        for anchor in (0, 1e3)
    )
    assert loose.history[0].validation_error == held.history[0].validation_error
    assert loose.history[-1].validation_error < held.history[-1].validation_error


def test_a_nearly_dry_sampler_is_asked_once_a_round(quick, disc, square):
    asked = []

    @attrs.frozen
    class Trickle(Sampler):
        def sample(self, round):
            asked.append(round.size)
            return round.reference.draw(round.size // 10, round.rng)

    result = quick(disc, square, loop={"name": "alternating", "rounds": 4}, sampler=Trickle())
    assert len(asked) == 4
    assert result.stopped == "exhausted"
