"""The columns of a document, as its fields."""

from collections.abc import Iterable
from typing import Any

from copista_plugins.exporters.pmml.markup import element
from copista_plugins.exporters.values import Input, spelled


def field_type(source: Input) -> str:
    """A boolean that can be missing is the text "true" or "false": pypmml reads a frame's missing boolean as false."""
    if source.kind == "boolean":
        return "string" if source.column.missing else "boolean"
    return "string" if source.kind == "text" else "double"


def keys_of(source: Input, codes: Iterable[float]) -> list[Any]:
    """The levels with these codes in the type of the column's field, or these numbers."""
    keys = [source.levels[int(code)] for code in codes] if source.levels else list(codes)
    if source.kind != "boolean":
        return keys
    return [spelled(bool(key)) if field_type(source) == "string" else bool(key) for key in keys]


def data_field(source: Input, is_read: bool) -> str:
    """The declaration of a column. Its levels are listed only if the copy reads it."""
    values = [element("Value", value=key) for key in keys_of(source, range(len(source.levels) * is_read))]
    # Numeric levels are continuous too, as pypmml misreads tests of a categorical number.
    optype = "continuous" if field_type(source) == "double" else "categorical"
    return element("DataField", *values, name=source.name, optype=optype, dataType=field_type(source))


def mining_field(source: Input, is_checked: bool) -> str:
    """If it `is_checked`, a value that the space rules out makes the row's result invalid."""
    if not is_checked or source.column.type == "constant":
        return element("MiningField", name=source.name, invalidValueTreatment="asMissing")
    missing = None if source.column.missing else "returnInvalid"
    return element(
        "MiningField", name=source.name, invalidValueTreatment="returnInvalid", missingValueTreatment=missing
    )
