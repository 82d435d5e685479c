"""Load the installed plugins, and keep the records that they announce."""

import importlib.metadata
import pkgutil
import sys
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import attrs
import pluggy

from copista._base.errors import CopistaError, CopistaWarning, InputError
from copista._registry import hooks
from copista._registry.hooks import INTERFACE_VERSION, Command, Component, Feature

KIND_NAMES = ("oracle", "reference", "sampler", "hypothesis", "capacity", "metric", "loop", "recoverer", "exporter")


@attrs.frozen(eq=False)
class Plugin:
    """One entry point, with all that it announced."""

    name: str
    package: str
    components: list[Component]
    commands: list[Command]
    features: list[Feature]
    needs: list[str]
    module: object


@attrs.frozen
class Registry:
    manager: pluggy.PluginManager
    plugins: list[Plugin]

    @property
    def records(self) -> list[tuple[Component, str]]:
        """Each component, with the package that brought it."""
        return [(record, plugin.package) for plugin in self.plugins for record in plugin.components]


@cache
def registry() -> Registry:
    # pluggy's own loader stops at the first plugin that fails to import, and drops a repeated name in silence.
    manager = pluggy.PluginManager("copista")
    manager.add_hookspecs(hooks)
    plugins: list[Plugin] = []
    for entry in sorted(importlib.metadata.entry_points(group="copista")):
        package = entry.dist.name if entry.dist else entry.module
        try:
            plugin = _loaded(entry, package)
            manager.register(plugin.module, f"{package}:{entry.name}")
        except Exception as error:
            _warn_skipped(entry.name, package, f"{type(error).__name__}: {error}")
        else:
            plugins.append(plugin)
    while unmet := _first_unmet_need(plugins):
        plugin, need = unmet
        _warn_skipped(plugin.name, plugin.package, f'it needs the plugin "{need}"')
        manager.unregister(plugin.module)
        plugins.remove(plugin)
    return Registry(manager, plugins)


def _loaded(entry: importlib.metadata.EntryPoint, package: str) -> Plugin:
    module = entry.load()

    def announced(hook: str) -> list[Any]:
        return list(getattr(module, hook)()) if hasattr(module, hook) else []

    components = announced("copista_components")
    for record in components:
        if record.kind not in KIND_NAMES or record.interface > INTERFACE_VERSION:
            raise ValueError(f'its {record.kind} "{record.name}" needs a later copista')
    commands, features = announced("copista_commands"), announced("copista_features")
    return Plugin(entry.name, package, components, commands, features, announced("copista_needs"), module)


def _first_unmet_need(plugins: list[Plugin]) -> tuple[Plugin, str] | None:
    names = {plugin.name for plugin in plugins}
    return next(((plugin, need) for plugin in plugins for need in plugin.needs if need not in names), None)


def _warn_skipped(name: str, package: str, cause: str) -> None:
    warnings.warn(f'the plugin "{name}" of {package} was skipped: {cause}', CopistaWarning, stacklevel=3)


def records(kind: str) -> list[Component]:
    return [record for record, _ in registry().records if record.kind == kind]


def commands() -> list[tuple[Command, str]]:
    """Each command, with the package that brought it."""
    return [(record, plugin.package) for plugin in registry().plugins for record in plugin.commands]


def feature_names() -> list[str]:
    return [record.name for plugin in registry().plugins for record in plugin.features]


@cache
def feature(name: str) -> Any:
    """The function or class that a plugin supplies under this name."""
    found = [(record, plugin.package) for plugin in registry().plugins for record in plugin.features]
    if (target := target_of(name, "feature", found)) is None:
        raise CopistaError(f"{name} is supplied by a plugin, and no installed plugin has it")
    return pkgutil.resolve_name(target)


def target_of(name: str, what: str, known: Iterable[tuple[Command | Feature, str]]) -> str | None:
    """The target of the one record with this name. If two packages have it, neither is chosen in silence."""
    found = [(record.target, package) for record, package in known if record.name == name]
    if len(found) > 1:
        rivals = " and ".join(package for _, package in found)
        raise CopistaError(f'{rivals} both have a {what} "{name}". Uninstall one of them.')
    return found[0][0] if found else None


def imported(target: str) -> Any:
    """Import what "module:attribute" names. The module may be a file in the working directory."""
    module, _, attribute = target.partition(":")
    sys.path.append(here := str(Path.cwd()))
    try:
        return pkgutil.resolve_name(target)
    except Exception as error:
        hint = f'. Name a module, not its file: "{Path(module).stem}:{attribute}"' if module.endswith(".py") else ""
        raise InputError(f'cannot import "{target}": {type(error).__name__}: {error}{hint}') from error
    finally:
        with suppress(ValueError):
            del sys.path[len(sys.path) - 1 - sys.path[::-1].index(here)]


def name_of(component: object) -> str:
    """The name under which a component is registered, or else its "module:Class"."""
    target = f"{type(component).__module__}:{type(component).__qualname__}"
    return next((record.name for record, _ in registry().records if record.target == target), target)
