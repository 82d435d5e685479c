"""Turn a user's mapping into an attrs object, and report all of its faults at once."""

import datetime
import math
import numbers
import os
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import attrs
import cattrs
import numpy as np

from copista._base.errors import InputError, suggestion

T = TypeVar("T")


def setting(
    default: Any = attrs.NOTHING,
    *,
    help: str,
    least: float | None = None,
    above: float | None = None,
    most: float | None = None,
) -> Any:
    """Declare a component's setting: its default, the line that `copista components` shows, and its bounds.

    Bounds on a tuple hold for each of its items.
    """
    bounds = {"at least": least, "above": above, "at most": most}
    allowed = " and ".join(f"{words} {bound:g}" for words, bound in bounds.items() if bound is not None)

    def within(item: float) -> bool:
        return (least is None or item >= least) and (above is None or item > above) and (most is None or item <= most)

    def check(_: object, field: "attrs.Attribute[Any]", value: Any) -> None:
        if value is not None and not all(map(within, value if isinstance(value, tuple) else [value])):
            raise InputError(f"{field.name}: must be {allowed}; got {value!r}")

    return attrs.field(default=default, validator=check if allowed else None, metadata={"help": help})


class Faults:
    """Collects the faults of several checks, to raise them as one error."""

    found: list[str]

    def __init__(self) -> None:
        self.found = []

    def add(self, *faults: str) -> None:
        """Note faults, each written as "key: what is wrong"."""
        self.found.extend(faults)

    @contextmanager
    def under(self, path: str = "") -> Iterator[None]:
        """Note the faults that the block raises, and go on. Each gets `path` before its own key, if it has one."""
        try:
            yield
        except InputError as error:
            self.add(*(_prefixed(path, fault) for fault in error.faults))

    def raise_any(self) -> None:
        """Raise one `InputError` that lists all the faults, if there are any."""
        if self.found:
            raise InputError.of(self.found)


def _prefixed(path: str, fault: str) -> str:
    key, colon, _ = fault.partition(": ")
    if not path:
        return fault
    if fault.startswith("["):
        return path + fault
    return f"{path}.{fault}" if colon and " " not in key else f"{path}: {fault}"


def checked_settings(cls: type[T], given: Mapping[str, Any]) -> T:
    """Build the attrs class `cls` from `given`. Nothing is coerced with loss: 2.7 is no integer, nor "no" false."""
    fields = {field.alias: field for field in attrs.fields(attrs.resolve_types(cls)) if field.init}  # type: ignore[type-var, arg-type]
    faults, values = Faults(), {}
    for key in given:
        if key not in fields:
            known = ", ".join(fields) or "none"
            faults.add(f"{key}: no such setting.{suggestion(key, fields) or f' The settings are: {known}.'}")
    for key, field in fields.items():
        if key in given:
            with faults.under(key):
                values[key] = converter.structure(given[key], field.type or Any)
        elif field.default is attrs.NOTHING:
            faults.add(f"{key}: is required")
        if key in values and field.validator:
            with faults.under():
                field.validator(None, field, values[key])
    faults.raise_any()
    return cls(**values)


def _expect(words: str, accepts: Callable[[Any], bool], make: Callable[[Any], Any]) -> Callable[[Any, Any], Any]:
    def hook(value: Any, _: Any) -> Any:
        if not accepts(value):
            raise InputError(f"must be {words}; got {value!r:.80}")
        return make(value)

    return hook


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value)


def _items(value: Any, kind: Any) -> tuple[Any, ...]:
    if isinstance(value, str | bytes | Mapping | set) or not np.iterable(value):
        raise InputError(f"must be a list; got {value!r:.80}")
    faults, items = Faults(), []
    for position, item in enumerate(value):
        with faults.under(f"[{position}]"):
            items.append(converter.structure(item, typing.get_args(kind)[0]))
    faults.raise_any()
    return tuple(items)


def _choice(value: Any, kind: Any) -> Any:
    choices = typing.get_args(kind)
    if not isinstance(value, str | int) or value not in choices:
        raise InputError(f"must be one of {', '.join(map(repr, choices))}; got {value!r:.80}")
    return value


def _alternative(value: Any, kind: Any) -> Any:
    options = typing.get_args(kind)
    if value is None and type(None) in options:
        return None
    errors = []
    for option in options:
        if option is not type(None):
            try:
                return converter.structure(value, option)
            except InputError as error:
                errors.append(error)
    raise errors[0]


def _moment(value: Any, _: Any) -> datetime.date:
    try:
        if isinstance(value, str):
            return (datetime.datetime if ":" in value else datetime.date).fromisoformat(value)
    except ValueError:
        pass
    if not isinstance(value, datetime.date):
        raise InputError(f"must be a date such as 2024-01-31 or 2024-01-31T09:30:00; got {value!r:.80}")
    return value


_origin: Callable[[Any], Any] = typing.get_origin
converter = cattrs.Converter(detailed_validation=False)
converter.register_structure_hook(float, _expect("a finite number", _is_number, float))
converter.register_structure_hook(int, _expect("a whole number", lambda v: _is_number(v) and v == int(v), int))
converter.register_structure_hook(bool, _expect("true or false", lambda v: isinstance(v, bool | np.bool_), bool))
converter.register_structure_hook(str, _expect("text", lambda v: isinstance(v, str), str))
converter.register_structure_hook(Path, _expect("a path", lambda v: isinstance(v, str | os.PathLike), Path))
converter.register_structure_hook(datetime.date, _moment)
converter.register_structure_hook_func(lambda kind: _origin(kind) is tuple, _items)
converter.register_structure_hook_func(lambda kind: _origin(kind) is typing.Literal, _choice)
converter.register_structure_hook_func(lambda kind: _origin(kind) in (typing.Union, types.UnionType), _alternative)
