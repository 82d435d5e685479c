"""The `copista` command."""

import importlib
import pkgutil
import warnings
from typing import Any

import click

from copista._cli import commands
from copista._errors import CopistaError, CopistaWarning

_COMMANDS = [module.name for module in pkgutil.iter_modules(commands.__path__)]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"{commands.__name__}.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings(action="always", category=CopistaWarning):
            warnings.showwarning = lambda message, *_, **__: click.echo(f"Warning: {message}", err=True)
            try:
                return super().invoke(ctx)
            except CopistaError as error:
                raise click.ClickException(str(error)) from error
            except KeyboardInterrupt:
                click.echo("\nInterrupted.", err=True)
                ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="copista")
def main() -> None:
    """Copy a classifier that you own or may query, from its labels alone.

    Start with: copista demo
    """
