"""Reach the runtimes in which exports are checked."""

import importlib
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from copista import CopistaError
from copista.plugin import NoRuntimeError


def library(name: str, extra: str) -> Any:
    """Import a runtime, or say which extra installs it."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise NoRuntimeError(f'{name} is not installed. Get it with: pip install "copista[{extra}]"') from error


@contextmanager
def reported(failure: type[Exception], runtime: str) -> Iterator[None]:
    """Turn a runtime's own exceptions into an error that says that the check failed."""
    try:
        yield
    except failure as error:
        raise _failed(runtime, f"{error!s:.1000}") from error


def output_of(command: Sequence[Any], given: bytes = b"", folder: Path | None = None) -> bytes:
    """Run a program with `given` as its input, and return what it prints."""
    with reported(OSError, command[0]):
        done = subprocess.run(command, input=given, capture_output=True, cwd=folder)
    if done.returncode:
        raise _failed(command[0], done.stderr.decode(errors="replace")[-1000:] or f"exit status {done.returncode}")
    return done.stdout


def _failed(runtime: str, said: str) -> CopistaError:
    return CopistaError(f"the export was not written, because its check failed in {runtime}: {said.strip()}")
