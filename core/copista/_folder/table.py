"""A folder's answers, as a table."""

from pathlib import Path

import numpy as np
import pandas as pd

from copista._base.errors import InputError
from copista._folder.journal import Journal
from copista._space.space import Space


def answers_table(folder: Path) -> pd.DataFrame:
    journal = Journal.read(folder)
    if not journal.legs:
        raise InputError(f"{folder} holds no answers: it must be the folder of a run")
    space = Space._from_document(journal.legs[-1].heading["space"])
    paid = [call for call in journal.paid if call.purpose != "check"]
    replies = [call.reply.decided(journal.decision) for call in paid]
    sizes = [len(call.points) for call in paid]

    added = {"label": pd.Series(np.concatenate([reply.values() for reply in replies])).infer_objects().array}
    if scored := next((reply for reply in replies if reply.scores is not None), None):
        assert scored.scores is not None
        width = scored.scores.shape[1]
        scores = np.concatenate([np.full((1, width), np.nan) if r.scores is None else r.scores for r in replies])
        names = [f"score_{label}" for label in scored.labels] if width > 1 else ["score"]
        added |= dict(zip(names, scores.T, strict=True))
    added |= {name: np.repeat([getattr(call, name) for call in paid], sizes) for name in ("purpose", "real")}

    table = space.decode(np.concatenate([call.points for call in paid]))
    named = {}
    for name, cells in added.items():
        while name in table or name in named:
            name += "_"
        named[name] = cells
    return pd.concat([table, pd.DataFrame(named)], axis=1)
