"""Find the number that stood for a missing value in training, which neither xgboost's files nor its Booster keep."""

import json
from collections.abc import Callable
from typing import Any

from .columns import listed

_REMEDY = 'Set the oracle\'s missing to the number that xgboost was given, or to "nan" if it was given none.'


def lost_missing_code(booster: Any, names: "list[str]", specials: Any, warn: "Callable[[str], None]") -> Any:
    """The special value that the space has where the model was trained on missing values, or None.

    `specials` has an entry for each column of the space, in order: its special values, or None if it may be missing.
    """
    columns = names if set(names) <= set(specials) else list(specials)
    directions = _directions_of_missing(booster)
    codes = {columns[at]: specials[columns[at]] for at in directions if at < len(columns)}
    # In a column that training never saw missing, every split sends missing values the same way.
    trained = [columns[at] for at, ways in directions.items() if len(ways) == 2 and at < len(columns)]
    if any(codes[name] is None for name in trained):
        return None
    candidates = [set(codes[name]) for name in trained if codes[name]]
    shared = set.intersection(*candidates) if candidates else set()
    if len(shared) == 1:
        (code,) = shared
        warn(
            f"{code:g} is read as missing: the xgboost model was trained on missing values in {listed(trained)}, "
            f"where the space has that code instead. If that is wrong, say so. {_REMEDY}"
        )
        return code
    coded = [name for name in codes if codes[name]]
    if coded:
        warn(f"xgboost has not kept whether a special value of {listed(coded)} stood for missing. {_REMEDY}")
    return None


def _directions_of_missing(booster: Any) -> "dict[int, set[bool]]":
    """For each column that is split as a number, by position: whether its splits send a missing value to the left."""
    directions: dict[int, set[bool]] = {}
    positions = {name: at for at, name in enumerate(booster.feature_names or ())}
    nodes = [json.loads(tree) for tree in booster.get_dump(dump_format="json")]
    while nodes:
        node = nodes.pop()
        nodes.extend(node.get("children", ()))
        if "missing" in node and isinstance(node.get("split_condition"), (int, float)):
            at = positions[node["split"]] if positions else int(str(node["split"]).lstrip("f"))
            directions.setdefault(at, set()).add(node["missing"] == node["yes"])
    return dict(sorted(directions.items()))
