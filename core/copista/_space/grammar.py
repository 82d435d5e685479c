"""The grammar that constraints and derived columns share. Text is parsed into a tree, and is never run."""

import ast
import datetime
import re
from collections.abc import Sequence
from functools import lru_cache

import attrs

from copista._base.errors import InputError, suggestion
from copista._space.dates import DAY, seconds_since_1970

OPERATORS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_MOST_CHARACTERS = 400
# Quoted text is matched too, so that a backtick inside it does not start a column name.
_QUOTED = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`([^`]*)`""")


@attrs.frozen
class Parsed:
    """The tree of one constraint or derived column."""

    text: str
    tree: ast.expr
    backticked: dict[str, str]
    """The column name behind each identifier that stands in for a name in backticks."""

    def name(self, node: ast.Name) -> str:
        """The column name that a node stands for."""
        return self.backticked.get(node.id, node.id)

    def position(self, node: ast.Name, names: Sequence[str]) -> int:
        """The position among `names` of the column that a node stands for."""
        name = self.name(node)
        if name not in names:
            raise self.fault(f'there is no column "{name}".{suggestion(name, names)}')
        return names.index(name)

    def fault(self, cause: str) -> InputError:
        """An error that quotes the text."""
        return InputError(f'in "{self.text}", {cause}')


@lru_cache(maxsize=1024)
def parse(text: str, allowed: str) -> Parsed:
    """Parse the text. `allowed` is a sentence on what it may hold, for the error."""
    if len(text) > _MOST_CHARACTERS:
        raise InputError(f"must have at most {_MOST_CHARACTERS} characters; got {len(text):,}")
    backticked: dict[str, str] = {}

    def stand_in(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        identifier = f"__quoted_{len(backticked)}"
        backticked[identifier] = match[1]
        return f" {identifier} "

    try:
        tree = ast.parse(_QUOTED.sub(stand_in, text).strip(), mode="eval").body
    except (SyntaxError, ValueError) as error:
        hint = "Put a column name that has spaces or signs in `backticks`."
        raise InputError(f'cannot read "{text}". {allowed}. {hint}') from error
    return Parsed(text, tree, backticked)


def literal_number(node: ast.expr) -> float | None:
    """The value of a number, or of a quoted date in days since 1970. None for any other node."""
    match node:
        case ast.Constant(int() | float() as value) if abs(value) < 1e308:
            return float(value)
        case ast.Constant(str() as text):
            try:
                return seconds_since_1970(datetime.datetime.fromisoformat(text)) / DAY
            except ValueError:
                return None
    return None
