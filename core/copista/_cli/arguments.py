"""Kinds of argument that several commands take."""

import tomllib
from pathlib import Path
from typing import Any

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
"""The click type of a file that must exist."""


class _Component(click.ParamType):  # type: ignore[type-arg]  # early releases of click take no type here
    """A name, or an inline TOML table that has the name and settings."""

    name = "name"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not str(value).lstrip().startswith("{"):
            return value
        try:
            return tomllib.loads(f"component = {value}")["component"]
        except tomllib.TOMLDecodeError:
            self.fail("settings are a TOML table, such as '{name = \"NAME\", SETTING = 32}'", param, ctx)


COMPONENT = _Component()
"""The click type of a component: its name, or an inline TOML table of its name and settings."""
