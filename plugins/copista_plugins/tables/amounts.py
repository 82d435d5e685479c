"""Amounts of money and percentages that are written as text, such as "$1,200" and "17.35%"."""

import re
from collections import Counter

import pandas as pd

from copista import InputError, Space
from copista_plugins.tables.numbers import CURRENCIES

CURRENCY_CODES = "USD|EUR|GBP|JPY|CNY|INR|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|BRL|MXN|ZAR|kr|zł"
SIGN = rf"(?:[A-Z]{{0,2}}[{CURRENCIES}]|{CURRENCY_CODES})"
AMOUNT = re.compile(
    rf"[-+(]?(?P<before>{SIGN}\s?)?(?P<minus>-)?\(?(?P<digits>\.?[0-9](?:[0-9.,'\s]*[0-9])?)(?P<after>\s?(?:{SIGN}|%))?\)?"
)


def find_format(texts: "pd.Series[str]") -> str | None:
    """The `format` of a column of amounts that have one sign, such as "$#,##0.00". None for any other text."""
    amounts = []
    for text in texts.unique():
        if not (found := AMOUNT.fullmatch(text.strip())):
            return None
        amounts.append(found)
    # A few cells, such as "0", may lack the sign.
    signs = Counter((found["before"] or "", found["after"] or "") for found in amounts)
    del signs["", ""]
    if len({(before.strip(), after.strip()) for before, after in signs}) != 1 or signs.total() * 2 < len(amounts):
        return None
    ((before, after), _), *_ = signs.most_common()
    minus = "-" if any(found["minus"] for found in amounts) else ""
    return before + minus + _picture([found["digits"] for found in amounts], is_euro="€" in before + after) + after


def _picture(numbers: list[str], is_euro: bool) -> str:
    """How the digits are grouped, and the most decimals that any number has."""
    shows_comma = any(re.search(r",([0-9]{1,2}|[0-9]{4,})$|\..*[.,]|^0,", number) for number in numbers)
    shows_point = any(re.search(r"\.([0-9]{1,2}|[0-9]{4,})$|,.*[.,]|^0\.", number) for number in numbers)
    # Where no number shows which mark is the decimal one, "1.200 €" has thousands, and so has "$1,200".
    has_points = any("." in number for number in numbers)
    point = "," if shows_comma or (is_euro and has_points and not shows_point) else "."

    wholes, _, fractions = zip(*(number.partition(point) for number in numbers), strict=True)
    thousands = re.search(r"[^0-9]", "".join(wholes))
    decimals = max(map(len, fractions))
    return (f"#{thousands[0]}##0" if thousands else "0") + (point + "0" * decimals if decimals else "")


def read_amounts(texts: "pd.Series[str]", picture: str) -> "pd.Series[float] | None":
    """The numbers that a space reads from text in this `format`, or None if it refuses a cell."""
    try:
        space = Space.from_dict({"it": {"type": "real", "min": 0, "max": 0, "format": picture}})
        return pd.Series(space.encode(texts.to_frame("it"))[:, 0], texts.index, name=texts.name)
    except InputError:
        return None
