"""`copista.copy` and `copista.load`."""

import json
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from copista import _archive
from copista._errors import InputError
from copista._hooks import Progress
from copista._model import Model
from copista._result import Result
from copista._run.engine import execute
from copista._run.plan import make_plan
from copista._space.space import Space


def copy(
    original: Any,
    space: Space | Mapping[str, Any] | str | PathLike[str],
    *,
    budget: int,
    seed: int | None = None,
    hypothesis: Any = None,
    sampler: Any = None,
    loop: Any = None,
    capacity: Any = None,
    reference: Any = None,
    objective: Literal["overall", "balanced"] = "overall",
    rows: Any = None,
    answers: Any = None,
    exclude: Sequence[str] = (),
    target: Any = None,
    test_rows: Any = None,
    test_labels: Any = None,
    metrics: Sequence[Any] = (),
    batch_size: int | None = None,
    threads: int | None = None,
    folder: str | PathLike[str] | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Copy a classifier that you own or may query.

    A component is given by its name, by a dict of "name" and settings, or as an object. `copista components` lists
    them. What the defaults choose may get better from one release to the next.

    Args:
        original: A function or an object with `predict`, which takes a frame and gives a label for each row; a torch
            module; the path of a pickle, whose code is then run; "module:attribute"; or any oracle. It can be None
            when `rows` and `answers` give a log.
        space: The original's inputs: a `Space`, what `Space.from_dict` takes, or the path of a space file.
        budget: The most rows to send to the original, probes and judging included.
        seed: Fixes every random choice. Without it one is drawn, and the result gives it.
        hypothesis: The copy's family, or a scikit-learn classifier. The default races several.
        sampler: Chooses the points. Each loop has its default.
        loop: Schedules sampling and fitting. The default is "alternating".
        capacity: Controls the copy's complexity. The default is "none".
        reference: The distribution that stands in for real traffic.
        objective: With "balanced" every class counts alike, however rare.
        rows: Real rows, as a frame or a file, that show where the traffic is. A quarter are held out to judge.
        answers: What the original said for `rows`, or the name of the column that holds it. These cost no query.
        exclude: Columns that the original receives and the copy never does.
        target: The exporter that the copy is meant for, such as "sql". Only families that it can hold are used.
        test_rows: Real rows that only judge the copy. Each costs a query.
        test_labels: The true labels of `test_rows`, or the name of the column that holds them.
        metrics: Further figures, which go to `result.scores`.
        batch_size: The most rows in one call to the original. The default is 10,000.
        threads: Cores to use. The default is all.
        folder: Where to keep the run. The copy is saved there as model.copista.
        progress: Called with a `Progress` as the run goes.

    Raises:
        InputError: With every fault of the arguments, before any query.
        OracleError: If the original fails, or does not give one label for each row.
    """
    plan = make_plan(locals())
    if plan.folder:
        try:
            plan.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"folder: cannot make {plan.folder}: {error.strerror}") from error
    result = execute(plan)
    if plan.folder:
        result.model.save(plan.folder / "model.copista")
        (plan.folder / "result.json").write_text(json.dumps({"version": 1, **result.to_dict()}, indent=1))
    return result


def load(path: str | PathLike[str]) -> Model:
    """Open a saved copy. No code from the file is run."""
    return _archive.read(Path(path))
