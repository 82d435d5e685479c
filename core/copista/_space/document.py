"""The stored form of a space: a versioned mapping, and its TOML text."""

from collections.abc import Mapping
from typing import Any

import tomlkit

from copista._base.errors import InputError, suggestion
from copista._base.limits import MOST_COLUMNS
from copista._base.settings import Faults, checked_settings
from copista._space.column import Column
from copista._space.dates import Date
from copista._space.levels import Boolean, Categorical, Constant
from copista._space.numbers import Integer, Real

VERSION = 3
_TYPES: dict[str, type[Column]] = {kind.type: kind for kind in (Real, Integer, Categorical, Boolean, Date, Constant)}
# These keys of a column say how the original is handed a value, and not which value.
_PANDAS_KEYS = frozenset({"pandas_dtype", "pandas_label", "ordered"})
_WIDTH = 100
_PREAMBLE = """\
# The inputs of an original, in the order in which it takes them.
# A type with a range or levels is enough. The other keys say where the rows usually lie.
"""


def parse_columns(described: Any) -> tuple[Column, ...]:
    """The columns of a mapping from names to descriptions. All the faults are reported in one error."""
    if not isinstance(described, Mapping) or not described:
        raise InputError(
            'a space needs at least one column, such as {"age": {"type": "integer", "min": 18, "max": 90}}'
        )
    if len(described) > MOST_COLUMNS:
        raise InputError(f"a space has at most {MOST_COLUMNS:,} columns; got {len(described):,}")
    faults, columns = Faults(), []
    for name, description in described.items():
        with faults.under(f"columns.{name}"):
            columns.append(_parse_column(str(name), description))
    faults.raise_any()
    return tuple(columns)


def _parse_column(name: str, description: Any) -> Column:
    if not isinstance(description, Mapping):
        raise InputError(f'must be a table of keys, "type" among them; got {description!r:.80}')
    keys = dict(description)
    if (kind := keys.pop("type", None)) is None:
        raise InputError(f"type: is required, and is one of {', '.join(_TYPES)}")
    if not isinstance(kind, str) or kind not in _TYPES:
        raise InputError(f"type: must be one of {', '.join(_TYPES)}; got {kind!r}.{suggestion(kind, _TYPES)}")
    return checked_settings(_TYPES[kind], {**keys, "name": name})


def first_difference(one: Mapping[str, Any], other: Mapping[str, Any]) -> str | None:
    """How two spaces first differ in their points, as words for a message. None if they have the same points."""
    ours = {name: _points_described(description) for name, description in one["columns"].items()}
    theirs = {name: _points_described(description) for name, description in other["columns"].items()}
    for name in theirs | ours:
        if ours.get(name) != theirs.get(name):
            return f'the column "{name}" differs'
    if list(ours) != list(theirs):
        return "the columns are in another order"
    if one.get("constraints") != other.get("constraints"):
        return "the constraints differ"
    return None


def _points_described(description: Mapping[str, Any]) -> dict[str, Any]:
    if description.get("missing") == 1:  # whatever its type, every point has NaN there
        return {"missing": 1}
    return {key: value for key, value in description.items() if key not in _PANDAS_KEYS}


def write_toml(document: Mapping[str, Any]) -> str:
    """The text of a space file, with long lists wrapped so that people can read and edit it."""
    lines = [_PREAMBLE, *(_entry(key, value) for key, value in document.items() if key not in ("columns", "derived"))]
    for name, description in document["columns"].items():
        lines += ["", f"[columns.{tomlkit.key(name).as_string()}]"]
        lines += [_entry(key, value) for key, value in description.items()]
    if "derived" in document:
        lines += ["", "[derived]"]
        lines += [_entry(tomlkit.key(name).as_string(), text) for name, text in document["derived"].items()]
    return "\n".join(lines) + "\n"


def _entry(key: str, value: Any) -> str:
    if not isinstance(value, list):
        return f"{key} = {_literal(value)}"
    items = [_literal(item) for item in value]
    if len(short := f"{key} = [{', '.join(items)}]") <= _WIDTH:
        return short
    lines = ["   "]
    for item in items:
        if len(lines[-1]) + len(item) > _WIDTH:
            lines.append("   ")
        lines[-1] += f" {item},"
    return "\n".join([f"{key} = [", *lines, "]"])


def _literal(value: Any) -> str:
    text: str = tomlkit.item(value).as_string()
    return text
