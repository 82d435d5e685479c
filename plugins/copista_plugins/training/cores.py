"""Independent jobs, side by side."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


def side_by_side(work: Callable[[_Job], _Result], jobs: Sequence[_Job], threads: int) -> list[_Result]:
    """Each job gets one core: numpy and xgboost release the interpreter's lock, and gain little from a second."""
    with _blas().limit(limits=1):
        if threads == 1 or len(jobs) == 1:
            return list(map(work, jobs))
        with ThreadPoolExecutor(threads) as executor:
            return list(executor.map(work, jobs))


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")
