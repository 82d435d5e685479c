"""A run's folder as one side: what the original said then, for the points that judged its copy."""

from pathlib import Path

import attrs
import pandas as pd

from copista import InputError, Space
from copista.features import RunFolder
from copista_plugins.compare.sides import Log


@attrs.frozen(eq=False)
class Recorded(Log):
    space: Space
    table: pd.DataFrame
    measured_on: str
    exact: bool


def read_recorded(folder: Path) -> Recorded:
    run = RunFolder(folder)
    if not (judged := run.synthetic_judging()):
        raise InputError(f"{folder} holds no answers that judged a copy")
    table = run.space.decode(judged.points)
    return Recorded("the recorded original", judged.labels, run.space, table, judged.measured_on, judged.exact)
