"""Find components by name, and build them from a name, a mapping or an object."""

import importlib.metadata
import importlib.util
import pkgutil
import sys
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import attrs
import pluggy

from copista import _hooks
from copista._errors import CopistaWarning, InputError, suggestion
from copista._hooks import INTERFACE_VERSION, Component
from copista._interfaces import KINDS
from copista._settings import converter, structure


@attrs.frozen
class Registry:
    manager: pluggy.PluginManager
    records: list[tuple[Component, str]]
    """Each component, with the package that brought it."""


@cache
def registry() -> Registry:
    # pluggy's own loader stops at the first plugin that fails to import, and drops a repeated name in silence.
    manager = pluggy.PluginManager("copista")
    manager.add_hookspecs(_hooks)
    records: list[tuple[Component, str]] = []
    for entry in sorted(importlib.metadata.entry_points(group="copista")):
        package = entry.dist.name if entry.dist else entry.module
        try:
            plugin = entry.load()
            found = list(plugin.copista_components()) if hasattr(plugin, "copista_components") else []
            for record in found:
                if record.kind not in KINDS or record.interface > INTERFACE_VERSION:
                    raise ValueError(f'its {record.kind} "{record.name}" needs a later copista')
            manager.register(plugin, f"{package}:{entry.name}")
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            warnings.warn(f'the plugin "{entry.name}" of {package} was skipped: {cause}', CopistaWarning, stacklevel=2)
        else:
            records += [(record, package) for record in found]
    return Registry(manager, records)


def records(kind: str) -> list[Component]:
    return [record for record, _ in registry().records if record.kind == kind]


def is_installed(record: Component) -> bool:
    return all(importlib.util.find_spec(module) for module in record.requires)


def imported(target: str) -> Any:
    """What "module:attribute" names. The module may be a file in the working directory."""
    module, _, attribute = target.partition(":")
    sys.path.append(here := str(Path.cwd()))
    try:
        return pkgutil.resolve_name(target)
    except Exception as error:
        hint = f'. Name a module, not its file: "{Path(module).stem}:{attribute}"' if module.endswith(".py") else ""
        raise InputError(f': cannot import "{target}": {type(error).__name__}: {error}{hint}') from error
    finally:
        with suppress(ValueError):
            del sys.path[len(sys.path) - 1 - sys.path[::-1].index(here)]


def resolve(kind: str, given: Any) -> Any:
    """The component of this kind that `given` stands for: a name, a mapping with "name", or an object."""
    if isinstance(given, KINDS[kind]):
        return given
    if isinstance(given, type) and issubclass(given, KINDS[kind]):
        return _built(given, {})
    if isinstance(given, Mapping):
        settings = dict(given)
        if not isinstance(name := settings.pop("name", None), str):
            raise InputError(f"name: is required, to say which {kind} this is. See: copista components")
        return _built(_class_of(kind, name), settings)
    known = records(kind)
    if not any(isinstance(given, str) and record.name == given for record in known):
        for record in known:
            if record.claims and (claimed := record.claims(given)) is not None:
                return _built(_class_of(kind, record.name), claimed)
    if not isinstance(given, str):
        raise InputError(f": must be the name of a {kind}, a table of its settings, or an object; got {given!r:.80}")
    return _built(_class_of(kind, given), {})


def _built(cls: type, settings: Mapping[str, Any]) -> Any:
    if attrs.has(cls):
        return structure(cls, settings)
    try:
        return cls(**settings)
    except TypeError as error:
        raise InputError(f": {error}") from error


def _class_of(kind: str, name: str) -> type:
    found = [(record, package) for record, package in registry().records if (record.kind, record.name) == (kind, name)]
    if len(found) > 1:
        rivals = " and ".join(f'{package} ("{record.target}")' for record, package in found)
        raise InputError(f'name: {rivals} both have a {kind} "{name}". Give the one you mean by its module:Class.')
    if not found and ":" not in name:
        near = suggestion(name, (record.name for record in records(kind)))
        raise InputError(f'name: no {kind} "{name}".{near} See: copista components')
    if found and not is_installed(record := found[0][0]):
        raise InputError(f'name: the {kind} "{name}" needs an extra. Install it with: pip install "{record.install}"')
    try:
        cls = imported(found[0][0].target if found else name)
    except InputError as error:
        if found:
            raise InputError(f'name: the {kind} "{name}" of {found[0][1]} is broken{error}') from error
        raise
    if not (isinstance(cls, type) and issubclass(cls, KINDS[kind])):
        raise InputError(f'name: "{name}" is not a subclass of copista.plugin.{KINDS[kind].__name__}')
    return cls


def name_of(component: object) -> str:
    """Its registered name, or else its module:Class."""
    target = f"{type(component).__module__}:{type(component).__qualname__}"
    return next((record.name for record, _ in registry().records if record.target == target), target)


def described(value: Any) -> Any:
    """A component's name and settings, as values that JSON can hold. Of any other object, only the type is kept."""
    if isinstance(value, tuple(KINDS.values())):
        settings = attrs.asdict(value, recurse=False) if attrs.has(type(value)) else {}  # type: ignore[arg-type]
        return {"name": name_of(value), **described(settings)}
    if isinstance(value, Mapping):
        return {str(key): described(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [described(item) for item in value]
    return value if isinstance(value, str | int | float | None) else f"<{type(value).__name__}>"


# A setting whose type is an interface takes any component of that kind, by name, mapping or object.
for _kind, _interface in KINDS.items():
    converter.register_structure_hook_func(
        lambda cls, interface=_interface: cls is interface,  # type: ignore[misc]
        lambda given, _, kind=_kind: resolve(kind, given),  # type: ignore[misc]
    )
