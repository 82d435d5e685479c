"""Tokens and passwords are blanked in every error and warning."""

import json
import pickle
import subprocess
import traceback
import warnings
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import copista
from copista._base.secrets import mark_secret

TOKEN = 'qZ7/xK"9+vW2=jH4/mB6'
mark_secret(TOKEN)


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        (f"Bearer {TOKEN} has expired", "Bearer *** has expired"),
        (json.dumps({"key": TOKEN}).replace("/", "\\/"), '{"key": "***"}'),
        (f"sent {quote(TOKEN, safe='')}.", "sent ***."),
        ('cannot reach "https://me:p@ss/1@host/score?key=abc&v=2"', 'cannot reach "https://***@host/score?***"'),
        ("postgresql://abc123@db/loans is down", "postgresql://***@db/loans is down"),
        ('no oracle "me:abc123@host/score"', 'no oracle "me:***@host/score"'),
        ("host=db password=abc123 port=1", "host=db password=*** port=1"),
    ],
)
def test_a_message_loses_its_secrets_and_nothing_else(message, shown):
    assert str(copista.OracleError(message)) == shown
    assert copista.InputError(message).faults == [shown]
    assert copista.InputError.of([message, "other"]).faults == [shown, "other"]
    assert str(pickle.loads(pickle.dumps(copista.InputError(message)))) == shown
    with pytest.warns(copista.CopistaWarning) as caught:
        warnings.warn(message, copista.CopistaWarning, stacklevel=1)
    assert str(caught[0].message) == shown


@pytest.mark.parametrize(
    "message",
    ['Did you mean "age"? x=1', "tcp://127.0.0.1:8786: refused", "ask: me@example.com", 'cannot import "rules:decide"'],
)
def test_ordinary_messages_stay_whole(message):
    assert str(copista.CopistaError(message)) == message


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, len(TOKEN) - 8), st.integers(8, len(TOKEN)))
def test_a_secret_that_was_cut_short_is_blanked_too(start, length):
    assert str(copista.CopistaError(f"got <{TOKEN[start : start + length]}>")) == "got <***>"


def test_a_short_secret_is_blanked_only_as_a_whole_word():
    mark_secret("zq9")
    assert str(copista.CopistaError("zq9 is not azq9")) == "*** is not azq9"


@pytest.mark.parametrize(
    "failure",
    [
        lambda: KeyError(TOKEN),
        lambda: OSError(2, f"no {TOKEN}", f"/keys/{TOKEN}"),
        lambda: subprocess.CalledProcessError(1, ["score", "--token", TOKEN]),
        lambda: ExceptionGroup("several", [ValueError(TOKEN)]),
        lambda: ConnectionError(ValueError("https://me:mB6@host/")),
    ],
)
def test_the_causes_in_a_traceback_are_blanked(quick, square, failure):
    def original(rows):
        try:
            raise failure()
        except Exception as error:
            raise RuntimeError("scoring failed") from error

    with pytest.raises(copista.OracleError) as caught:
        quick(original, square)
    printed = "".join(traceback.format_exception(caught.value))
    assert "***" in printed
    assert "mB6" not in printed
