"""Keep two processes from working in one folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from copista._base.errors import InputError


@contextmanager
def locked_folder(folder: Path, user: str = "run") -> Iterator[None]:
    """Make the folder if need be, and hold its lock, which a run in that folder holds too. It ends with its process.

    If another process has the lock, it raises `InputError`, which says that another `user` is using the folder.
    """
    lock = filelock.FileLock(folder / "lock", blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"folder: another {user} is using {folder}. Wait for it to end, or use another.") from None
    except OSError as error:
        raise InputError(f"folder: cannot make {folder}: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()
