"""Turn a frame into the tensors that an ONNX graph takes."""

import json
import re
from collections.abc import Mapping
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from copista import OracleError
from copista.features import canonical_text
from copista.plugin import Array
from copista_plugins.oracles.cells import number_matrix, plain_cells


@attrs.frozen
class Inputs:
    """The inputs of a graph."""

    _declared: list[Any]
    _missing_text: str
    _is_our_export: bool
    _date_columns: Mapping[str, Mapping[str, Any]]
    """The format and the time zone of each date column, where one of our exports records them."""

    @classmethod
    def of(cls, session: Any, missing_text: str) -> Self:
        """From an onnxruntime session."""
        about = session.get_modelmeta()
        is_ours = about.producer_name == "copista"
        dates = json.loads(about.custom_metadata_map.get("date_columns", "{}")) if is_ours else {}
        return cls(session.get_inputs(), missing_text, is_ours, dates)

    @property
    def fixed_rows(self) -> int | None:
        """The number of rows that every run must have, if the graph fixes it."""
        sizes = (size for declared in self._declared for size in declared.shape[:1])
        return next((size for size in sizes if isinstance(size, int) and size > 0), None)

    def tensors(self, frame: pd.DataFrame) -> dict[str, Array]:
        """A tensor for each input, by name."""
        first = self._declared[0]
        if len(self._declared) == 1 and not _is_one_column(first, frame):
            return {first.name: self._tensor(first, frame)}
        return {one.name: self._tensor(one, frame[[_label_for(one.name, frame)]]) for one in self._declared}

    def _tensor(self, declared: Any, cells: pd.DataFrame) -> Array:
        name, shape = f'the input "{declared.name}"', declared.shape
        kind = declared.type.removeprefix("tensor(").removesuffix(")")
        if len(shape) == 2 and isinstance(shape[1], int) and shape[1] != cells.shape[1]:
            raise OracleError(f"{name} takes {shape[1]} columns, and got {cells.shape[1]}")
        if kind == "string":
            tensor = np.array([self._texts(column) for _, column in cells.items()], dtype=object).T
        else:
            if self._is_our_export:
                cells = self._dates_as_seconds(cells.iloc[:, 0], declared.name).to_frame()
            tensor = number_matrix(cells, name)
            dtype = np.dtype({"float": "float32", "double": "float64"}.get(kind, kind))
            if dtype.kind != "f" and np.any(tensor % 1 != 0):
                raise OracleError(f"{name} is of {kind}, and got a fraction or a missing value")
            tensor = tensor.astype(dtype)
        return np.ascontiguousarray(tensor[:, 0] if len(shape) == 1 and tensor.shape[1] == 1 else tensor)

    def _texts(self, column: "pd.Series[Any]") -> list[str]:
        def text(cell: Any) -> str:
            return canonical_text(cell) if self._is_our_export and not isinstance(cell, str) else str(cell)

        return [self._missing_text if cell is None else text(cell) for cell in plain_cells(column)]

    def _dates_as_seconds(self, column: "pd.Series[Any]", name: str) -> "pd.Series[Any]":
        """Our exports take a date as the seconds from 1970 to its clock time. Any other column is left as it is."""
        recorded = self._date_columns.get(name, {})
        if not recorded and not _holds_dates(column):
            return column
        is_text = pd.api.types.infer_dtype(column.astype(object)) == "string"
        pattern = recorded["format"] if is_text and "%" in recorded.get("format", "") else "ISO8601"
        moments = pd.to_datetime(column.astype(object), format=pattern, utc="%z" in pattern)
        if moments.dt.tz is not None:
            moments = moments.dt.tz_convert(recorded.get("timezone") or moments.dt.tz).dt.tz_localize(None)
        return (moments - pd.Timestamp("1970-01-01")).dt.total_seconds()


def _holds_dates(column: "pd.Series[Any]") -> bool:
    """Whether the cells are dates or times, or their text in ISO 8601."""
    content = pd.api.types.infer_dtype(column)
    if content == "string":
        return bool(column.dropna().str.match(r"\d{4}-?\d\d-?\d\d").all())
    return content == "date" or column.dtype.kind == "M"


def _is_one_column(declared: Any, frame: pd.DataFrame) -> bool:
    """Whether a graph's only input is one named column. A matrix may have a column's name too, so its width decides."""
    is_narrow = len(declared.shape) < 2 or declared.shape[1] == 1
    return is_narrow and bool(_labels_like(declared.name, frame))


def _label_for(name: str, frame: pd.DataFrame) -> Any:
    labels = _labels_like(name, frame)
    if len(labels) != 1:
        count = "several columns" if labels else "no column"
        raise OracleError(f'the ONNX file has an input "{name}", and the space has {count} of that name')
    return labels[0]


def _labels_like(name: str, frame: pd.DataFrame) -> list[Any]:
    """The columns of this name, or else those that a converter would have given it, by making it an identifier."""
    exact = [label for label in frame.columns if str(label) == name]
    return exact or [label for label in frame.columns if _identifier(str(label)) == _identifier(name)]


def _identifier(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name).strip("_")
