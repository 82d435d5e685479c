"""A model that another Python opens. It runs `interpreter_program`, and the two exchange lines of JSON."""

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
from copista_plugins.oracles import in_process
from copista_plugins.oracles.base import InFile, Predict
from copista_plugins.oracles.in_process.model_files import format_of
from copista_plugins.oracles.interpreter_frames import described
from copista_plugins.oracles.python import OfModel, scores_by_class, warn


@attrs.frozen(kw_only=True)
class Interpreter(InFile, OfModel):
    """Asks a pickle, or a booster's own file, in the environment that made it. One process answers every batch."""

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
        source = _source(__package__, "interpreter_program")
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
        reply = channel.exchange(
            {
                "sources": [(name, _source(in_process.__name__, name)) for name in in_process.MODULES],
                "path": str(self.path),
                "format": format_of(self.path),
                "modules": str(self.modules or self.path.parent),
                "main": self.main,
                "inputs": self.inputs,
                "asking": self._asking,
            }
        )
        if "error" in reply:
            raise OracleError(
                f"{self.python} cannot open {self.path}:\n{reply['error']}\n"
                'For a class of your own, set modules to its folder; for one from "__main__", set main to its module.'
            )

    def _predict(self, channel: "_Channel", frame: pd.DataFrame) -> Any:
        reply = channel.exchange(described(frame))
        if "mismatch" in reply:
            raise OracleError(reply["mismatch"])
        if "error" in reply:
            raise RejectedError(
                f"the original failed on a batch of {len(frame):,} rows:\n{reply['error']}\n"
                'Check the space\'s columns, types and levels. For a model fitted on an array, set inputs = "matrix".'
            )
        for message in reply["warnings"]:
            warn(message)
        return scores_by_class(reply["answer"], reply["classes"], reply["score_kind"], self)


def _source(package: str, module: str) -> str:
    return resources.files(package).joinpath(f"{module}.py").read_text(encoding="utf-8")


@attrs.frozen
class _Channel:
    """The pipes to the other Python. It takes one message at a time, and is killed if it takes too long."""

    process: "subprocess.Popen[bytes]"
    log: IO[bytes]
    timeout: float
    _lock: threading.Lock = attrs.field(factory=threading.Lock)

    def exchange(self, message: Any) -> Any:
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        line, alarm = b"", threading.Timer(self.timeout, self.process.kill)
        alarm.daemon = True
        with self._lock, suppress(BrokenPipeError):
            alarm.start()
            try:
                self.process.stdin.write(json.dumps(message).encode() + b"\n")
                self.process.stdin.flush()
                # A site's start-up code may print before our program has taken the stream.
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
