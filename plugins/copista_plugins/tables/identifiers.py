"""Recognise the columns that name a row, or hold its free text, rather than describe it."""

import re
from typing import Any

import pandas as pd

PLACEHOLDER = "(text)"
KEY_NAME = re.compile(r"(?i:(^|[^a-z])(id|key|index|row ?names?|row|unnamed: 0)$|^id[^a-z])|[a-z](Id|ID)$")


def is_unrepeated_text(counts: "pd.Series[int]") -> bool:
    """Whether text with these counts of its values has no settled list of levels."""
    texts = [value for value in counts.index if isinstance(value, str)]
    if len(texts) * 2 <= len(counts):
        return False
    # The share of rows whose value occurs once estimates how often a new row brings an unseen value (Good-Turing).
    unseen = (counts == 1).sum() / counts.sum()
    personal = sum(len(text) > 50 or bool(re.search(r"\w@\w+\.", text)) for text in texts) * 2 > len(texts) > 1
    return bool((unseen > 1 / 3 and (len(texts) >= 20 or personal)) or (unseen == 1 and len(texts) >= 10))


def is_key(name: str, column: "pd.Series[Any]") -> bool:
    """Whether whole numbers that never repeat are named like a key, or lie too close together to be measurements."""
    if len(column) < 10 or column.hasnans or not column.is_unique:
        return False
    return bool(KEY_NAME.search(name)) or (len(column) >= 30 and column.max() - column.min() < 3 * len(column))
