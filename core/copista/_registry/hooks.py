"""The hooks by which a plugin announces what it brings, and hears how a run goes.

A hook yields light records. What a record names is imported only when it is used.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs
import pluggy

from copista._base.arrays import Labels, Points
from copista._registry.arguments import Progress, Settings

INTERFACE_VERSION = 3

hookspec = pluggy.HookspecMarker("copista")
hookimpl = pluggy.HookimplMarker("copista")


@attrs.frozen
class Component:
    """The record of one oracle, reference, sampler, hypothesis, capacity controller, metric, loop or exporter."""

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
    """Given what a user passed in place of a name (a path, an object), the settings that take it, or None.

    It may raise `InputError` to say why not. That is shown if no other component takes it.
    """
    default: Callable[[Settings], float] | None = attrs.field(default=None, kw_only=True)
    """Its rank as the default of its kind, in a run with these settings. The highest rank above 0 is chosen."""
    in_folder: Callable[[Mapping[str, Any], Path], Mapping[str, Any]] | None = attrs.field(default=None, kw_only=True)
    """Given its settings in a config and the config's folder, those of them that must change to be found from there.

    A setting called "path" is taken from the config's folder in any case.
    """
    interface: int = attrs.field(default=1, kw_only=True)
    """The version of the plugin interface that it needs."""


@attrs.frozen
class Command:
    """The record of a command, which users run as `copista NAME`."""

    name: str
    summary: str
    """The line that `copista --help` shows."""
    target: str
    """A click command, as "module:attribute"."""


@attrs.frozen
class Feature:
    """The record of a function, class or property that users reach through copista."""

    name: str
    target: str
    """As "module:attribute"."""
    on: str = attrs.field(default="copista", kw_only=True)
    """What gets it: the module "copista", "copista.features" or "copista.testing", or the class "Model" or "Result".

    On a class, a function becomes a method, and so takes the model or the result first. A `property` stays one.
    """


@attrs.frozen
class RunSetting:
    """The record of a further argument of `copista.copy`. It is also a key of a config, and a flag of `copista run`."""

    name: str
    summary: str
    """The line that `copista run --help` shows."""
    type: Any = attrs.field(default=Any, kw_only=True)
    """It is checked as the type of a component's setting is. The flag of a tuple can be repeated."""
    default: Any = attrs.field(default=None, kw_only=True)
    metavar: str | None = attrs.field(default=None, kw_only=True)
    from_text: Callable[[str], Any] | None = attrs.field(default=None, kw_only=True)
    """Reads the flag's text, or raises `ValueError`. Without it the flag takes a word, or an inline TOML table."""


@hookspec
def copista_components() -> Iterable[Component]:
    """Yield a record for each component."""
    raise NotImplementedError


@hookspec
def copista_commands() -> Iterable[Command]:
    """Yield a record for each command."""
    raise NotImplementedError


@hookspec
def copista_features() -> Iterable[Feature]:
    """Yield a record for each feature."""
    raise NotImplementedError


@hookspec
def copista_settings() -> Iterable[RunSetting]:
    """Yield a record for each setting that this plugin adds to a run. Its value is an attribute of `Settings`."""
    raise NotImplementedError


@hookspec
def copista_extension(settings: Settings) -> Any:
    """Return this plugin's `Extension` for a run with these settings, or None. It may raise `InputError`."""


@hookspec(firstresult=True)
def copista_workers(oracle: Any, executor: Any) -> Any:
    """If this plugin knows the run's `executor`, return a context manager that opens the oracle and gives `Workers`.

    It is also called to check the settings, and what it returns is then never entered. It may raise `InputError`.
    """


@hookspec
def copista_needs() -> Iterable[str]:
    """Give the entry-point names of the plugins that this one needs. If one is absent, this plugin is skipped."""
    raise NotImplementedError


@hookspec
def copista_libraries() -> Iterable[str]:
    """Give the names of the distributions whose versions a run should record, as they can change its outcome."""
    raise NotImplementedError


@hookspec
def copista_fitter(fitter: Any, settings: Settings, rows: Points) -> Any:
    """Return a `Fitter` that wraps `fitter` for a run with these settings, or None to leave it alone.

    It is called before the first query, perhaps several times, and may raise `InputError`. `settings.space` is a
    `Space`, and `rows` are the real rows that the run may learn from.
    """


@hookspec(firstresult=True)
def copista_kept_log(folder: Path, learn_from: str) -> tuple[Any, Any] | None:
    """Give `rows` and `answers` that this plugin keeps in a run's folder, for later runs there to learn from."""


@hookspec
def copista_progress(progress: Progress) -> None:
    """Called after each batch of queries, and before each fit."""


@hookspec(firstresult=True)
def copista_predict(copy: Any, points: Points, rows: int) -> Labels | None:
    """Give what `copy.predict(points)` gives, if this plugin is faster. The points are one block of a user's `rows`."""


@hookspec(firstresult=True)
def copista_read_table(path: Path, space: Any) -> Any:
    """Give the pandas frame in this file, if this plugin can read it. A `space` gives the types of its columns."""


@hookspec(firstresult=True)
def copista_describe_table(frame: Any, keep: Collection[str]) -> Mapping[str, Any] | None:
    """Give the columns for `Space.from_table`, as `Space.from_dict` takes them."""


@hookspec(firstresult=True)
def copista_check_export(exporter: Any, draft: Any, model: Any, path: Path) -> Mapping[str, Any] | None:
    """Run the `Export` `draft`, which is to become `path`. Raise unless it agrees with `model`, or give its figures."""


@hookspec
def copista_sender(submit: Callable[[Any], Any], count_call: Callable[[], None]) -> Any:
    """Return `submit`, which takes a batch and gives a future, or a wrapper that counts each further call it makes."""
