"""Read the levels of each category from an xgboost model.

xgboost would match levels by itself, but 3.1 and 3.2 confuse levels that have letters beyond ASCII. They store a
column's levels as one string of UTF-8, count its offsets in characters, and then keep only that many bytes.
"""

import json
from typing import Any

from .columns import distinct_values, is_categorical, spelling

# The dtype of integer levels, by the number that stands for it in a model's JSON.
_DTYPES = {9: "int8", 10: "uint8", 11: "int16", 12: "uint16", 13: "int32", 14: "uint32", 15: "int64", 16: "uint64"}
_PRIVATE_CHARACTERS = 0xF0000


def stored_levels(booster: Any) -> "list[Any]":
    """A record for each column, or an empty list if the model stores no levels."""
    if not hasattr(booster, "get_categories"):  # before xgboost 3.1
        return []
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    trees = trees.get("gbtree", trees)  # where dart keeps them
    return list(trees["model"].get("cats", {}).get("enc", ()))


def trained_levels(record: Any, column: Any) -> Any:
    """The levels in the order of their codes, or None if the record and the column together do not tell them."""
    import numpy as np

    if not record["values"]:
        return None
    if "offsets" not in record:
        return np.array(record["values"]).astype(_DTYPES[record["type"]])
    values = column.cat.categories if is_categorical(column) else distinct_values(column)
    candidates = {value if isinstance(value, str) else spelling(value) for value in values}
    data, offsets = bytes(value % 256 for value in record["values"]), record["offsets"]
    spans = [(offsets[at], offsets[at + 1]) for at in range(len(offsets) - 1)]

    text = data.decode(errors="ignore")
    by_characters = {text[start:stop] for start, stop in spans if stop <= len(text)}
    by_bytes = [data[start:stop].decode(errors="replace") for start, stop in spans]
    is_whole = len(set(by_bytes)) == len(spans) and not any("\N{REPLACEMENT CHARACTER}" in one for one in by_bytes)
    if is_whole and candidates <= set(by_bytes) and not candidates <= by_characters:
        return by_bytes
    return _completed(text, spans, candidates - by_characters)


def _completed(text: str, spans: "list[tuple[int, int]]", candidates: "set[str]") -> "list[str] | None":
    """The levels, with those that were cut off the end restored from the candidates, or None if that is ambiguous."""
    levels = []
    for position, (start, stop) in enumerate(spans):
        level, length = text[start:stop], stop - start
        fitting = [one for one in candidates if len(one) == length and one.startswith(level)]
        if len(fitting) > 1:
            return None
        # A level that the column lacks needs only its length, and to differ from the others.
        levels.append(fitting[0] if fitting else level.ljust(length, chr(_PRIVATE_CHARACTERS + position)))
    return levels if len(set(levels)) == len(levels) else None
