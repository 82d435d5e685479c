"""A run's folder as one side: what the original said then, for the points that judged its copy."""

from pathlib import Path

import attrs
import numpy as np
import pandas as pd

from copista import InputError, Space
from copista._folder.journal import Journal, Judged
from copista._run.index import fingerprints
from copista_plugins.compare.sides import Log


@attrs.frozen(eq=False)
class Recorded(Log):
    space: Space
    table: pd.DataFrame
    measured_on: str
    exact: bool


def read_recorded(folder: Path) -> Recorded:
    journal = Journal.read(folder)
    judged = next((leg.judged for leg in reversed(journal.legs) if leg.judged), None)
    if not judged and (held := [call.points for call in journal.paid if call.purpose == "validation"]):
        where = "synthetic points that the unfinished run had held out"
        judged = Judged(points=np.concatenate(held), measured_on=where, exact=False)
    if not judged:
        raise InputError(f"{folder} holds no answers that judged a copy")
    space = Space._from_document(journal.legs[-1].heading["space"])
    paid = [call for call in journal.paid if call.purpose != "check"]
    answers = pd.Series(
        np.concatenate([call.reply.decided(journal.decision).values() for call in paid]),
        index=np.concatenate([fingerprints(call.points) for call in paid]),
    )
    # A point counts each time that it was drawn, and may have been paid for in training.
    points = space._listing() if judged.exact else space.snap(judged.points)
    labels = answers[~answers.index.duplicated()].astype(object).reindex(fingerprints(points)).to_numpy()
    answered = ~pd.isna(labels)
    stored = judged.measured_on.replace("fresh", "stored", 1)
    where = f"all {answered.sum():,} possible rows, each counted once" if judged.exact else stored
    return Recorded(
        "the recorded original", labels[answered], space, space.decode(points[answered]), where, judged.exact
    )
