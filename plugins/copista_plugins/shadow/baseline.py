"""The rows that later traffic is compared with."""

from pathlib import Path

import numpy as np

from copista.features import RunFolder
from copista.plugin import Points
from copista_plugins.compare.stability import Baseline
from copista_plugins.shadow.rounds import RoundFolder, Rounds

_LEAST_ROWS = 100


def development_baseline(folder: Path, run: RunFolder) -> Baseline:
    """The run's real rows; or else the first log, once there is a second; or else the space's description."""
    if len(points := real_points(run)) >= _LEAST_ROWS:
        return Baseline(points, f"the {len(points):,} real rows that the run asked the original about")
    if len(rounds := Rounds(folder).finished()) > 1:
        return _of_round(rounds[0])
    return Baseline.of_space(run.space, np.random.default_rng(0))


def copys_baseline(folder: Path, run: RunFolder) -> Baseline:
    """The traffic for which the folder's present copy was made."""
    maker = Rounds(folder).behind_the_copy()
    return _of_round(maker) if maker else development_baseline(folder, run)


def real_points(run: RunFolder) -> Points:
    """The real rows in a run's journal."""
    width = len(run.space.columns)
    if not run.queries:
        return np.empty((0, width))
    table = run.answers()
    return run.space.encode(table[table.iloc[:, -1]].iloc[:, :width])


def _of_round(one: RoundFolder) -> Baseline:
    return Baseline(one.log().points, f"the log of shadow round {one.number}")
