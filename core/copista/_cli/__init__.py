"""The `copista` command: a shell that lists the plugins' commands, and imports one when it is run."""

import pkgutil
import warnings
from typing import Any

import click

from copista._base.errors import CopistaError, CopistaWarning
from copista._cli.hints import with_flags
from copista._registry.hooks import Command
from copista._registry.plugins import commands, target_of

_OWN = (
    Command("components", "List the installed components, with their settings.", f"{__name__}.components:components"),
    Command("run", "Copy an original, and say how faithful the copy is.", f"{__name__}.run:run"),
)


def _known() -> list[tuple[Command, str]]:
    return [*((record, "copista") for record in _OWN), *commands()]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({record.name for record, _ in _known()})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if (target := target_of(cmd_name, "command", _known())) is None:
            return None
        try:
            command: click.Command = pkgutil.resolve_name(target)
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
