"""A program in any language, started once for each batch."""

import csv
import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import pandas as pd

from copista import OracleError
from copista.plugin import Manners, RejectedError, setting
from copista_plugins.oracles.cells import text_names
from copista_plugins.oracles.deciding import Deciding

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")
_FRACTION = re.compile(r"-?[0-9]*\.[0-9]+([eE][-+]?[0-9]+)?")
# How R, SQL, Python, SAS and CSV writers print a missing number.
_NO_SCORE = {"", '""', ".", "<na>", "\\n", "n/a", "na", "nan", "none", "null"}


@attrs.frozen
class Command(Deciding):
    """Writes each batch to a program as CSV, and reads a line for each row."""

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
        """The most processes at once."""
        return Manners(concurrency=self.concurrency)

    def predict(self, frame: pd.DataFrame) -> Any:
        """Start the program for this batch."""
        lines = self._lines(self._run(frame), len(frame))
        if self._use.outputs:
            return [_outputs(line, self._use.outputs) for line in lines]
        return _scores(lines) if self._takes_scores else [_label(line) for line in lines]

    def _run(self, frame: pd.DataFrame) -> str:
        """What the program prints for these rows."""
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
        return ended.stdout.decode("utf-8-sig", "replace")

    def _csv(self, frame: pd.DataFrame) -> bytes:
        """Cells go as they are: a program reads this, and an apostrophe meant for a spreadsheet would change them."""
        frame = frame.set_axis(text_names(frame), axis=1)
        text = frame.to_csv(index=False, header=self.header, lineterminator="\n")
        if "\r" in text:  # which the csv module leaves unquoted before Python 3.13
            text = frame.to_csv(index=False, header=self.header, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        return text.encode()

    def _lines(self, printed: str, rows: int) -> list[str]:
        """One line for each row. An empty line can stand for a missing score, but not for a label."""
        lines = [line.strip() for line in printed.removesuffix("\n").split("\n")] if printed else []
        while len(lines) > rows and not lines[-1]:
            lines.pop()
        if len(lines) == rows and (self._takes_scores or self._use.outputs or all(lines)):
            return lines
        first = f", the first being {lines[0]!r:.80}" if lines else ""
        raise OracleError(
            f'"{self.args[0]}" printed {sum(map(bool, lines)):,} lines for {rows:,} rows{first}. It must print one '
            "line for each row, and no header. If it takes no header line itself, set header = false."
        )


def _label(line: str) -> Any:
    """A number where it reads back the same, so that "01" stays text, and a score is recognised as one."""
    if _WHOLE.fullmatch(line):
        return int(line)
    return float(line) if _FRACTION.fullmatch(line) else line


def _outputs(line: str, names: tuple[str, ...]) -> Any:
    """A line is a JSON object, or a row of CSV with the outputs in their order."""
    try:
        if line.startswith("{"):
            return json.loads(line)
        cells = next(csv.reader([line], skipinitialspace=True)) or [""] * len(names)
        return {name: _cell(cell) for name, cell in zip(names, cells, strict=True)}
    except (ValueError, csv.Error):
        wanted = f"a JSON object, or {len(names)} cells of CSV ({', '.join(names)})"
        raise OracleError(f"the program printed {line!r:.200} for a row, where it must print {wanted}") from None


def _cell(text: str) -> Any:
    return None if text in ("", "NA", "NaN", "nan", "NULL", "null") else _label(text)


def _scores(lines: list[str]) -> list[list[str]]:
    """The cells of each line, which the core turns into numbers. One missing value can stand for a whole row."""
    rows = [["nan" if cell.strip().lower() in _NO_SCORE else cell for cell in line.split(",")] for line in lines]
    width = max(map(len, rows))
    return [row * width if row == ["nan"] else row for row in rows]
