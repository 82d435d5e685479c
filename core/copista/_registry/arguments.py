"""The arguments of `copista.copy`, as one object."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from os import PathLike
from typing import Any, Literal

import attrs


@attrs.frozen
class Progress:
    """How far a run has got."""

    stage: str
    """What the run is doing now: "querying", "fitting" or "judging"."""
    queries: int
    budget: int


@attrs.frozen(kw_only=True, eq=False)
class Settings:
    """The arguments of one call of `copista.copy`, as the user gave them. None leaves the choice to copista."""

    original: Any = None
    space: Any = None
    budget: int | None = None
    seed: int | None = None
    learn_from: Literal["labels", "scores"] = "labels"
    hypothesis: Any = None
    sampler: Any = None
    loop: Any = None
    capacity: Any = None
    reference: Any = None
    objective: Literal["overall", "balanced"] = "overall"
    shares: Any = None
    rows: Any = None
    answers: Any = None
    exclude: Sequence[str] = ()
    parity: str | Mapping[str, Any] | None = None
    target: Any = None
    test_rows: Any = None
    test_answers: Any = None
    test_labels: Any = None
    metrics: Sequence[Any] = ()
    batch_size: int | None = None
    max_calls: int | None = None
    skip_rejected: bool = False
    executor: Executor | str | None = None
    threads: int | None = None
    folder: str | PathLike[str] | None = None
    progress: Callable[[Progress], None] | None = None
