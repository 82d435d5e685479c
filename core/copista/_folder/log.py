"""The log from which a folder's copy learned. Its answers cost no query, so the journal does not hold them."""

from pathlib import Path

import numpy as np

from copista._base.arrays import Points
from copista._base.documents import check_version
from copista._base.errors import InputError
from copista._folder.records import appending, read_records
from copista._run.replies import Reply
from copista._run.rows import Rows

VERSION = 1
_FILE_NAME = "log.bin"


def keep_log(folder: Path, rows: Rows) -> None:
    """Replace the folder's log with these rows or, if they have no answers, remove it."""
    path, partial = folder / _FILE_NAME, folder / f".{_FILE_NAME}.partial"
    if not rows.has_answers:
        path.unlink(missing_ok=True)
        return
    reply = rows.reply()
    answers = {"labels": reply.labels, "codes": reply.codes} if reply.scores is None else {"scores": reply.scores}
    with appending(partial, 0) as appender:
        appender.append({"kind": "log", "version": VERSION, "points": rows.points, **answers})
    partial.replace(path)


def kept_log(folder: Path) -> tuple[Points, Reply] | None:
    if not (path := folder / _FILE_NAME).exists():
        return None
    records, _ = read_records(path)
    if not records:
        raise InputError(f"{path} is damaged. Restore it from a backup, or remove it to go on without that log.")
    log = records[0]
    check_version(log.get("version"), VERSION, "run's log")
    if "scores" in log:
        return log["points"], Reply([None], np.zeros(len(log["points"]), dtype=np.intp), log["scores"])
    return log["points"], Reply(log["labels"], log["codes"])
