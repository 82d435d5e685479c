"""Ask again, to find an original that changes its mind and a log that came from another."""

import warnings

import numpy as np

from copista._base.errors import CopistaWarning, OracleError
from copista._base.labelled import Labelled
from copista._run.ledger import Ledger
from copista._run.replies import REJECTED


def recheck(ledger: Ledger, known: Labelled, can_stop: bool) -> None:
    """Early in a run many changed answers stop it. Later, what has been paid for is kept, with a warning."""
    changed = int(np.sum(ledger.ask(known.points) != known.labels))
    finding = f"the original changed its mind: asked again about {len(known)} rows, it gave another label to {changed}."
    if changed and can_stop and changed >= len(known) / 4:
        raise OracleError(
            f"{finding} A copy needs answers that depend on the row alone: fix the original's seed, "
            "switch off dropout, and see that it does not scale or encode each batch by itself."
        )
    if changed:
        warnings.warn(f"{finding} No copy can agree with it more than it agrees with itself.", CopistaWarning, 2)


def check_log(ledger: Ledger, logged: Labelled) -> None:
    labels = ledger.ask(logged.points)
    differ = np.flatnonzero((labels != logged.labels) & (labels != REJECTED))
    if not len(differ):
        return
    names = ledger.classes.labels
    finding = (
        f"asked again about {len(logged)} logged rows, the original gave another label to {len(differ)} "
        f"(such as {names[labels[differ[0]]]!r} where the log has {names[logged.labels[differ[0]]]!r})."
    )
    if len(differ) > len(logged) / 10:
        raise OracleError(
            f"{finding} The log is not this original's: it may hold outcomes in place of decisions, or come from "
            "another version. To use its rows alone, leave out the answers."
        )
    warnings.warn(f"{finding} The copy will learn the log's labels where they differ.", CopistaWarning, 2)
