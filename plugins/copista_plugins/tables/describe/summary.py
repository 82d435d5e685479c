"""Summarise a table's columns as the description of a space."""

import numbers
import warnings
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from copista import CopistaWarning, InputError
from copista.features import suggestion
from copista_plugins.tables.amounts import find_format, read_amounts
from copista_plugins.tables.dates import may_be_serial_numbers
from copista_plugins.tables.describe.dates import describe_dates, describe_text_dates
from copista_plugins.tables.describe.dtypes import label_keys, stored_level, with_dtype
from copista_plugins.tables.describe.numbers import describe_numbers, share
from copista_plugins.tables.grid import check_width, listed
from copista_plugins.tables.identifiers import PLACEHOLDER, is_identifier, is_row_number, personal_values

NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")
DATES = ("datetime64", "datetime", "date")
DROP = "If the original does not take them, leave them out (--drop COLUMN on the command line)."
KEEP = "If its answers depend on them and their values may be stored, name them in keep (--keep COLUMN)."
NOTES = {
    "identifiers": "These columns look like identifiers or free text: {}. Their values are not kept, and the copy will "
    f'ignore them. In synthetic rows the original will get "{PLACEHOLDER}", or 0 for a number. {DROP} {KEEP}',
    "personal": "These columns have a few values that look like personal data, such as e-mail addresses: {}. Those "
    f"are not listed as levels, so the copy will not decide their rows. {KEEP}",
    "row numbers": f"These columns look like row numbers: {{}}. They were kept. {DROP}",
    "serials": "These columns were read as numbers, but may be a spreadsheet's serial numbers for dates: {}. "
    "If the original takes dates, turn them into dates first.",
}


def summarise(frame: pd.DataFrame, keep: Collection[str] = ()) -> dict[str, dict[str, Any]]:
    """What `Space.from_dict` takes: each column's type and distribution, and nothing that ties one to another."""
    check_width("the table", frame.shape[1])
    if frame.empty:
        raise InputError(f"the table has no {'rows' if frame.shape[1] else 'columns'} to describe.")
    names = pd.Index([str(name) for name in frame.columns])
    if names.has_duplicates:
        raise InputError(
            f"the table has more than one column named {listed(list(names[names.duplicated()].unique()))}."
        )

    keep = [keep] if isinstance(keep, str) else [str(name) for name in keep]
    faults = [
        f'the table has no column "{name}" to keep.{suggestion(name, names)}' for name in keep if name not in names
    ]

    specs = {}
    noted: dict[str, list[str]] = {note: [] for note in NOTES}
    for name, (label, column) in zip(names, frame.reset_index(drop=True).items(), strict=True):
        try:
            spec, note = _summary(column.rename(name), is_kept=name in keep)
            specs[name] = spec | label_keys(label)
        except InputError as error:
            faults.append(f'column "{name}": {error}')
            continue
        if note:
            noted[note].append(name)
    if faults:
        raise InputError.of(faults)
    for note, columns in noted.items():
        if columns:
            warnings.warn(NOTES[note].format(listed(columns, 20)), CopistaWarning, stacklevel=3)
    return specs


def _summary(column: "pd.Series[Any]", is_kept: bool) -> tuple[dict[str, Any], str | None]:
    """A column's description without its personal data, and which of `NOTES` applies to it, if any."""
    spec = _describe(column)
    if is_kept or spec["type"] in ("date", "boolean") or "format" in spec:
        return with_dtype(spec, column), None

    name = str(column.name)
    counts = column.value_counts()  # with a Categorical's unused levels, which the space would list too
    if is_identifier(name, counts):
        return with_dtype(_placeholder(spec, counts), column), "identifiers"
    if personal := personal_values(counts):
        rest = column[~column.isin(personal)].reset_index(drop=True)
        if isinstance(rest.dtype, pd.CategoricalDtype):
            rest = rest.cat.remove_categories(personal)
        return with_dtype(_describe(rest), rest), "personal"

    note = None
    if spec["type"] in ("integer", "real") and may_be_serial_numbers(name, counts.index.to_series().astype(float)):
        note = "serials"
    elif spec["type"] == "integer" and is_row_number(counts):
        note = "row numbers"
    return with_dtype(spec, column), note


def _placeholder(spec: dict[str, Any], counts: "pd.Series[int]") -> dict[str, Any]:
    """The description of a constant that stands for a column of identifiers."""
    is_text = any(isinstance(value, str) for value in counts.index)
    missing = {"missing": spec["missing"]} if "missing" in spec else {}
    return {"type": "constant", "value": PLACEHOLDER if is_text else 0, **missing}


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
    elif kind == "string" and (amounts := _describe_amounts(values, len(column))):
        spec = amounts
    else:
        spec = _describe_levels(values)
    # A Categorical with one level in use still has to reach the original as a Categorical.
    if kind != "categorical" and values.nunique() == 1:
        value = values.tolist()[0]
        spec = {"type": "constant", "value": float(value) if kind == "decimal" else value}
    return spec | missing


def _describe_amounts(values: "pd.Series[str]", rows: int) -> dict[str, Any] | None:
    """The description of text such as "$1,200" as numbers, or None if it is other text."""
    picture = find_format(values)
    amounts = read_amounts(values, picture) if picture else None
    if amounts is None:
        return None
    spec = describe_numbers(amounts, rows) | {"format": picture}
    spec.pop("dtype", None)
    return spec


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
