"""The `monotone` setting: columns whose rise may only move a two-class copy one way."""

from collections.abc import Iterator, Mapping
from typing import Any

from copista import InputError
from copista.plugin import Ordered, Task

HELP = '"increasing" or "decreasing" for a column: how its rise moves the copy towards the later of two sorted labels'
_SIGNS = {"increasing": 1, "decreasing": -1}


def check(monotone: Any) -> None:
    ways = {} if monotone is None else monotone
    if not isinstance(ways, Mapping) or any(way not in tuple(_SIGNS) for way in ways.values()):
        raise InputError(f'monotone: must map column names to "increasing" or "decreasing"; got {ways!r:.80}')


def later_class(task: Task) -> int:
    return max(range(task.classes), key=lambda code: (isinstance(task.labels[code], str), task.labels[code]))


def directions(monotone: Any, task: Task) -> dict[int, int]:
    """1 or -1, by the column's position."""
    if faults := list(_faults(monotone or {}, task)):
        raise InputError.of(faults)
    return {task.space.names.index(name): _SIGNS[way] for name, way in (monotone or {}).items()}


def _faults(ways: Mapping[str, str], task: Task) -> Iterator[str]:
    columns = {column.name: column for column in task.space.columns}
    for name in ways:
        if name not in columns:
            yield f'hypothesis.monotone: the copy reads no column "{name}". Its columns are: {list(columns)!r:.200}'
        elif not isinstance(columns[name], Ordered) and columns[name].type != "boolean":
            yield f'hypothesis.monotone: the levels of "{name}" have no order to rise or fall in'
    if ways and task.classes > 2:
        yield f"hypothesis.monotone: needs an original with two classes, and this one has given {task.classes}"
