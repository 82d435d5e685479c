"""Build a component from its name, a mapping of its settings, or an object."""

import importlib.util
from collections.abc import Mapping
from typing import Any

import attrs

from copista._base.errors import InputError, suggestion
from copista._base.settings import checked_settings, converter
from copista._contracts.capacity import CapacityController
from copista._contracts.exporter import Exporter
from copista._contracts.hypothesis import CopyHypothesis
from copista._contracts.loop import Loop
from copista._contracts.metric import Metric
from copista._contracts.oracle import Oracle
from copista._contracts.recoverer import Recoverer
from copista._contracts.reference import Reference
from copista._contracts.sampler import Sampler
from copista._registry.arguments import Settings
from copista._registry.hooks import Component
from copista._registry.plugins import imported, name_of, records, registry

KINDS: dict[str, type] = {
    "oracle": Oracle,
    "reference": Reference,
    "sampler": Sampler,
    "hypothesis": CopyHypothesis,
    "capacity": CapacityController,
    "metric": Metric,
    "loop": Loop,
    "recoverer": Recoverer,
    "exporter": Exporter,
}
"""The interface of each kind of component."""


class UnknownComponentError(InputError):
    """Raised by `resolve` when no installed plugin has a component of this kind and name."""


def is_installed(record: Component) -> bool:
    return all(importlib.util.find_spec(module) for module in record.requires)


def installed(kind: str) -> list[Any]:
    """Every component of this kind that can be used, with its default settings."""
    return [resolve(kind, record.target) for record in records(kind) if is_installed(record)]


def default_name(kind: str, settings: Settings) -> str | None:
    """The component that ranks itself highest as the default for a run with these settings, if any does."""
    ranks = {record.name: record.default(settings) for record in records(kind) if record.default}
    return max((name for name, rank in ranks.items() if rank > 0), key=ranks.__getitem__, default=None)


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
    is_name = isinstance(given, str) and any(record.name == given for record in known)
    if not is_name and (claim := _first_claim(known, given)):
        return _built(_class_of(kind, claim[0]), claim[1])
    if not isinstance(given, str):
        raise InputError(f"the {kind} must be a name, a table of settings, or an object; got {given!r:.80}")
    return _built(_class_of(kind, given), {})


def _first_claim(known: list[Component], given: Any) -> tuple[str, Mapping[str, Any]] | None:
    """The name and settings of the first component that takes `given`. A refusal counts only if no other takes it."""
    refusal = None
    for record in known:
        try:
            if record.claims and (settings := record.claims(given)) is not None:
                return record.name, settings
        except InputError as error:
            refusal = refusal or error
    if refusal:
        raise refusal
    return None


def _built(cls: type, settings: Mapping[str, Any]) -> Any:
    if attrs.has(cls):
        return checked_settings(cls, settings)
    try:
        return cls(**settings)
    except TypeError as error:
        raise InputError(str(error)) from error


def _class_of(kind: str, name: str) -> type:
    found = [(record, package) for record, package in registry().records if (record.kind, record.name) == (kind, name)]
    if len(found) > 1:
        rivals = " and ".join(f'{package} ("{record.target}")' for record, package in found)
        raise InputError(f'name: {rivals} both have a {kind} "{name}". Give the one you mean by its module:Class.')
    if not found and ":" not in name:
        near = suggestion(name, (record.name for record in records(kind)))
        raise UnknownComponentError(f'name: no {kind} "{name}".{near} See: copista components')
    if found and not is_installed(record := found[0][0]):
        raise InputError(f'name: the {kind} "{name}" needs an extra. Install it with: pip install "{record.install}"')
    try:
        cls = imported(found[0][0].target if found else name)
    except InputError as error:
        if found:
            raise InputError(f'name: the {kind} "{name}" of {found[0][1]} is broken: {error}') from error
        raise
    if not (isinstance(cls, type) and issubclass(cls, KINDS[kind])):
        raise InputError(f'name: "{name}" is not a subclass of copista.plugin.{KINDS[kind].__name__}')
    return cls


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
