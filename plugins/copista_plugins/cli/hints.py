"""A message names a setting as Python does. On the command line it should name the flag."""

import re

import click

HAS_CONFIG = "copista.has_config"
"""A key of the context's `meta`. It is true if a fault may be about a key of a config, and not about a flag."""

_MENTION = re.compile(
    r"""
    "[^"\n]*" | '[^'\s]*'                                               # quoted text is the user's own
    | (?:^|(?<=^\ \ -\ )) (?P<key>\w+) (?=:\ )                          # the setting that a fault is about
    | (?<![^\s(]) (?P<name>\w+) (?:=(?P<value>"\w+"|\w+))? (?=[.,:;)]?(?:\s|$))
    """,
    re.VERBOSE | re.MULTILINE,
)


def with_flags(message: str, ctx: click.Context) -> str:
    """The message with `learn_from="scores"` as `--learn-from scores`, and `max_calls` as `--max-calls`."""
    assert isinstance(ctx.command, click.Group)
    command = ctx.command.get_command(ctx, ctx.invoked_subcommand) if ctx.invoked_subcommand else None
    options = {option.name: option for option in (command or ctx.command).params if isinstance(option, click.Option)}
    has_config = ctx.meta.get(HAS_CONFIG)

    def as_flag(found: re.Match[str]) -> str:
        name, value = found["key"] or found["name"], found["value"]
        # A plain word such as "rows" is a setting only where it leads a fault or has a value.
        if name not in options or (has_config if found["key"] else not (value or "_" in name)):
            return found[0]
        option = options[name]
        if value == "False" and option.secondary_opts:
            return option.secondary_opts[0]
        if value is None or (value == "True" and option.is_flag):
            return option.opts[0]
        return found[0] if option.is_flag else f"{option.opts[0]} " + value.strip('"')

    return _MENTION.sub(as_flag, message)
