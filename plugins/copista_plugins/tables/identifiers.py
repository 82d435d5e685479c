"""Recognise the columns that identify a person or a record, or hold free text. Their values must not be stored.

Three things tell them: the column's name, the shape of its values, and how seldom those repeat.
"""

import numbers
import re
from decimal import Decimal
from importlib import resources
from typing import Any

import numpy as np
import pandas as pd

from copista_plugins.tables.dates import is_date
from copista_plugins.tables.grid import words_of

PLACEHOLDER = "(text)"

# Patterns for a column's name, once it is in lower case and its words are run together.
PERSON = (
    "(customer|cust|client|user|member|patient|employee|applicant|borrower|person|holder|owner|driver|student|payee"
    "|payer|subscriber|beneficiary|claimant|contact|sender|recipient|agent|officer|manager|doctor|kunden?)"
)
RECORD = "(account|acct|acc|card|policy|loan|claim|order|invoice|transaction|application|contract|case|tax|licen[cs]e)"
NUMBER = "(id|key|no|nr|num|number|nummer|ref|reference)"
NAME = re.compile(rf"(given|family|middle|maiden|nick|fore|vor|nach)?name|.*(first|last|full|sur|{PERSON})name|login")
ADDRESS = re.compile(r".*(street|address(line)?)")
OFFICIAL_NUMBER = re.compile(rf".*(phone|mobile|fax|msisdn|iban|passport|socialsecurity|nationalid){NUMBER}?")
OWN_NUMBER = re.compile(rf".*({PERSON}|{RECORD}){NUMBER}|{PERSON}(code)?|account|acct")
KEY_WORDS = frozenset({"id", "key", "uid", "uuid", "guid", "ref", "ssn", "nino", "nif", "dni", "cpf", "mrn", "tel"})
ROW_NAMES = frozenset({"index", "row", "rowname", "rownames", "rownumber", "unnamed"})
MEASURE = re.compile(
    "amount|amt|price|income|salary|wage|revenue|sales|turnover|value|balance|limit|cost|total|assets|debt|loan|cap$"
    "|cents|bytes|size|population|count$|volume|gdp|time|date|epoch"
)

# Patterns for values. One of the first kind is personal wherever it stands.
PERSONAL = re.compile(
    r"\w@[\w-]+\.\w"  # an e-mail address
    r"|\b[A-Z]{2}[0-9]{2}( ?[A-Z0-9]{4})( ?[0-9]{4}){2}"  # an IBAN
    r"|\b[0-9]{3}-[0-9]{2}-[0-9]{4}\b"  # a social security number
    r"|\b[0-9]{4}([ -]?[0-9]{4}){2}[ -]?[0-9]{3,4}\b(?<!\.[0-9]{15})(?<!\.[0-9]{16})"  # a card's number
    r"|\b[0-9]{3}\)?[-. ][0-9]{3}[-.][0-9]{4}\b|^\+[0-9]([ ()-]*[0-9]){8}"  # a telephone number
)
IDENTIFYING = re.compile(
    r"(?<![0-9.])[0-9]{6}"  # a long number
    r"|^\(?[0-9]{2,5}\)?([-. /][0-9]{2,6}){2,}$|^[0-9]{3}-[0-9]{4}$"  # a number in groups
    r"|^[0-9]{1,3}(\.[0-9]{1,3}){3}$"  # an IP address
    r"|(?i:\b(?=[a-f]*[0-9])[0-9a-f]{12})"  # a UUID or a hash
    r"|[*xX]{4}[ -]?[0-9]{4}"  # a masked number
    r"|^(Mr|Mrs|Ms|Miss|Dr)\.? \w"
    r"|(?i:^[0-9]+\w? \w.* (street|st|road|rd|avenue|ave|lane|drive|way|court|boulevard|blvd)\b)"
)
BAND = re.compile(r"[^0-9]*[0-9]+(000|999|001)?[^0-9]+[0-9]+(000|999)[^0-9]*|[^0-9]*[1-9][0-9]{0,2}0{4,}[^0-9]*")
COMMON_NAMES = frozenset(resources.files(__package__).joinpath("common_names.txt").read_text("utf-8").split())

MANY = 20  # values; a category seldom has more unless they are places or products
SEVERAL = 10
SAMPLE = 1_000  # values are enough to show what kind a column has


