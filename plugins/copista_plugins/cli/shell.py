"""The `copista` command: a shell that lists the plugins' commands, and imports one when it is run."""

import pkgutil
import warnings
from typing import Any

import click

from copista import CopistaError, CopistaWarning
from copista.features import installed_plugins
from copista.plugin import Command
from copista_plugins.cli.hints import with_flags


def _known() -> list[tuple[Command, str]]:
    """Each command, with the package that brought it."""
    return [(record, plugin.package) for plugin in installed_plugins() for record in plugin.commands]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({record.name for record, _ in _known()})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if not (found := [(record, package) for record, package in _known() if record.name == cmd_name]):
            return None
        if len(found) > 1:
            rivals = " and ".join(package for _, package in found)
            raise CopistaError(f'{rivals} both have a command "{cmd_name}". Uninstall one of them.')
        try:
            command: click.Command = pkgutil.resolve_name(found[0][0].target)
        except Exception as error:
            raise CopistaError(f'the command "{cmd_name}" is broken: {type(error).__name__}: {error}') from error
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(sorted((record.name, record.summary) for record, _ in _known()))

    def invoke(self, ctx: click.Context) -> Any:
        shown: set[str] = set()

        def show_once(message: Warning | str, *_: Any, **__: Any) -> None:
            if str(message) not in shown:
                shown.add(str(message))
                click.echo(f"Warning: {with_flags(str(message), ctx)}", err=True)

        with warnings.catch_warnings(action="always", category=CopistaWarning):
            warnings.showwarning = show_once
            try:
                return super().invoke(ctx)
            except CopistaError as error:
                raise click.ClickException(with_flags(str(error), ctx)) from error
            except KeyboardInterrupt:
                click.echo("\nInterrupted.", err=True)
                ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="copista")
def main() -> None:
    """Copy a classifier that you own or may query, from its answers alone.

    Start with: copista demo
    """
