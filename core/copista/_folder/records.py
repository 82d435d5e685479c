"""A file of checksummed records that only grows, and that survives a torn last record."""

import json
import math
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from copista._base.errors import CopistaError, InputError
from copista._contracts.fields import Fields

Record: TypeAlias = dict[str, Any]
"""Values that JSON can hold, and arrays."""

_MARK = b"\x89cpj"
_LEAD = struct.Struct("<4sIQI")  # the mark, the length of the JSON, that of the arrays, and the CRC-32 of both


def read_records(path: Path) -> tuple[list[Record], int]:
    """The whole records, and where they end."""
    try:
        content = path.read_bytes() if path.exists() else b""
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    records, end = [], 0
    while found := _record_at(content, end):
        records.append(found[0])
        end = found[1]
    later = end
    while (later := content.find(_MARK, later + 1)) > 0:
        if _record_at(content, later):
            raise InputError(
                f"{path} is damaged at byte {end:,}, before its last record. Restore it from a backup, or cut a copy "
                f"of it to {end:,} bytes, which loses the answers after that."
            )
    if not end and content.strip(b"\0") and not _MARK.startswith(content[: len(_MARK)]):
        raise InputError(f"{path} is not the journal of a run: move it, or use another folder")
    return records, end


def _record_at(content: bytes, start: int) -> tuple[Record, int] | None:
    if len(content) < start + _LEAD.size:
        return None
    mark, text_size, arrays_size, checksum = _LEAD.unpack_from(content, start)
    start += _LEAD.size
    end = start + text_size + arrays_size
    if mark != _MARK or end > len(content) or zlib.crc32(memoryview(content)[start:end]) != checksum or not text_size:
        return None
    record, start = json.loads(content[start : start + text_size], object_hook=_revived), start + text_size
    for name, (dtype, shape) in record.pop("arrays", {}).items():
        record[name] = np.frombuffer(content, dtype, math.prod(shape), start).reshape(shape)
        start += record[name].nbytes
    return record, end


def _stored(fields: Fields) -> dict[str, Any]:
    return {"fields of an answer": fields.pairs}


def _revived(stored: dict[str, Any]) -> Any:
    pairs = stored.get("fields of an answer")
    if not isinstance(pairs, list):
        return stored
    return Fields(tuple((name, tuple(value) if isinstance(value, list) else value) for name, value in pairs))


class Appender:
    def __init__(self, file: FileIO, end: int) -> None:
        self._file, self._end = file, end

    def append(self, record: Record, *, sync: bool = True) -> None:
        """When this returns the record outlives the process and, with `sync`, a loss of power."""
        arrays = {name: value for name, value in record.items() if isinstance(value, np.ndarray)}
        arrays = {name: np.ascontiguousarray(array, array.dtype.newbyteorder("<")) for name, array in arrays.items()}
        plain = {name: value for name, value in record.items() if name not in arrays}
        shapes = {"arrays": {name: [array.dtype.str, array.shape] for name, array in arrays.items()}} if arrays else {}
        text = json.dumps(plain | shapes, separators=(",", ":"), default=_stored).encode()
        parts = [memoryview(text), *(array.reshape(-1).view(np.uint8).data for array in arrays.values())]
        size, checksum = sum(map(len, parts)), 0
        for part in parts:
            checksum = zlib.crc32(part, checksum)
        try:
            self._file.seek(self._end)
            for part in (memoryview(_LEAD.pack(_MARK, len(text), size - len(text), checksum)), *parts):
                while part:
                    part = part[self._file.write(part) :]
            if sync:
                os.fsync(self._file.fileno())
        except OSError as error:
            with suppress(OSError):
                self._file.truncate(self._end)
            raise CopistaError(
                f"cannot write to {self._file.name}: {error.strerror}. "
                "The answers so far are kept: put that right, and the same call goes on."
            ) from error
        self._end += _LEAD.size + size


@contextmanager
def appending(path: Path, end: int) -> Iterator[Appender]:
    """Go on from `end`, dropping what lies past it."""
    try:
        path.touch()
        os.truncate(path, end)
        file = FileIO(path, "r+")
    except OSError as error:
        raise InputError(f"cannot write to {path}: {error.strerror}") from error
    with file:
        yield Appender(file, end)
