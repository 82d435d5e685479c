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


@attrs.frozen(kw_only=True, eq=False, init=False)
class Settings:
    """The arguments of one call of `copista.copy`, as the user gave them. None leaves the choice to copista."""

    original: Any = None
    space: Any = None
    budget: int | None = None
    seed: int | None = None
    learn_from: Literal["labels", "scores"] = "labels"
    outputs: Mapping[str, str] | None = None
    hypothesis: Any = None
    sampler: Any = None
    loop: Any = None
    capacity: Any = None
    reference: Any = None
    objective: Literal["overall", "balanced"] = "overall"
    rows: Any = None
    answers: Any = None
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
    added: Mapping[str, Any] = attrs.field(factory=dict)
    """The settings that plugins add. Each is also an attribute, which is None if its plugin is not installed."""

    def __init__(self, **given: Any) -> None:
        own = {name: given.pop(name) for name in attrs.fields_dict(Settings) if name in given}
        own["added"] = {**own.get("added", {}), **given}
        self.__attrs_init__(**own)

    def changed(self, **settings: Any) -> "Settings":
        """The same, but for these."""
        return Settings(**attrs.asdict(self, recurse=False) | settings)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "added":
            raise AttributeError(name)
        return self.added.get(name)
