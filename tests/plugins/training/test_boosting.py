from types import SimpleNamespace

import numpy as np
import pytest
import xgboost

from copista_plugins.training import boosting


@pytest.fixture(autouse=True)
def _no_pause(monkeypatch):
    monkeypatch.setattr(boosting, "_paused_until", 0.0)


@pytest.fixture
def threads_used(monkeypatch):
    """The threads of each round, on a machine where a round takes as long as `seconds` says for them."""

    def run(seconds, busy_share=1.0):
        used, settings = [], {"nthread": 2}

        def now():
            return sum(seconds[count] for count in used)

        monkeypatch.setattr(boosting, "time", SimpleNamespace(perf_counter=now, thread_time=lambda: busy_share * now()))
        rounds = boosting.paced_rounds(SimpleNamespace(set_param=settings.__setitem__), 100, 2)
        used.extend(settings["nthread"] for _ in rounds)
        assert settings["nthread"] == 2
        return used

    return run


def test_the_trees_are_those_of_one_thread():
    points = np.random.default_rng(0).normal(size=(300, 4))
    matrix = xgboost.DMatrix(points, points[:, 0] * points[:, 1] > 0, nthread=1)
    settings = {"objective": "binary:logistic", "subsample": 0.7, "colsample_bynode": 0.6, "max_depth": 2}
    model = xgboost.Booster(settings | {"nthread": 2}, [matrix])
    for at in boosting.paced_rounds(model, 6, 2):
        model.update(matrix, at)
    assert model.get_dump() == xgboost.train(settings | {"nthread": 1}, matrix, 6).get_dump()


def test_all_threads_are_kept_where_they_are_faster(threads_used):
    assert threads_used({1: 0.01, 2: 0.006})[5:] == [2] * 95


def test_they_are_tried_once_where_they_are_much_slower(threads_used):
    assert threads_used({1: 0.01, 2: 0.2}).count(2) == 1


def test_they_are_not_tried_while_one_thread_waits_for_its_core(threads_used):
    assert 2 not in threads_used({1: 0.04, 2: 0.2}, busy_share=0.5)


def test_a_machine_that_was_busy_is_watched_for_longer_and_then_trusted_again(threads_used, monkeypatch):
    monkeypatch.setattr(boosting, "_paused_until", 1e-9)
    assert 2 not in threads_used({1: 0.01, 2: 0.2}, busy_share=0.5)
    monkeypatch.setattr(boosting, "_paused_until", 1e-9)
    assert threads_used({1: 0.01, 2: 0.006}).count(1) >= 20
    assert threads_used({1: 0.01, 2: 0.006}).count(1) == 3
