"""A program in any language, started once for each batch."""

import csv
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import pandas as pd

from copista import OracleError
from copista.plugin import Manners, RejectedError, setting
from copista_plugins.oracles.base import Scoring

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")
_FRACTION = re.compile(r"-?[0-9]*\.[0-9]+([eE][-+]?[0-9]+)?")


@attrs.frozen
class Command(Scoring):
    args: tuple[str, ...] = setting(help="the program and its arguments, as a list; no shell reads them")
    directory: Path | None = setting(None, help="where the program runs")
    header: bool = setting(True, help="whether the CSV begins with the columns' names")
    concurrency: int | None = setting(None, help="the most processes at once", least=1, most=1024)
    timeout: float = setting(600.0, help="seconds that one batch may take", above=0)

    def _faults(self) -> Iterator[str]:
        yield from super()._faults()
        if not self.args:
            yield "args: must name a program"
        if self.directory and not self.directory.is_dir():
            yield f"directory: there is no folder {self.directory}"

    @property
    def manners(self) -> Manners:
        return Manners(concurrency=self.concurrency)

    def predict(self, frame: pd.DataFrame) -> Any:
        program = self.args[0]
        try:
            ended = subprocess.run(
                self.args, input=self._csv(frame), capture_output=True, cwd=self.directory, timeout=self.timeout
            )
        except OSError as error:
            raise OracleError(f'cannot start "{program}": {error.strerror}') from error
        except subprocess.TimeoutExpired:
            cause = f'"{program}" took over {self.timeout:g} s for {len(frame):,} rows'
            raise OracleError(f"{cause}: raise its timeout, or lower batch_size") from None
        if ended.returncode:
            words = ended.stderr.decode(errors="replace").strip()[-2_000:] or "it printed no error"
            if ended.returncode < 0:
                raise OracleError(f'"{program}" was killed by signal {-ended.returncode}: {words}')
            raise RejectedError(f'"{program}" ended with status {ended.returncode}: {words}')
        lines = [line.strip() for line in ended.stdout.decode("utf-8-sig", "replace").rstrip().split("\n")]
        if len(lines) != len(frame) or "" in lines:
            raise OracleError(
                f'"{program}" printed {sum(map(bool, lines)):,} lines for {len(frame):,} rows, the first being '
                f"{lines[0]!r:.80}. It must print one for each row, with no header; see too the setting header."
            )
        if self.decision:
            return [line.split(",") for line in lines]
        return [*map(_label, lines)]

    def _csv(self, frame: pd.DataFrame) -> bytes:
        """Cells go as they are: a program reads this, and an apostrophe meant for a spreadsheet would change them."""
        text = frame.to_csv(index=False, header=self.header, lineterminator="\n")
        if "\r" in text:  # which the csv module leaves unquoted before Python 3.13
            text = frame.to_csv(index=False, header=self.header, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        return text.encode()


def _label(line: str) -> Any:
    """A number where it reads back the same, so that "01" stays text, and a score is known for one."""
    return int(line) if _WHOLE.fullmatch(line) else float(line) if _FRACTION.fullmatch(line) else line
