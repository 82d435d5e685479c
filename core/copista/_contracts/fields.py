"""An original's answer that has several named outputs."""

import json
from collections.abc import Mapping
from numbers import Number
from typing import Any, Literal, TypeAlias

import attrs
import numpy as np
import pandas as pd

from copista._base.arrays import Array
from copista._base.errors import OracleError, suggestion

OutputType: TypeAlias = Literal["label", "number", "set"]


@attrs.frozen(cache_hash=True)
class Fields:
    """One row's outputs. In a run with `outputs`, each distinct answer is one of `run.labels`.

    `fields[name]` is a label, a float, or a sorted tuple of labels. An absent label or number is None.
    """

    pairs: tuple[tuple[str, Any], ...]

    def __getitem__(self, name: str) -> Any:
        return dict(self.pairs)[name]


def as_fields(answer: Any, rows: int, outputs: Mapping[str, OutputType]) -> tuple[Array, str]:
    """A `Fields` for each row, and the first fault. A row that has a fault, or no answer, gets None."""
    fields, fault = np.full(rows, None, dtype=object), ""
    for row, record in enumerate(_records(answer, rows, list(outputs))):
        try:
            if record is not None:
                fields[row] = Fields(tuple((name, _value(name, kind, record)) for name, kind in outputs.items()))
        except OracleError as error:
            fault = fault or str(error)
    return fields, fault


def suggested_outputs(answer: Any) -> str | None:
    """If an answer has several named fields, the message that shows the setting for them."""
    is_listed = isinstance(answer, list | tuple | pd.Series) and any(isinstance(one, Mapping) for one in answer)
    if not (is_listed or isinstance(answer, pd.DataFrame | Mapping)):
        return None
    table = pd.DataFrame([one or {} for one in answer] if is_listed else answer).infer_objects()
    if table.shape[1] < 2 or not all(isinstance(name, str) for name in table):
        return None
    outputs = {name: _type_of(cells.dropna()) for name, cells in table.items()}
    if set(outputs.values()) == {"number"} and np.allclose(table.sum(axis=1), 1, atol=0.02):
        return None  # probabilities of classes
    return f"gave several fields for each row. To copy them, set outputs={json.dumps(outputs, ensure_ascii=False)}"


def _type_of(cells: "pd.Series[Any]") -> OutputType:
    if any(isinstance(cell, _COLLECTIONS) for cell in cells):
        return "set"
    is_amount = cells.dtype.kind == "f" or (cells.dtype.kind in "iu" and cells.abs().max() > 20)
    return "number" if is_amount or not len(cells) else "label"


_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


def _records(answer: Any, rows: int, names: list[str]) -> list[Any]:
    if hasattr(answer, "to_pandas"):
        answer = answer.to_pandas()
    if isinstance(answer, list | tuple | pd.Series) and all(one is None or isinstance(one, Mapping) for one in answer):
        records = list(answer)
    else:
        table = pd.DataFrame(answer)
        if list(table) == list(range(len(names))):  # an array has a column for each output, in their order
            table = table.set_axis(names, axis=1)
        if absent := [name for name in names if name not in table]:
            near, given = suggestion(absent[0], map(str, table)), ", ".join(map(str, table))
            raise OracleError(f'outputs: the original gave no "{absent[0]}".{near} Its columns are: {given:.300}')
        records = table[names].astype(object).to_dict("records")
    if len(records) != rows:
        raise OracleError(f"the original gave {len(records):,} answers for {rows:,} rows")
    return records


def _value(name: str, kind: OutputType, record: Mapping[str, Any]) -> Any:
    value = record.get(name)
    if name not in record and (near := suggestion(name, map(str, record))) and name.lower() in near.lower():
        raise OracleError(f'outputs: the original gave no "{name}".{near}')
    is_absent = not isinstance(value, (*_COLLECTIONS, Mapping)) and (pd.isna(value) or value == "")
    try:
        if kind == "set":
            return () if is_absent else tuple(sorted({_label(one) for one in _members(value)}, key=repr))
        if is_absent:
            return None
        return _label(value) if kind == "label" else _number(value)
    except (TypeError, ValueError):
        raise OracleError(f'outputs: "{name}" is a {kind}, and the original gave {value!r:.80} for it') from None


def _members(value: Any) -> Any:
    if isinstance(value, str):  # as it comes from a table's cell
        return json.loads(value) if value.startswith("[") else filter(None, map(str.strip, value.split(";")))
    return value if isinstance(value, _COLLECTIONS) else [value]


def _number(value: Any) -> float:
    if not isinstance(value, Number | str | np.bool_) or not np.isfinite(number := float(value)):  # type: ignore[arg-type]
        raise ValueError
    return number


def _label(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and value.is_integer():  # a column of whole numbers with a gap becomes floats
        return int(value)
    if not isinstance(value, str | int):
        raise TypeError
    return value
