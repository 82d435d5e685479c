"""A hook for mkdocs: fills each `<!-- generated: NAME -->` of the reference pages from the code."""

import importlib
import inspect
import json
import re
import typing
from collections.abc import Iterable, Iterator
from typing import Any

import attrs
import click
import griffe

import copista
from copista._contracts.components import KINDS
from copista._registry.plugins import registry
from copista._space.document import _TYPES
from copista_plugins.bench.spec import Keys
from copista_plugins.cli.components import entry
from copista_plugins.cli.config import _KEYS
from copista_plugins.cli.shell import main


def on_page_markdown(markdown: str, **_: Any) -> str:
    parts = {"components": components, "commands": commands, "run": run, "columns": columns, "bench": bench}

    def generated(mark: re.Match[str]) -> str:
        return "\n\n".join(parts[mark[1]]() if mark[1] in parts else module(mark[1]))

    return re.sub(r"<!-- generated: (\S+) -->", generated, markdown)


def components() -> Iterator[str]:
    for kind in KINDS:
        yield f"## {kind}"
        for record, package in registry().records:
            if (record.kind, package) == (kind, "copista"):
                yield f"### `{record.name}` {{#{kind}-{record.name}}}"
                yield record.summary + (f" Needs `{record.install}`." if record.install else "")
                rows = [
                    (one["name"], _default(one["required"], one["default"]), _meaning(one["help"], one["choices"]))
                    for one in entry(record, package)["settings"]
                ]
                yield _table(("Setting", "Default", "Meaning"), rows) if rows else ""


def commands() -> Iterator[str]:
    root = click.Context(main, info_name="copista", terminal_width=100, max_content_width=100)
    for name in main.list_commands(root):
        command = main.get_command(root, name)
        yield f"## {name}\n\n```text\n{command.get_help(click.Context(command, root, name))}\n```"


def run() -> Iterator[str]:
    sections = griffe.Docstring(inspect.getdoc(copista.copy)).parse("google", warnings=False)
    said = {one.name: one.description for part in sections if part.kind == "parameters" for one in part.value}
    yield _table(("Key", "Meaning"), [(key, said[key]) for key in _KEYS])


def columns() -> Iterator[str]:
    for name, cls in _TYPES.items():
        yield f"### `{name}`"
        yield _fields(field for field in attrs.fields(cls) if field.init and field.name != "name")


def bench() -> Iterator[str]:
    yield _fields(attrs.fields(Keys))


def module(name: str) -> Iterator[str]:
    yield f"## `{name}`"
    yield from (f"::: {name}.{member}" for member in importlib.import_module(name).__all__)


def _fields(fields: Iterable[Any]) -> str:
    rows = []
    for field in fields:
        choices = typing.get_args(field.type) if typing.get_origin(field.type) is typing.Literal else None
        default = _default(field.default is attrs.NOTHING, field.default)
        rows.append((field.alias, default, _meaning(field.metadata.get("help", ""), choices)))
    return _table(("Key", "Default", "Meaning"), rows)


def _default(required: bool, value: Any) -> str:
    return "required" if required else "" if value in (None, (), [], {}) else f"`{json.dumps(value)}`"


def _meaning(help: str, choices: Any) -> str:
    return f"{help}: {', '.join(f'`{choice}`' for choice in choices)}" if choices else help


def _table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = [header, ("---",) * len(header), *((f"`{name}`", *rest) for name, *rest in rows)]
    return "\n".join(f"| {' | '.join(' '.join(cell.split()) for cell in line)} |" for line in lines)
