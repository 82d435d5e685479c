"""`copista components`."""

import importlib.util
import json
import textwrap
import typing
from typing import Any

import attrs
import click

from copista import InputError
from copista.features import described, installed_plugins
from copista.plugin import KINDS, Component, imported


@click.command()
@click.argument("kind", type=click.Choice(list(KINDS)), required=False)
@click.option("--json", "as_json", is_flag=True, help="Print them as JSON.")
def components(kind: str | None, as_json: bool) -> None:
    """List the installed components, with their settings."""
    kinds = [kind] if kind else list(KINDS)
    records = [(record, plugin.package) for plugin in installed_plugins() for record in plugin.components]
    entries = [entry(record, package) for name in kinds for record, package in records if record.kind == name]
    if as_json:
        click.echo(json.dumps(entries))
        return
    for name in kinds:
        click.secho(name, bold=True)
        for listed in (listed for listed in entries if listed["kind"] == name):
            origin = "" if listed["package"] == "copista" else f" From {listed['package']}."
            _line(2, listed["name"], f"{listed['summary']}{origin} {listed['problem'] or ''}")
            for setting in listed["settings"]:
                default = "required" if setting["required"] else f"default {json.dumps(setting['default'])}"
                choices = f"{' | '.join(map(str, setting['choices']))}; " if setting["choices"] else ""
                _line(6, setting["name"], f"{setting['help']} [{choices}{default}]")
        click.echo()


def entry(record: Component, package: str) -> dict[str, Any]:
    settings, problem = [], None
    if not all(map(importlib.util.find_spec, record.requires)):
        problem = f'Needs: pip install "{record.install}"'
    try:
        if attrs.has(cls := imported(record.target)):
            settings = [_setting(field) for field in attrs.fields(cls) if field.init]
    except InputError as error:
        problem = problem or f"Broken: {error}"
    said = {"kind": record.kind, "name": record.name, "summary": record.summary}
    return {**said, "package": package, "problem": problem, "settings": settings}


def _setting(field: "attrs.Attribute[Any]") -> dict[str, Any]:
    required = field.default is attrs.NOTHING
    return {
        "name": field.alias,
        "help": field.metadata.get("help", ""),
        "required": required,
        "default": None if required else _brief(described(field.default)),
        "choices": typing.get_args(field.type) if typing.get_origin(field.type) is typing.Literal else None,
    }


def _brief(default: Any) -> Any:
    """A nested component by its name alone."""
    if isinstance(default, list):
        return [_brief(item) for item in default]
    return default.get("name", default) if isinstance(default, dict) else default


def _line(indent: int, name: str, text: str) -> None:
    head = f"{' ' * indent}{name} ".ljust(24)
    click.echo(textwrap.fill(text.strip(), 110, initial_indent=head, subsequent_indent=" " * 24))
