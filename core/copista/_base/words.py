"""Labels, names and shares as they are written in messages and summaries."""

import json
import textwrap
from typing import Any


def quoted(value: Any) -> str:
    """A label or a level. Text is quoted, so that it cannot pass for a number or for the words around it."""
    return printable(json.dumps(value, ensure_ascii=False)) if isinstance(value, str) else str(value)


def printable(text: str) -> str:
    """The text on one line, with an escape for each character that a terminal would act on."""
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in text)


def percent(share: float) -> str:
    """A share as a percentage, with more digits where rounding would make it look like 0% or 100%."""
    return f"{share:.2%}" if share in (0, 1) or 5e-5 < share < 1 - 5e-5 else f"{share:.4%}"


def wrapped(text: str) -> str:
    """A paragraph, broken into lines of the width that copista's summaries have."""
    return textwrap.fill(text.strip(), 100)
