"""A run's TOML config: the arguments of `copista.copy` under the same names."""

from pathlib import Path
from typing import Any

import attrs

from copista import InputError
from copista.features import installed_plugins, read_document, suggestion
from copista.plugin import Settings

VERSION = 1
_KEYS = [name for name in attrs.fields_dict(Settings) if name not in ("progress", "added")]
_KEYS += [record.name for plugin in installed_plugins() for record in plugin.settings]


def read_config(path: Path) -> tuple[dict[str, Any], list[str]]:
    """The arguments, and a fault for each key that is none. Paths are taken from the config's own folder."""
    config = read_document(path, VERSION, "config")
    if "oracle" in config:  # as on the command line
        if "original" in config:
            raise InputError(f"{path} has both oracle and original, which are two names for one key")
        config["original"] = config.pop("oracle")
    faults = [f"{key}: no such key.{suggestion(key, [*_KEYS, 'oracle'])}" for key in config if key not in _KEYS]

    def anchor(table: dict[str, Any], key: str) -> None:
        if isinstance(table.get(key), str):
            table[key] = str(path.parent / Path(table[key]).expanduser())

    for key in ("space", "rows", "test_rows", "folder"):
        anchor(config, key)
    if isinstance(original := config.get("original"), dict):
        anchor(original, "path")
        for record in (record for plugin in installed_plugins() for record in plugin.components):
            if (record.kind, record.name) == ("oracle", original.get("name")) and record.in_folder:
                original.update(record.in_folder(original, path.parent))
    elif isinstance(original, str) and "." in original and ":" not in original:
        anchor(config, "original")
    return {key: value for key, value in config.items() if key in _KEYS}, faults
