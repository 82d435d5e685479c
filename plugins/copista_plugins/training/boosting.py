"""Run xgboost's rounds on several threads only while that is faster than on one.

Its threads wait for each other dozens of times in a round. When another process holds a core, each wait lasts until the
scheduler's next turn, and a round takes many times as long as on one thread. The trees are the same either way.
"""

import time
from collections.abc import Iterator
from typing import Any

_TIMED_ALONE = 3  # rounds; the first also sets xgboost up
_WATCHED_ALONE = 0.2  # seconds at the start of each fit, for as long as the machine was last found busy
_TOLERANCE = 1.5  # rounds differ, so one on several threads is late only if it takes this many times as long
_MOST_LOST, _MOST_SAVED = 0.05, 0.2  # seconds, beside one thread. Time that was saved makes up for a passing delay.
_PAUSE, _LONGEST_PAUSE = 30, 10.0  # times the seconds that were lost, and seconds, before several are tried again

_paused_until = 0.0  # for all fits, since they share the machine


def paced_rounds(model: Any, rounds: int, threads: int) -> Iterator[int]:
    """`range(rounds)`, for a loop that boosts `model`. It times each turn, and sets the threads for the next."""
    global _paused_until
    used, alone, lost = threads, 0.0, 0.0
    if _paused_until:
        _paused_until = max(_paused_until, time.perf_counter() + _WATCHED_ALONE)
    try:
        for at in range(rounds):
            start, busy = time.perf_counter(), time.thread_time()
            if used != (wanted := 1 if at < _TIMED_ALONE or start < _paused_until else threads):
                model.set_param("nthread", used := wanted)
            yield at
            seconds, busy = time.perf_counter() - start, time.thread_time() - busy
            alone = seconds if used == 1 else alone
            # One thread that has to wait for its core shows that the machine is busy, at no cost.
            lost = max(lost + seconds - (busy if used == 1 else _TOLERANCE * alone), -_MOST_SAVED)
            if lost > _MOST_LOST and threads > 1:
                _paused_until, lost = start + seconds + min(_PAUSE * lost, _LONGEST_PAUSE), 0
            elif used > 1 and lost < -_MOST_LOST:
                _paused_until = 0.0
    finally:
        model.set_param("nthread", threads)
