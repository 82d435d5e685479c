"""Draft a space from what an original's own file declares of its inputs."""

import json
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from copista import InputError
from copista.plugin import resolve
from copista_plugins.tables.reading import check_dropped


def declared_columns(path: Path, inputs: Sequence[str], drop: Collection[str]) -> dict[str, dict[str, Any]] | None:
    """None if the file is to be read as a table of rows. Each of `inputs` is "NAME=CELL", or a defined name."""
    cells = {name: cell or name for name, _, cell in (one.partition("=") for one in inputs)}
    try:
        columns = resolve("oracle", {"name": "excel", "path": path, "inputs": cells} if cells else path).draft_columns()
    except InputError:  # no oracle takes the file, or a workbook of rows is read without the libraries to calculate it
        if cells or path.suffix.lower() in (".pmml", ".xlsm"):
            raise
        return None
    if columns:
        check_dropped(str(path), list(columns), drop)
    return columns and {name: column for name, column in columns.items() if name not in drop}


def lacking_keys(column: Mapping[str, Any]) -> list[str]:
    needed = {"boolean": [], "categorical": ["levels"]}.get(column["type"], ["min", "max"])
    return [key for key in needed if key not in column]


def draft_text(columns: Mapping[str, Mapping[str, Any]]) -> str:
    """TOML with a comment in the place of each key that is lacking."""
    lines = []
    for name, column in columns.items():
        lines += [f"[columns.{json.dumps(name, ensure_ascii=False)}]"]
        lines += [f"{key} = {json.dumps(value, ensure_ascii=False, default=str)}" for key, value in column.items()]
        lines += [*(f"# {key} = " for key in lacking_keys(column)), ""]
    return "\n".join(lines)
