"""Tell from a round's evidence whether the traffic has moved, and whether the original has changed."""

from pathlib import Path
from typing import Any

import copista
from copista.features import RunFolder
from copista_plugins.compare.answers import PairedAnswers
from copista_plugins.compare.change import label_error_has_risen, score_error_has_risen
from copista_plugins.compare.stability import Shift
from copista_plugins.shadow.baseline import Expectation

_MOST_RECHECKS = 200


def traffic_of(shift: Shift) -> str:
    """The verdict of the column that has moved furthest: "stable", "moved" or "moved far"."""
    verdicts = {one.verdict for one in (*shift.columns, shift.output) if one}
    return next((verdict for verdict in ("moved far", "moved") if verdict in verdicts), "stable")


def ask_again(folder: Path, original: Any, budget: int, seed: int, batch_size: int | None) -> dict[str, Any]:
    """Ask the original about rows that the run recorded. It gives "original_changed", "grounds" and "asked"."""
    run = RunFolder(folder)
    recorded = run.synthetic_judging() if run.queries else None
    if recorded is None:
        return {}
    asked = min(budget // 10, _MOST_RECHECKS, len(recorded.points))
    changed = copista.compare(folder, original, budget=asked, seed=seed, batch_size=batch_size).changed
    if changed:
        grounds = f"The original has changed. Asked about {asked} recorded rows, it no longer gives the same answers."
    else:
        grounds = f"The original shows no change. It was asked again about {asked} rows that the run recorded."
    return {"original_changed": changed, "grounds": grounds, "asked": asked}


def infer_from_log(before: Expectation, on_log: PairedAnswers, shift: Shift) -> dict[str, Any]:
    """The same without a query. An error that rises while the traffic stays as it was points to the original."""
    labels, scores, risen = on_log.fidelity(), on_log.score_fidelity(), []
    if before.fidelity and before.fidelity.size and labels.size:
        risen.append(label_error_has_risen(before.fidelity, labels))
    if before.score_fidelity and scores:
        risen.append(score_error_has_risen(before.score_fidelity, on_log))
    advice = "Give the round the original and a budget, and it will ask."
    changed: bool | None
    if not risen:
        changed = None
        grounds = (
            f"The log cannot show a change in the original, as the copy has no earlier figure on real rows. {advice}"
        )
    elif not any(risen):
        changed = False
        grounds = "The original shows no change. The copy's error has not risen by more than chance explains."
    elif all(one.verdict == "stable" for one in shift.columns):  # not merely within chance, as with few rows
        changed = True
        grounds = (
            f"The original has probably changed. The copy's error has risen, and the traffic has not moved. {advice}"
        )
    else:
        changed = None
        grounds = f"The copy's error has risen. The cause may be the traffic, or a change in the original. {advice}"
    return {"original_changed": changed, "grounds": grounds, "asked": 0}
