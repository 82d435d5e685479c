"""Use the cores: run independent jobs side by side, and keep BLAS's own threads in check."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


def side_by_side(work: Callable[[_Job], _Result], jobs: Sequence[_Job], threads: int) -> list[_Result]:
    """Each job gets one core: numpy and xgboost release the interpreter's lock, and gain little from a second."""
    with one_blas_thread():
        if threads == 1 or len(jobs) == 1:
            return list(map(work, jobs))
        with ThreadPoolExecutor(threads) as executor:
            return list(executor.map(work, jobs))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For small matrices. BLAS's threads spin while they wait for each other, which is ruinous on a busy machine."""
    with _blas().limit(limits=1):
        yield


def allowed_threads() -> int | None:
    """The limit that threadpoolctl or OMP_NUM_THREADS has set for BLAS, or else the cores. None if it is unknown."""
    return min((library["num_threads"] for library in _blas().info()), default=None)


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")
