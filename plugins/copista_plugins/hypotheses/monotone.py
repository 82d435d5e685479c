"""The `monotone` setting: columns whose rise may only move a two-class copy one way."""

from collections.abc import Iterator, Mapping
from typing import Any

from copista import InputError, Space
from copista.plugin import Ordered, Task

HELP = '"increasing" or "decreasing" for a column: how its rise moves the copy towards the later of two sorted labels'
_SIGNS = {"increasing": 1, "decreasing": -1}


def check(monotone: Any) -> None:
    """Refuse a setting of the wrong shape."""
    ways = {} if monotone is None else monotone
    if not isinstance(ways, Mapping) or any(way not in tuple(_SIGNS) for way in ways.values()):
        raise InputError(f'monotone: must map column names to "increasing" or "decreasing"; got {ways!r:.80}')


def later_class(task: Task) -> int:
    """The code of the class whose label sorts last."""
    return max(range(task.classes), key=lambda code: (isinstance(task.labels[code], str), task.labels[code]))


def upward(task: Task) -> int:
    """The sign of a change in a form's last output that moves the copy towards the later label, or a higher score."""
    return 1 if task.learn_from == "scores" or later_class(task) else -1


def directions(monotone: Any, task: Task) -> dict[int, int]:
    """1 or -1, by the column's position."""
    found = list(faults(monotone, task.space))  # a hypothesis that holds another may not have asked
    scores = task.data.original_scores
    classes = task.classes if scores is None else scores.shape[1]
    if monotone and classes > 2:
        found.append(f"monotone: needs an original with two classes, and this one has given {classes}")
    if found:
        raise InputError.of([f"hypothesis.{fault}" for fault in found])
    return {task.space.names.index(name): _SIGNS[way] for name, way in (monotone or {}).items()}


def faults(monotone: Any, space: Space) -> Iterator[str]:
    """The columns of the setting that the space lacks, or that have no order."""
    columns = {column.name: column for column in space.columns}
    for name in monotone or ():
        if name not in columns:
            yield f'monotone: the copy reads no column "{name}". Its columns are: {space.names!r:.200}'
        elif not isinstance(columns[name], Ordered) and columns[name].type != "boolean":
            yield f'monotone: the levels of "{name}" have no order to rise or fall in'
