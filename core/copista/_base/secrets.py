"""Keep tokens and passwords out of messages. Every copista error and warning passes through `without_secrets`."""

import html
import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import quote

_BLANK = "***"

# A message may quote only part of a secret, so any run of this many of its characters is blanked.
_PIECE_LENGTH = 8
_pieces: set[str] = set()
# A shorter secret is blanked only as a whole word, or it would be found inside ordinary words and numbers.
_short_secrets: set[str] = set()

_IN_ADDRESSES = (
    re.compile(r"(?<=://)[^\s/?#:]{0,200}(:\S{0,500})?(?=@)"),  # https://USER:PASSWORD@host
    re.compile(r"(?<=\w:)(?!//)[^\s\"':]{1,500}(?=@[\w\[])"),  # user:PASSWORD@host
    re.compile(r"(?<=[\w/]\?)[\w.%\[\]-]{1,200}=[^\s\"']*"),  # /score?KEY=VALUE
    re.compile(r"(?<=password=)[^\s\"']+", re.IGNORECASE),  # host=db password=PASSWORD
)


def mark_secret(secret: str) -> None:
    """Have this text, such as a token, replaced by *** in every later copista error and warning of this process.

    Passwords and query strings in URLs are blanked in any case.
    """
    in_json = json.dumps(secret)[1:-1]
    spellings = {
        secret,
        in_json,
        in_json.replace("/", "\\/"),
        repr(secret)[1:-1],
        quote(secret, safe=""),
        html.escape(secret),
    }
    for text in filter(None, spellings):
        if len(text) < _PIECE_LENGTH:
            _short_secrets.add(text)
        _pieces.update(text[at : at + _PIECE_LENGTH] for at in range(len(text) - _PIECE_LENGTH + 1))


def without_secrets(value: Any) -> Any:
    """Text with its secrets blanked, or a list or tuple of such text. Any other value is returned as it is."""
    if type(value) in (list, tuple):
        return type(value)(without_secrets(item) if isinstance(item, str) else item for item in value)
    if not isinstance(value, str):
        return value
    text = _without_pieces(value) if _pieces else value
    for secret in tuple(_short_secrets):
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", _BLANK, text)
    for pattern in _IN_ADDRESSES:
        text = pattern.sub(_BLANK, text)
    return text


def _without_pieces(text: str) -> str:
    parts, blanked_until = [], 0
    for at in range(len(text)):
        if text[at : at + _PIECE_LENGTH] in _pieces:
            if at >= blanked_until:
                parts += [text[blanked_until:at], _BLANK]
            blanked_until = at + _PIECE_LENGTH
    return "".join([*parts, text[blanked_until:]])


def blank_exception_chain(error: BaseException | None) -> None:
    """Blank the secrets, in place, in an exception and in all those that a traceback would print with it."""
    waiting, seen = [error], set()
    while waiting:
        if (link := waiting.pop()) is None or id(link) in seen:
            continue
        seen.add(id(link))
        _blank_exception(link)
        waiting += [link.__cause__, link.__context__]
        waiting += [argument for argument in link.args if isinstance(argument, BaseException)]
        waiting += link.exceptions if isinstance(link, BaseExceptionGroup) else []


def _blank_exception(error: BaseException) -> None:
    # Many exceptions build their message from attributes, and not from `args`.
    for name in ("args", "strerror", "filename", "msg", *vars(error)):
        with suppress(Exception):  # an attribute may be absent or read-only, or hold arrays that cannot be compared
            value = getattr(error, name)
            if isinstance(value, str | list | tuple) and (blanked := without_secrets(value)) != value:
                setattr(error, name, blanked)