def is_identifier(name: str, counts: "pd.Series[int]") -> bool:
    """Whether a column with these counts of its values holds identifiers or free text."""
    values = counts.index[:: max(len(counts) // SAMPLE, 1)].tolist()
    texts = [value for value in values if isinstance(value, str)]
    if len(texts) * 2 > len(values):
        return _is_named_as_one(name, texts, counts) or _are_identifying(texts) or _seldom_repeats(texts, counts)
    if not values or not all(map(_is_whole, values)):
        return False
    digits = [str(abs(int(value))) for value in values]
    return _is_named_as_one(name, digits, counts) or _are_long_numbers(name, counts)


def personal_values(counts: "pd.Series[int]") -> list[str]:
    """The values that are personal even in a column of true categories, such as a stray e-mail address."""
    return [value for value in counts.index if isinstance(value, str) and PERSONAL.search(value)]


def is_row_number(counts: "pd.Series[int]") -> bool:
    """Whether whole numbers never repeat, and lie too close together to be measurements."""
    values = counts.index.to_numpy(float)
    return bool(len(values) >= 30 and counts.max() == 1 and values.max() - values.min() < 3 * len(values))


def _is_whole(value: Any) -> bool:
    is_number = isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool)
    return is_number and float(value).is_integer()


def _is_named_as_one(name: str, texts: list[str], counts: "pd.Series[int]") -> bool:
    """Whether the name is an identifier's, and the values agree: "telephone" may also hold yes and no."""
    words = words_of(name)
    joined = "".join(words)
    are_long = _share(r"([0-9].*){5}", texts) > 0.5
    are_several = len(texts) >= SEVERAL
    if NAME.fullmatch(joined) or (ADDRESS.fullmatch(joined) and are_several):
        return _share(r"(?i)^(yes|no|true|false|[ynft]|none|unknown|[0-9]+)$", texts) < 0.5
    if OFFICIAL_NUMBER.fullmatch(joined):
        return _share(r"([0-9].*){6}", texts) > 0.5
    if OWN_NUMBER.fullmatch(joined):
        may_be_count = "0" in texts and words[-1] in ("no", "nr", "num", "number")  # as in claim_num
        return are_long or (are_several and not may_be_count)

    is_unique = are_several and counts.max() == 1
    if words and (words[0] == "id" or words[-1] in KEY_WORDS):
        # A key such as region_id is a category if its values are short and repeat.
        return is_unique or (are_long and are_several) or (len(words) == 1 and (are_long or len(texts) >= MANY))
    return joined in ROW_NAMES and is_unique


def _are_identifying(texts: list[str]) -> bool:
    """Whether the values have the shapes of addresses, numbers of accounts or names of people."""
    shaped = [text for text in texts if PERSONAL.search(text) or (IDENTIFYING.search(text) and not _is_level(text))]
    if len(shaped) * 2 >= len(texts) and not is_date(shaped[0]):
        return True
    # A prefix and then a serial number, as in C00123 or customer_7.
    if len(texts) >= MANY and _share(r"^[A-Za-z]{1,5}[-_ #]?[0-9]{5}", texts) > 0.5:
        return True
    if len(texts) >= SEVERAL and _share(rf"(?i)^({PERSON}|{RECORD}|id)[-_ #]*[0-9]+$", texts) > 0.5:
        return True
    # The list of names is short, so a quarter of the values is enough. Few places or products reach that.
    named = sum(len(words) <= 4 and not COMMON_NAMES.isdisjoint(words) for words in map(words_of, texts))
    return named >= max(len(texts) / 4, min(len(texts), 2))


def _is_level(text: str) -> bool:
    """Whether long numbers in the text are the ends of a band, as in "100000-249999" or "over 1000000"."""
    return bool(BAND.fullmatch(text))


def _seldom_repeats(texts: list[str], counts: "pd.Series[int]") -> bool:
    """Whether the text has no settled list of levels."""
    # The share of rows whose value occurs once estimates how often a new row brings an unseen value (Good-Turing).
    unseen = (counts == 1).sum() / max(counts.sum(), 1)
    is_long = sum(len(text) > 50 for text in texts) * 2 > len(texts) > 1
    return bool((unseen > 1 / 3 and (len(texts) >= MANY or is_long)) or (unseen == 1 and len(texts) >= SEVERAL))


def _are_long_numbers(name: str, counts: "pd.Series[int]") -> bool:
    """Whether whole numbers look issued and not measured: long, not round, and of one length or nearly in sequence."""
    values = counts.index.to_numpy(float)
    issued = values[values > 0]  # 0 or -1 may stand for none
    if (
        len(issued) < 5
        or len(values) - len(issued) > 2
        or MEASURE.search("".join(words_of(name)).replace("account", ""))
    ):
        return False
    low, high = issued.min(), issued.max()
    if np.mean(issued % 100 == 0) > 0.5 or _are_times(low, high):
        return False
    has_one_length = len(f"{low:.0f}") == len(f"{high:.0f}")
    return bool(low >= 1e9 or (low >= 1e7 and has_one_length) or (low >= 1e5 and is_row_number(counts)))


def _are_times(low: float, high: float) -> bool:
    """Whether the range is one of dates such as 20240131, or of the seconds or their thousandths since 1970."""
    ranges = [(19_000_101, 21_001_231), *((1.1e9 * unit, 2e9 * unit) for unit in (1, 1e3, 1e6, 1e9))]
    return any(first <= low and high <= last for first, last in ranges)


def _share(pattern: str, texts: list[str]) -> float:
    return sum(bool(re.search(pattern, text)) for text in texts) / len(texts)
