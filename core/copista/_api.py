"""`copista.copy`, `copista.load` and `copista.read_answers`."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from copista._folder.history import has_journal
from copista._folder.reading import RunFolder
from copista._folder.resuming import execute_in
from copista._model.model import Model
from copista._registry.arguments import Progress, Settings
from copista._run.engine import execute
from copista._run.planning import make_plan
from copista._run.result import Result
from copista._space.space import Space


def copy(
    original: Any,
    space: Space | Mapping[str, Any] | str | PathLike[str],
    *,
    budget: int,
    seed: int | None = None,
    learn_from: Literal["labels", "scores"] = "labels",
    outputs: Mapping[str, Literal["label", "number", "set"]] | None = None,
    hypothesis: Any = None,
    sampler: Any = None,
    loop: Any = None,
    capacity: Any = None,
    reference: Any = None,
    objective: Literal["overall", "balanced"] = "overall",
    shares: Mapping[Any, float] | None = None,
    rows: Any = None,
    answers: Any = None,
    exclude: Sequence[str] | None = None,
    parity: str | Mapping[str, Any] | None = None,
    target: Any = None,
    test_rows: Any = None,
    test_answers: Any = None,
    test_labels: Any = None,
    metrics: Sequence[Any] = (),
    batch_size: int | None = None,
    max_calls: int | None = None,
    skip_rejected: bool = False,
    executor: Executor | str | None = None,
    threads: int | None = None,
    folder: str | PathLike[str] | None = None,
    progress: Callable[[Progress], None] | None = None,
    **added: Any,
) -> Result:
    """Copy a classifier that you own or may query.

    A component is given by its name, by a dict of "name" and settings, or as an object. `copista components` lists
    them. What the defaults choose may get better from one release to the next.

    Args:
        original: The model to copy. It can be a function or an object with `predict`, which takes a frame and gives
            a label for each row. It can also be anything else that an installed oracle takes: a model file's path,
            "module:attribute", or an oracle's name and settings. Opening a pickled file runs its code. It can be None
            when `rows` and `answers` give a log, or when `folder` holds answers.
        space: The original's inputs: a `Space`, what `Space.from_dict` takes, or the path of a space file.
        budget: The most rows to send to the original, probes and judging included.
        seed: Fixes every random choice. Without it one is drawn, and the result gives it.
        learn_from: With "scores", the copy reproduces the original's probabilities or other scores, and its labels
            follow from those. With "labels" it needs only the original's decisions.
        outputs: For an original that gives a frame, or a mapping for each row: the fields to copy, each a "label", a
            "number" or a "set" of labels. The copy then predicts a frame, and `result.outputs` has a figure for each.
        hypothesis: The copy's family, or a scikit-learn classifier. The default tries several.
        sampler: Chooses the points. Each loop has its default.
        loop: Schedules sampling and fitting.
        capacity: Controls the copy's complexity. By default it is not limited.
        reference: The distribution that stands in for real traffic.
        objective: With "balanced" every class counts alike, however rare.
        shares: How often the original gives each label in real life, such as `{"decline": 0.26}`. They may be rough,
            and the labels that are left out take the rest. They steer the queries and the judging.
        rows: Real rows, as a frame or a file, that show where the traffic is. A quarter are held out to judge.
        answers: What the original said for `rows`, or the name of the column that holds it. These cost no query.
            Scores for several classes may be a list of columns.
        exclude: Columns that the original receives and the copy never does.
        parity: An excluded column, over whose levels the copy's selection rates must be close: its name, or a dict of
            "column" and "gap" (0.05 by default). It needs `rows`, and `result.parity` gives its price.
        target: The name of the exporter that the copy is meant for. Only families that it can hold are used.
        test_rows: Real rows that only judge the copy. Each costs a query. If they would take over half of the
            budget, a random sample of them is used.
        test_answers: What the original said for `test_rows`, given as `answers` is. Those rows then cost no query.
        test_labels: The true labels of `test_rows`, or the name of the column that holds them.
        metrics: Further figures, which go to `result.scores`.
        batch_size: The most rows in one call to the original. The default is 10,000, or 1,000 for a server or an
            executor.
        max_calls: The most attempts to reach the original, retries included. With a folder, over all of its runs.
        skip_rejected: Leave out the rows that the original refuses or gives NaN for, and count them. Each still
            costs a query.
        executor: Where to call the original: a `concurrent.futures` executor, or a Dask scheduler's address.
        threads: Cores to use. The default is all.
        folder: Where to keep every answer, and the copy as model.copista. The same call resumes a run that was cut
            short, and a changed one goes on from its answers.
        progress: Called with a `Progress` as the run goes.
        **added: The settings that other plugins add.

    Raises:
        InputError: With every fault of the arguments, before any query.
        OracleError: If the original fails, or does not give one label for each row.
    """
    settings = Settings(**locals())  # each argument under its own name
    plan = make_plan(settings, has_journal(folder))
    return execute_in(plan.folder, plan) if plan.folder else execute(plan)


def load(path: str | PathLike[str]) -> Model:
    """Open a saved copy, or the one in a run's folder. No code from the file is run."""
    return Model._load(Path(path))


def read_answers(folder: str | PathLike[str]) -> pd.DataFrame:
    """Every row that a run's folder has paid for, in the space's columns, then its label and any scores.

    The label of a rejected row is missing. `purpose` is "training", "validation" or "judging", and `real` says whether
    the row was one of yours. One of these names that the space has too gets an underscore after it.
    """
    return RunFolder(folder).answers()
