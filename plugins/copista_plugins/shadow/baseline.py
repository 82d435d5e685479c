"""The earlier traffic, and the earlier errors, that a new log is compared with."""

from pathlib import Path

import attrs
import numpy as np

from copista import Fidelity, Model, ScoreFidelity
from copista.features import RunFolder
from copista.plugin import Points
from copista_plugins.compare.answers import PairedAnswers
from copista_plugins.compare.stability import Baseline
from copista_plugins.shadow.rounds import RoundFolder, Rounds

_LEAST_ROWS = 100


def development_baseline(folder: Path, run: RunFolder) -> Baseline:
    """The run's real rows; or else the first log, once there is a second; or else the space's description."""
    if len(points := real_points(run)) >= _LEAST_ROWS:
        return Baseline(points, f"the {len(points):,} real rows of the run")
    if len(rounds := Rounds(folder).finished()) > 1:
        return _of_round(rounds[0])
    return Baseline.of_space(run.space, np.random.default_rng(0))


@attrs.frozen
class Expectation:
    """How the folder's present copy did on real traffic before, and on what traffic."""

    traffic: Baseline
    fidelity: Fidelity | None
    score_fidelity: ScoreFidelity | None


def expectation(folder: Path, run: RunFolder, model: Model) -> Expectation:
    """From when the copy was made or, if it was not judged on real rows then, from its first round."""
    rounds = Rounds(folder)
    if not (model.real_fidelity or model.real_score_fidelity) and (first := rounds.first_to_measure_the_copy()):
        log = first.log()
        answers = PairedAnswers.of_recorded(log[log.usable].recorded("rows of a log"), run.space, model)
        return Expectation(_of_round(first), answers.fidelity(), answers.score_fidelity())
    maker = rounds.behind_the_copy()
    traffic = _of_round(maker) if maker else development_baseline(folder, run)
    return Expectation(traffic, model.real_fidelity, model.real_score_fidelity)


def real_points(run: RunFolder) -> Points:
    """The real rows in a run's journal, and those of its log."""
    width, log = len(run.space.columns), run.log()
    logged = log.points if log else np.empty((0, width))
    if not run.queries:
        return logged
    table = run.answers()
    return np.concatenate([logged, run.space.encode(table[table.iloc[:, -1]].iloc[:, :width])])


def _of_round(one: RoundFolder) -> Baseline:
    return Baseline(one.log().points, f"the log of shadow round {one.number}")
