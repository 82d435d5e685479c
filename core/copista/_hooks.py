"""The hooks by which a plugin announces its components and hears how a run goes."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import attrs
import pluggy

INTERFACE_VERSION = 1

hookspec = pluggy.HookspecMarker("copista")
hookimpl = pluggy.HookimplMarker("copista")


@attrs.frozen
class Component:
    """A light record of one component. Its class is imported only when it is chosen."""

    kind: str
    name: str
    summary: str
    target: str
    """Its class, as "module:Class"."""
    requires: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    """Modules that it needs and that may be absent."""
    install: str = attrs.field(default="", kw_only=True)
    """What to give pip to get them, such as "copista[torch]"."""
    claims: Callable[[Any], Mapping[str, Any] | None] | None = attrs.field(default=None, kw_only=True)
    """Given what a user passed in place of a name (a path, an object), the settings that take it, or None."""
    interface: int = attrs.field(default=1, kw_only=True)
    """The version of the plugin interface that it needs."""


@attrs.frozen
class Progress:
    stage: str
    """What the run is doing now: "querying", "fitting" or "judging"."""
    queries: int
    budget: int


@hookspec
def copista_components() -> Iterable[Component]:
    """Yield a record for each component."""
    raise NotImplementedError


@hookspec
def copista_progress(progress: Progress) -> None:
    """Called after each batch of queries, and before each fit."""
