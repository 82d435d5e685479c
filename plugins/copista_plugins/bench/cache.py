"""Keep finished work under a key that changes with all that went into it, source code included."""

import hashlib
import importlib.metadata
import inspect
import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import attrs

_LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy", "torch", "xgboost")


@attrs.frozen
class Cache:
    """A file for each key."""

    folder: Path

    def get(self, key: str) -> bytes | None:
        """What was put under the key, if anything."""
        return path.read_bytes() if (path := self.folder / key).exists() else None

    def put(self, key: str, content: bytes) -> None:
        """Store it whole, or not at all."""
        self.folder.mkdir(parents=True, exist_ok=True)
        (partial := self.folder / f"{key}.partial").write_bytes(content)
        partial.replace(self.folder / key)


def key_of(*parts: Any) -> str:
    """A digest of the parts."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:32]


class Sources:
    """Digests of source code. Each file is read once, so an edit during a bench counts from the next."""

    def __init__(self) -> None:
        self._digests: dict[Path, str] = {}
        self._versions = {}
        for library in _LIBRARIES:
            with suppress(importlib.metadata.PackageNotFoundError):
                self._versions[library] = importlib.metadata.version(library)

    def of(self, *objects: Any) -> str:
        """One digest of the packages that define these objects, and the objects in their settings."""
        packages = {name.partition(".")[0] for name in _modules(objects)} | {"copista", "copista_plugins"}
        packages -= {*sys.stdlib_module_names, "sklearn", *self._versions}
        files = {file for name in packages & set(sys.modules) for file in _files(sys.modules[name], set())}
        for file in files - set(self._digests):
            self._digests[file] = hashlib.sha256(file.read_bytes()).hexdigest()
        return key_of(self._versions, sorted(self._digests[file] for file in files))


def _modules(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | tuple | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _modules(item)
    elif inspect.ismodule(value):
        yield value.__name__
    else:
        yield from (base.__module__ for base in type(value).__mro__)
        if attrs.has(type(value)):
            yield from _modules(attrs.astuple(value, recurse=False))


def _files(module: ModuleType, met: set[Path]) -> set[Path]:
    """A package's files; or a lone module's, with the files beside it that it imports."""
    if folders := getattr(module, "__path__", None):
        return {file for folder in folders for file in Path(folder).rglob("*.py") if file.is_file()}
    if not (name := getattr(module, "__file__", None)) or (file := Path(name)) in met:
        return met
    met.add(file)
    for used in map(inspect.getmodule, list(vars(module).values())):
        if used and Path(getattr(used, "__file__", None) or "/").parent == file.parent:
            _files(used, met)
    return met
