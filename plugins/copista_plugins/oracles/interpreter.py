"""A pickle that another Python opens. That process runs `resident.py`, and the two exchange lines of JSON."""

import json
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import resources
from pathlib import Path
from typing import IO, Any, Literal

import attrs
import pandas as pd

from copista import OracleError
from copista.plugin import RejectedError, setting
from copista_plugins.oracles.base import InFile, Predict
from copista_plugins.oracles.cells import plain_cells
from copista_plugins.oracles.python import named_scores


@attrs.frozen(kw_only=True)
class Interpreter(InFile):
    python: Path = setting(help="the Python of the environment that made the pickle: 3.6 or later")
    modules: Path | None = setting(None, help="the folder with the pickle's own modules; by default its own")
    main: str | None = setting(None, help="a module with the classes that were pickled from __main__")
    inputs: Literal["frame", "matrix"] = setting("frame", help="whether the model takes a pandas frame or an array")
    timeout: float = setting(600.0, help="seconds that loading, or one batch, may take", above=0)

    def _faults(self) -> Iterator[str]:
        yield from super()._faults()
        if not shutil.which(self.python) and not shutil.which(self.python.absolute()):
            yield f"python: there is no program {self.python}. Give the environment's own, such as env/bin/python"
        if self.modules and not self.modules.is_dir():
            yield f"modules: there is no folder {self.modules}"

    @contextmanager
    def _connection(self) -> Iterator[Predict]:
        source = resources.files(__package__).joinpath("resident.py").read_text(encoding="utf-8")
        # -E keeps this environment's PYTHONPATH from the other's libraries.
        args = [shutil.which(self.python) or str(self.python.absolute()), "-E", "-c", source]
        with tempfile.TemporaryFile() as log:
            try:
                process = subprocess.Popen(args, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
            except OSError as error:
                raise OracleError(f"cannot start {self.python}: {error.strerror}") from error
            try:
                channel = _Channel(process, log, self.timeout)
                self._load(channel)
                yield lambda frame: self._predict(channel, frame)
            finally:
                process.kill()
                with suppress(OSError):
                    process.communicate()

    def _load(self, channel: "_Channel") -> None:
        paths = {"path": str(self.path), "modules": str(self.modules or self.path.parent)}
        reply = channel.exchange({**paths, "main": self.main, "inputs": self.inputs, "scores": bool(self.decision)})
        if "error" in reply:
            raise OracleError(
                f"{self.python} cannot open {self.path}:\n{reply['error']}\n"
                'For a class of your own, set modules to its folder; for one from "__main__", set main to its module.'
            )

    def _predict(self, channel: "_Channel", frame: pd.DataFrame) -> Any:
        reply = channel.exchange([_described(str(name), column) for name, column in frame.items()])
        if "error" in reply:
            raise RejectedError(
                f"the original failed on a batch of {len(frame):,} rows:\n{reply['error']}\n"
                'Check the space\'s columns, types and levels. For a model fitted on an array, set inputs = "matrix".'
            )
        return named_scores(reply["answer"], reply["classes"]) if self.decision else reply["answer"]


def _described(name: str, column: "pd.Series[Any]") -> dict[str, Any]:
    """A column, with what the other side needs to give it the same dtype."""
    described = {"name": name, "cells": plain_cells(column), "dtype": "object"}
    if isinstance(column.dtype, pd.CategoricalDtype):
        return {**described, "dtype": "category", "levels": column.dtype.categories.tolist()}
    if column.dtype.kind == "M":
        return {**described, "dtype": "datetime", "zone": column.dt.tz and str(column.dt.tz)}
    if column.dtype.kind in "biuf":
        return {**described, "dtype": "float64" if column.hasnans else column.to_numpy().dtype.name}
    return {**described, "dtype": "date"} if pd.api.types.infer_dtype(column) == "date" else described


@attrs.frozen
class _Channel:
    process: "subprocess.Popen[bytes]"
    log: IO[bytes]
    timeout: float
    _turn: threading.Lock = attrs.field(factory=threading.Lock)

    def exchange(self, message: Any) -> Any:
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        line, alarm = b"", threading.Timer(self.timeout, self.process.kill)
        alarm.daemon = True
        with self._turn, suppress(BrokenPipeError):
            alarm.start()
            try:
                self.process.stdin.write(json.dumps(message).encode() + b"\n")
                self.process.stdin.flush()
                # A site's start-up code may print before the resident has taken the stream.
                while (line := self.process.stdout.readline()) and not line.startswith(b'{"copista"'):
                    pass
            finally:
                alarm.cancel()
        if line.endswith(b"\n"):
            return json.loads(line)["copista"]
        status = self.process.wait()
        self.log.seek(0)
        words = self.log.read()[-2_000:].decode(errors="replace").strip()
        cause = f"or took over its timeout of {self.timeout:g} s" if status == -9 else f"with status {status}"
        raise OracleError(f"the other Python ended, {cause}. {words}".strip())
