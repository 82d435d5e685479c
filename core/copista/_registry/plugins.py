"""Load the installed plugins, and keep the records that they announce."""

import importlib.metadata
import importlib.util
import pkgutil
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import attrs
import pluggy

from copista._base.errors import CopistaError, CopistaWarning, InputError
from copista._registry import hooks
from copista._registry.hooks import INTERFACE_VERSION, Command, Component, Feature, RunSetting

KIND_NAMES = ("oracle", "reference", "sampler", "hypothesis", "capacity", "metric", "loop", "recoverer", "exporter")


@attrs.frozen(eq=False)
class Plugin:
    """One entry point, with all that it announced."""

    name: str
    package: str
    components: list[Component]
    commands: list[Command]
    features: list[Feature]
    settings: list[RunSetting]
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
    settings, needs = announced("copista_settings"), announced("copista_needs")
    return Plugin(entry.name, package, components, commands, features, settings, needs, module)


def _first_unmet_need(plugins: list[Plugin]) -> tuple[Plugin, str] | None:
    names = {plugin.name for plugin in plugins}
    return next(((plugin, need) for plugin in plugins for need in plugin.needs if need not in names), None)


def _warn_skipped(name: str, package: str, cause: str) -> None:
    warnings.warn(f'the plugin "{name}" of {package} was skipped: {cause}', CopistaWarning, stacklevel=3)


def records(kind: str) -> list[Component]:
    return [record for record, _ in registry().records if record.kind == kind]


def installed_plugins() -> list[Plugin]:
    """Each has its `name` and `package`, and the records of its `components`, `commands`, `features` and `settings`."""
    return list(registry().plugins)


def first_answer(hook: str, **arguments: Any) -> Any:
    """What the first plugin to answer this hook gives."""
    if (answer := getattr(registry().manager.hook, hook)(**arguments)) is None:
        raise CopistaError(f"this is the work of a plugin, and no installed plugin answers {hook}")
    return answer


def implementations(hook: str) -> list[Callable[..., Any]]:
    """Each plugin's function of this name, in the order of the plugins' names."""
    return [getattr(plugin.module, hook) for plugin in registry().plugins if hasattr(plugin.module, hook)]


def run_settings() -> list[RunSetting]:
    return [record for plugin in registry().plugins for record in plugin.settings]


def feature_names(on: str = "copista") -> list[str]:
    return [record.name for plugin in registry().plugins for record in plugin.features if record.on == on]


@cache
def feature(name: str, on: str = "copista") -> Any:
    """What a plugin supplies under this name, for this module or class. It raises `AttributeError` if none does."""
    known = [(record, plugin.package) for plugin in registry().plugins for record in plugin.features if record.on == on]
    if not (found := [(record, package) for record, package in known if record.name == name]):
        raise AttributeError(f"{on!r} has no attribute {name!r}, and no installed plugin adds it")
    if len(found) > 1:
        rivals = " and ".join(package for _, package in found)
        raise CopistaError(f'{rivals} both have a feature "{name}". Uninstall one of them.')
    return pkgutil.resolve_name(found[0][0].target)


def module_attribute(module: str, name: str) -> Any:
    """The `__getattr__` of a public module."""
    # `from copista import features` comes here first. A plugin may do that while the registry is loading it.
    if name.startswith("_") or importlib.util.find_spec(f"copista.{name}"):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return feature(name, module)


class Extensible:
    """A class to which plugins add methods and properties, as features."""

    _feature_owner: ClassVar[str]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return feature(name, self._feature_owner).__get__(self, type(self))

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *feature_names(self._feature_owner)]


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
