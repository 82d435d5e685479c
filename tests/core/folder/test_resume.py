import json
import resource
import signal
import subprocess
import sys
import time

import attrs
import numpy as np
import pytest

import copista
from copista.plugin import Loop, Sampler

PROBE = 10  # what is asked again of a folder with up to 1,000 answers


def assert_same(one, other, grid):
    assert np.array_equal(one.model.predict_proba(grid), other.model.predict_proba(grid))
    assert (one.queries, one.fidelity, one.stopped) == (other.queries, other.fidelity, other.stopped)


def test_a_folder_does_not_change_the_copy(run, make, grid, tmp_path):
    kept = run(make())
    assert_same(kept, run(make(), folder=None), grid)
    assert copista.load(tmp_path / "run/model.copista").size == kept.model.size
    assert json.loads((tmp_path / "run/result.json").read_text())["queries"] == kept.queries


@pytest.mark.parametrize("calls", [0, 1, 2, 5, 17, -2, -1])
def test_a_run_cut_short_resumes_to_the_same_copy(run, make, grid, calls):
    whole = run(uncut := make(), folder=None)
    first, second = make(calls=calls % len(uncut.batches)), make()
    with pytest.raises(KeyboardInterrupt):
        run(first)
    assert_same(run(second), whole, grid)
    assert uncut.count <= first.count + second.count <= uncut.count + PROBE


def test_the_drawn_seed_is_kept_and_the_batch_size_may_change(run, make, grid):
    with pytest.raises(KeyboardInterrupt):
        run(make(calls=4), seed=None)
    resumed = run(make(), seed=None, threads=None, batch_size=37)
    assert_same(resumed, run(make(), seed=resumed.model.provenance["settings"]["seed"], folder=None), grid)


def test_a_finished_run_asks_only_the_probe(run, make, grid):
    first = run(make())
    assert_same(run(again := make()), first, grid)
    assert 0 < again.count <= PROBE


@attrs.frozen
class Timed(Loop):
    def step(self, run):
        run.sample(50)
        if run.is_past(5):
            run.stop("time")
        return run.fit()


def test_a_resumed_loop_reads_the_clock_as_it_did(run, make, grid, monkeypatch):
    original, monotonic = make(), time.monotonic
    with monkeypatch.context() as patch:  # each call seems to take a second
        patch.setattr(time, "monotonic", lambda: monotonic() + len(original.batches))
        slow = run(original, loop=Timed(), sampler="uniform")
    assert slow.stopped == "time"
    assert_same(run(make(), loop=Timed(), sampler="uniform"), slow, grid)


class Unseeded(Sampler):
    def sample(self, round):
        return round.space.draw(round.remaining, np.random.default_rng())


def test_a_run_that_cannot_be_repeated_loses_no_answer(run, make, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(first := make(calls=8), sampler=Unseeded())
    with pytest.warns(copista.CopistaWarning, match="asked for other rows"):
        result = run(second := make(), sampler=Unseeded())
    assert first.count + second.count - PROBE <= result.queries <= 1_000
    assert set(first.asked["value"]) <= set(copista.read_answers(tmp_path / "run")["value"])


def test_a_torn_last_record_is_survived_wherever_it_tore(run, make, grid, tmp_path):
    whole, journal = run(make()), tmp_path / "run/journal.bin"
    content = journal.read_bytes()
    cuts = [2, 30, *np.random.default_rng(0).integers(len(content), size=5), len(content) - 1]
    for cut, litter in zip(cuts, [b"", b"", bytes(4096), b"litter"] * 2, strict=True):
        journal.write_bytes(content[:cut] + litter)
        assert_same(run(make()), whole, grid)
        assert_same(run(make()), whole, grid)


def test_damage_before_the_end_is_refused_and_left_as_it_is(run, make, tmp_path):
    run(make())
    journal = tmp_path / "run/journal.bin"
    content = bytearray(journal.read_bytes())
    content[len(content) // 2] ^= 1
    journal.write_bytes(content)
    with pytest.raises(copista.InputError, match="damaged at byte"):
        run(make())
    assert journal.read_bytes() == content


def test_a_file_that_is_no_journal_is_left_as_it_is(run, make, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/journal.bin").write_text("my diary")
    with pytest.raises(copista.InputError, match="not the journal of a run"):
        run(make())
    assert (tmp_path / "run/journal.bin").read_text() == "my diary"


def test_a_full_disk_stops_the_run_and_loses_one_batch(run, make, grid):
    whole = run(uncut := make(), folder=None)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (15_000, limits[1]))
    try:
        with pytest.raises(copista.CopistaError, match="cannot write") as caught:
            run(first := make())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "the same call goes on" in str(caught.value)
    assert_same(run(second := make()), whole, grid)
    assert first.count + second.count <= uncut.count + 100 + PROBE


def test_max_calls_counts_across_resumes(run, make, grid):
    originals = [make(), make(), make()]
    for original, most in zip(originals, (5, 5, 9), strict=True):
        with pytest.raises(copista.OracleError, match=f"max_calls: {most} calls"):
            run(original, max_calls=most)
    assert [len(original.batches) for original in originals] == [5, 0, 4]
    result = run(last := make(), max_calls=500)
    assert result.calls == 9 + len(last.batches)
    assert_same(result, run(make(), folder=None), grid)


KILLED = """
import os, signal, sys, threading
import numpy as np
import copista

def original(frame):
    with open(sys.argv[1] + ".asked", "a") as log:
        print(len(frame), file=log)
    return np.where(frame["x"] ** 2 + frame["y"] > 0.8, "decline", "approve")

def copy(folder, progress=None):
    space = {name: {"type": "real", "min": 0, "max": 1} for name in "xy"}
    settings = {"loop": "alternating", "sampler": "boundary", "hypothesis": "tree", "reference": "independent"}
    return copista.copy(
        original, space, budget=6000, seed=1, batch_size=50, threads=1, folder=folder, progress=progress, **settings
    )

def doomed(queries, delay):
    timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL))
    def progress(now):
        if now.queries >= queries and timer.ident is None:
            timer.start()
        if now.stage == "judging":
            timer.join()
    copy(sys.argv[1], progress)

copy(None).model.save(sys.argv[1] + ".copista")
os.remove(sys.argv[1] + ".asked")
rng = np.random.default_rng(0)
for queries, delay in zip(np.sort(rng.integers(5500, size=10)), rng.random(10) / 100):
    if not (child := os.fork()):
        doomed(queries, delay)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
print(copy(sys.argv[1]).queries)
"""


def test_a_run_killed_ten_times_gives_the_copy_of_one_that_was_not(tmp_path):
    ended = subprocess.run([sys.executable, "-c", KILLED, tmp_path / "run"], capture_output=True, text=True)
    assert not ended.returncode, ended.stderr
    assert "Warning: run again" not in ended.stderr
    *statuses, queries = map(int, ended.stdout.split())
    assert statuses == [-signal.SIGKILL] * 10
    whole, resumed = copista.load(tmp_path / "run.copista"), copista.load(tmp_path / "run/model.copista")
    points = np.random.default_rng(0).random((20_000, 2))
    assert np.array_equal(whole.predict_proba(points), resumed.predict_proba(points))
    assert (whole.fidelity, whole.provenance) == (resumed.fidelity, resumed.provenance)
    paid = sum(map(int, (tmp_path / "run.asked").read_text().split()))
    assert queries <= paid <= queries + 10 * (50 + 32)
