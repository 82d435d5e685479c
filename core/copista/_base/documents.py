"""Reading stored documents, each of which carries the version of its format."""

import tomllib
from pathlib import Path
from typing import Any

from copista._base.errors import InputError


def check_version(version: Any, newest: int, what: str) -> None:
    """Raise `InputError` unless `version` is from 1 to `newest`. `what` names the document, such as "config"."""
    if type(version) is not int or version < 1:
        raise InputError(f"this {what}'s version must be a whole number with no quotes, such as 1; got {version!r:.80}")
    if version > newest:
        raise InputError(f"this {what} has version {version!r}, and this copista reads up to {newest}: upgrade copista")


def read_document(path: Path, newest: int, what: str) -> dict[str, Any]:
    """A TOML file without its "version", which must be at most `newest`. `what` names it in errors, as "config"."""
    document = read_toml(path)
    check_version(document.pop("version", 1), newest, what)
    return document


def read_toml(path: Path) -> dict[str, Any]:
    """The contents of a TOML file, or an `InputError` that says why it cannot be read."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}") from error
