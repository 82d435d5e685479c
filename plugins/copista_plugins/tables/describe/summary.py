"""Summarise a table's columns as the description of a space."""

import numbers
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from copista import CopistaWarning, InputError
from copista_plugins.tables.describe.dates import describe_dates, describe_text_dates
from copista_plugins.tables.describe.dtypes import label_keys, stored_level, with_dtype
from copista_plugins.tables.describe.numbers import describe_numbers, share
from copista_plugins.tables.grid import check_width, listed
from copista_plugins.tables.identifiers import PLACEHOLDER, is_key, is_unrepeated_text

NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")
DATES = ("datetime64", "datetime", "date")
DROP = "If the original does not take them, leave them out (--drop COLUMN on the command line)."


def summarise(frame: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """What `Space.from_dict` takes: each column's type and distribution, and nothing that ties one to another."""
    check_width("the table", frame.shape[1])
    if frame.empty:
        raise InputError(f"the table has no {'rows' if frame.shape[1] else 'columns'} to describe.")
    names = pd.Index([str(name) for name in frame.columns])
    if names.has_duplicates:
        raise InputError(
            f"the table has more than one column named {listed(list(names[names.duplicated()].unique()))}."
        )

    specs, faults = {}, []
    labels = list(frame.columns)
    frame = frame.set_axis(names, axis=1).reset_index(drop=True)
    for name, label in zip(names, labels, strict=True):
        try:
            specs[name] = with_dtype(_describe(frame[name]), frame[name]) | label_keys(label)
        except InputError as error:
            faults.append(f'column "{name}": {error}')
    if faults:
        raise InputError.of(faults)
    for note in _identifier_notes(frame, specs):
        warnings.warn(note, CopistaWarning, stacklevel=3)
    return specs


def _describe(column: "pd.Series[Any]") -> dict[str, Any]:
    if _is_arrow_dictionary(column):
        categorical = column.array.__arrow_array__().to_pandas()
        spec = _describe(categorical.cat.as_unordered())
        return spec | {"dtype": "plain"} if spec["type"] == "categorical" else spec
    values = column.dropna()
    if column.dtype.kind == "f":  # an Arrow column can hold NaN beside its own missing value
        values = values[~np.isnan(values.to_numpy(float))]
    if values.empty:
        return _describe_empty(column)
    missing = {"missing": share(len(column) - len(values), len(column))} if len(values) < len(column) else {}
    kind = pd.api.types.infer_dtype(values)
    if kind in DATES:
        return describe_dates(values) | missing
    if kind == "boolean":
        spec = {"type": "boolean", "mean": share(int(values.sum()), len(values))}
    elif kind in NUMBERS:
        spec = describe_numbers(values, len(column))
    elif kind == "string" and (dated := describe_text_dates(values)):
        return dated | missing
    else:
        spec = _describe_levels(values)
    # A Categorical with one level in use still has to reach the original as a Categorical.
    if kind != "categorical" and values.nunique() == 1:
        value = values.tolist()[0]
        spec = {"type": "constant", "value": float(value) if kind == "decimal" else value}
    return spec | missing


def _is_arrow_dictionary(column: "pd.Series[Any]") -> bool:
    return isinstance(column.dtype, pd.ArrowDtype) and str(column.dtype).startswith("dictionary")


def _describe_empty(column: "pd.Series[Any]") -> dict[str, Any]:
    if not isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.categories.empty:
        return {"type": "constant"}
    spec = _describe_levels(column)
    del spec["weights"]
    return spec | {"missing": 1.0}


def _describe_levels(values: "pd.Series[Any]") -> dict[str, Any]:
    is_category = isinstance(values.dtype, pd.CategoricalDtype)
    for cell in [] if is_category else values.tolist():
        if not isinstance(cell, str | numbers.Real | np.bool_):
            raise InputError(
                f"holds a {type(cell).__name__}, which a space cannot describe. "
                "Turn the column into numbers, text, dates or a Categorical, or leave it out."
            )
    counts = values.value_counts(sort=False)
    if len(values.dropna()) and is_unrepeated_text(counts):
        return {"type": "constant", "value": PLACEHOLDER}
    pairs = list(zip(counts.index.tolist(), counts.tolist(), strict=True))
    if not is_category:
        # Sorted, so that the description does not depend on the order of the rows, or give it away.
        pairs.sort(key=lambda pair: (isinstance(pair[0], str), pair[0]))
    ordered = {"ordered": True} if is_category and values.cat.ordered else {}
    return {
        "type": "categorical",
        "levels": [stored_level(level) for level, _ in pairs],
        "weights": [count for _, count in pairs],
        "dtype": "category" if is_category else "plain",
        **ordered,
    }


def _identifier_notes(frame: pd.DataFrame, specs: dict[str, dict[str, Any]]) -> Iterator[str]:
    if texts := [name for name, spec in specs.items() if spec.get("value") == PLACEHOLDER]:
        yield (
            f"These columns look like identifiers or free text: {listed(texts, 20)}. Their text is not kept, the "
            f'original will get "{PLACEHOLDER}" in every row, and the copy will ignore them. {DROP} '
            "If its answers depend on them, list their levels in the space."
        )
    if keys := [name for name, spec in specs.items() if spec["type"] == "integer" and is_key(name, frame[name])]:
        yield f"These columns look like row numbers or identifiers: {listed(keys, 20)}. They were kept. {DROP}"
