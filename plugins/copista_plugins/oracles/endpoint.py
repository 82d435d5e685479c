"""Any endpoint that takes and gives JSON."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, Self

import attrs
import pandas as pd

from copista import OracleError
from copista.plugin import Manners, setting
from copista_plugins.oracles.cells import as_answer, outline, plain_cells, plain_rows, text_names
from copista_plugins.oracles.remote import Remote


def _objects(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    names = text_names(frame)
    return [dict(zip(names, row, strict=True)) for row in plain_rows(frame)]


_PLACEHOLDERS: dict[str, Callable[[pd.DataFrame], Any]] = {
    "$rows": _objects,
    "$matrix": plain_rows,
    "$columns": lambda frame: {str(label): plain_cells(column) for label, column in frame.items()},
    "$row": lambda frame: _objects(frame)[0],
    "$values": lambda frame: plain_rows(frame)[0],
    "$names": text_names,
}
_ONE_ROW, _MANY_ROWS = {"$row", "$values"}, {"$rows", "$matrix", "$columns"}


@attrs.frozen(kw_only=True)
class Http(Remote):
    """Posts the rows in a body of the user's design, and follows a path to the answers in the reply."""

    _builds_table: ClassVar[bool] = False

    request: Any = setting("$rows", help=f"the body, with one of {', '.join(_PLACEHOLDERS)} where the data go")
    reply: str = setting("", help='the path to the labels, such as "results.*.label"; by default the whole body')

    def _faults(self) -> Iterator[str]:
        yield from super()._faults()
        if bool(self._placeholders & _ONE_ROW) == bool(self._placeholders & _MANY_ROWS):
            yield 'request: must hold "$rows", "$matrix" or "$columns" for many rows, or "$row" or "$values" for one'
        try:
            json.dumps(self.request, allow_nan=False)
        except (TypeError, ValueError) as error:
            yield f"request: must be what JSON can hold: {error}"

    @property
    def _placeholders(self) -> set[str]:
        found: set[str] = set()
        _filled(self.request, found.add)
        return found

    @property
    def manners(self) -> Manners:
        """A request with a placeholder for one row cannot hold more."""
        return attrs.evolve(super().manners, most_rows=1 if self._placeholders & _ONE_ROW else None)

    def _request(self, frame: pd.DataFrame) -> Any:
        return _filled(self.request, lambda name: _PLACEHOLDERS[name](frame))

    def _answer(self, reply: Any, rows: int) -> Any:
        found = self._follow(reply, self.reply.split(".") if self.reply else [])
        is_listed = isinstance(found, list) and len(found) == 1
        items = [found] if self._placeholders & _ONE_ROW and not is_listed else found
        return items if self._use.outputs else as_answer(items, self._takes_scores)

    def _for_labels(self) -> Self | None:
        """A label would be a field beside the scores, or among them."""
        parent, _, last = self.reply.rpartition(".")
        is_of_each_row = "*" in parent.split(".") or bool(self._placeholders & _ONE_ROW)
        return self._changed(reply=parent) if last != "*" and is_of_each_row else self

    def _follow(self, part: Any, steps: list[str]) -> Any:
        if not steps or part is None:  # a row that is null has no answer, however deep the path goes
            return part
        step, *rest = steps
        if isinstance(part, Mapping) and step in part:
            return self._follow(part[step], rest)
        if isinstance(part, list) and step == "*":
            return [self._follow(item, rest) for item in part]
        if isinstance(part, list) and step.isdecimal() and int(step) < len(part):
            return self._follow(part[int(step)], rest)
        raise OracleError(f'reply: where "{self.reply}" has "{step}", the server gave {outline(part)}')


def _filled(template: Any, fill: Callable[[str], Any]) -> Any:
    """The template, with each placeholder replaced by what `fill` gives for it."""
    if isinstance(template, Mapping):
        return {key: _filled(item, fill) for key, item in template.items()}
    if isinstance(template, list | tuple):
        return [_filled(item, fill) for item in template]
    return fill(template) if isinstance(template, str) and template in _PLACEHOLDERS else template
