"""Run the cells that the cache lacks."""

import json
import pickle
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import product
from pathlib import Path
from typing import Any

import attrs
import cloudpickle
import pandas as pd

from copista.features import Faults
from copista.plugin import imported
from copista_plugins.bench.cache import Cache, Sources, key_of
from copista_plugins.bench.cell import COUNTS, NAMES, SCORE_ERRORS, SHARES, TIMES, Cell, metric_column, run_cell
from copista_plugins.bench.problems import Table, load_table, prepare
from copista_plugins.bench.spec import Spec, components_of, metrics_of
from copista_plugins.bench.workers import Workers

Pair = tuple[str, str]


@attrs.frozen
class Failure:
    """Why a cell failed: one line, and the traceback."""

    cause: str
    trace: str

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        """From an exception, which may not survive the way back from a worker."""
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        return cls(cause[:300], "".join(traceback.format_exception(error)))


class Grid:
    """All the cells of a bench, and the figures of those that have ended."""

    def __init__(self, spec: Spec, folder: Path) -> None:
        self._cache = Cache(folder / "cache")
        keys, sources, faults = spec.keys, Sources(), Faults()
        self._tables: dict[str, Table] = {}
        for name in dict(spec.pairs):
            with faults.under():
                self._tables[name] = load_table(name, spec.files.get(name), keys.label, keys.space)
        faults.raise_any()

        self._pair_keys = {}
        for name, original in spec.pairs:
            code = sources.of(imported(original.partition(":")[0]) if ":" in original else None)
            self._pair_keys[name, original] = key_of(name, _digest(self._tables[name]), original, keys.space, code)
        metrics, method_keys = metrics_of(keys.metrics), {}
        for method, arguments in spec.methods.items():
            code = sources.of(metrics, components_of(arguments))
            method_keys[method] = key_of(arguments, keys.metrics, keys.threads, code)
        self._keys: dict[Cell, str] = {}
        for pair, method, budget, seed in product(spec.pairs, spec.methods, sorted(keys.budgets), range(keys.seeds)):
            cell = Cell(pair[0], pair[1], method, budget, seed, spec.methods[method], keys.metrics, keys.threads)
            self._keys[cell] = key_of(self._pair_keys[pair], method_keys[method], budget, seed)

        scores = SCORE_ERRORS if spec.learns_scores else ()
        self._columns = [*NAMES, *COUNTS, *SHARES, *scores, *map(metric_column, metrics), *TIMES, "failure"]
        self._figures = {cell: json.loads(kept) for cell, key in self._keys.items() if (kept := self._cache.get(key))}
        self.failures: dict[Cell, Failure] = {}
        """These are not cached: the next bench tries them again."""

    def __len__(self) -> int:
        return len(self._keys)

    @property
    def lacking(self) -> list[Cell]:
        """The cells that are still to be run."""
        return [cell for cell in self._keys if cell not in self._figures]

    def run(self, workers: Workers) -> Iterator[Cell]:
        """Yield each cell as it ends. An original is fitted when a worker has no cell to run."""
        waiting: dict[Pair, list[Cell]] = {}
        for cell in self.lacking:
            waiting.setdefault((cell.problem, cell.original), []).append(cell)
        pairs, ready = deque(waiting), deque[tuple[Cell, bytes]]()
        running: dict[Future[Any], Cell | Pair] = {}
        while pairs or ready or running:
            if len(running) < workers.width and ready:
                cell, pickled = ready.popleft()
                running[workers.submit(_caught, _run_pickled, cell, pickled)] = cell
            elif len(running) < workers.width and pairs:
                name, original = pair = pairs.popleft()
                if kept := self._cache.get(self._pair_keys[pair]):
                    ready.extend((cell, kept) for cell in waiting[pair])
                else:
                    running[workers.submit(_caught, _prepare_pickled, name, self._tables[name], original)] = pair
            else:
                future = wait(running, return_when=FIRST_COMPLETED).done.pop()
                task = running.pop(future)
                outcome = Failure.of(death) if (death := future.exception()) else future.result()
                if isinstance(outcome, Failure):
                    failed = [task] if isinstance(task, Cell) else waiting[task]
                    self.failures |= dict.fromkeys(failed, outcome)
                    yield from failed
                elif isinstance(task, Cell):
                    self._cache.put(self._keys[task], json.dumps(outcome).encode())
                    self._figures[task] = outcome
                    yield task
                else:
                    self._cache.put(self._pair_keys[task], outcome)
                    ready.extend((cell, outcome) for cell in waiting[task])

    def table(self) -> pd.DataFrame:
        """A row for each cell that has ended, in the spec's order."""
        ended = self._figures | {cell: {"failure": failure.cause} for cell, failure in self.failures.items()}
        rows = [{name: getattr(cell, name) for name in NAMES} | ended[cell] for cell in self._keys if cell in ended]
        return pd.DataFrame(rows, columns=self._columns).astype(dict.fromkeys(COUNTS, "Int64"))


def _digest(table: Table) -> str:
    cells = pd.util.hash_pandas_object(table.rows).to_numpy().tobytes().hex()
    return key_of(cells, table.rows.dtypes.astype(str).tolist(), list(table.rows), table.labels.tolist())


def _caught(function: Callable[..., Any], *arguments: Any) -> Any:
    """What the function returns, or a `Failure`."""
    try:
        return function(*arguments)
    except (Exception, SystemExit) as error:
        return Failure.of(error)


def _prepare_pickled(name: str, table: Table, original: str) -> bytes:
    return bytes(cloudpickle.dumps(prepare(name, table, original)))


def _run_pickled(cell: Cell, pickled: bytes) -> dict[str, float]:
    if ":" in cell.original:
        imported(cell.original)  # it may be in the working directory, where pickle does not look
    return run_cell(cell, pickle.loads(pickled))
