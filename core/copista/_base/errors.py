"""What copista raises and warns with."""

import difflib
import sys
from collections.abc import Iterable, Sequence
from typing import Self

from copista._base.secrets import blank_exception_chain, without_secrets


class CopistaError(Exception):
    """A failure whose message names the cause. The command line prints it without a traceback.

    Tokens and passwords are blanked in its message, and in the exceptions that led to it.
    """

    def __init__(self, *args: object) -> None:
        super().__init__(*without_secrets(args))
        blank_exception_chain(sys.exception())


class InputError(CopistaError, ValueError):
    """A setting, space, table or file is wrong."""

    faults: Sequence[str]

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.faults = [str(self)]

    @classmethod
    def of(cls, faults: Sequence[str]) -> Self:
        """One error that lists every fault."""
        listed = "".join(f"\n  - {fault}" for fault in faults)
        error = cls(faults[0] if len(faults) == 1 else f"{len(faults)} faults:{listed}")
        error.faults = without_secrets(list(faults))
        return error


class OracleError(CopistaError):
    """The original failed, or did not give one answer for each row."""


class CopistaWarning(UserWarning):
    """The work went on, but its result may not be what was wanted."""

    def __init__(self, *args: object) -> None:
        super().__init__(*without_secrets(args))


def suggestion(word: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or nothing when none is near."""
    by_case = {name.casefold(): name for name in known}
    near = difflib.get_close_matches(str(word).casefold(), by_case, n=1)
    return f' Did you mean "{by_case[near[0]]}"?' if near else ""
