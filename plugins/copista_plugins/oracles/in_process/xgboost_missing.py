"""Find the number that stood for a missing value in training, which neither xgboost's files nor its Booster keep."""

import json
from collections.abc import Callable
from typing import Any

from .columns import listed

_REMEDY = 'Set the oracle\'s missing to the number that xgboost was given, or to "nan" if it was given none.'


def lost_missing_code(booster: Any, names: "list[str]", specials: Any, warn: "Callable[[str], None]") -> Any:
    """The special value that the space has where the model was trained on missing values, or None.

    `specials` has an entry for each column of the space, in order: its special values and its highest value, or None if
    it may be missing.
    """
    columns = names if set(names) <= set(specials) else list(specials)
    splits = {columns[at]: some for at, some in _splits(booster).items() if at < len(columns)}
    codes = {name: specials[name] and specials[name][0] for name in splits}
    trained = [name for name, some in splits.items() if _met_missing(some, specials[name])]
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


def _met_missing(splits: "set[tuple[float, bool]]", described: Any) -> bool:
    """Otherwise every split sends missing values the same way, and none lies at twice the highest value.

    That is where xgboost puts a split that parts the missing values from all the others.
    """
    beyond = described[1] + 0.9 * abs(described[1]) if described and described[0] else float("inf")
    return len({is_left for _, is_left in splits}) == 2 or any(cut > beyond and not is_left for cut, is_left in splits)


def _splits(booster: Any) -> "dict[int, set[tuple[float, bool]]]":
    """For each column that is split as a number, by position: each threshold, and whether missing goes left."""
    splits: dict[int, set[tuple[float, bool]]] = {}
    positions = {name: at for at, name in enumerate(booster.feature_names or ())}
    nodes = [json.loads(tree) for tree in booster.get_dump(dump_format="json")]
    while nodes:
        node = nodes.pop()
        nodes.extend(node.get("children", ()))
        if "missing" in node and isinstance(node.get("split_condition"), (int, float)):
            at = positions[node["split"]] if positions else int(str(node["split"]).lstrip("f"))
            splits.setdefault(at, set()).add((node["split_condition"], node["missing"] == node["yes"]))
    return dict(sorted(splits.items()))
