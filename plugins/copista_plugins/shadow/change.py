"""Tell from a round's evidence whether the traffic has moved, and whether the original has changed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

import copista
from copista import Model, Space
from copista.features import RunFolder
from copista.plugin import resolve
from copista_plugins.compare.answers import PairedAnswers
from copista_plugins.compare.change import differs_beyond_noise, label_error_has_risen, score_error_has_risen
from copista_plugins.compare.rows import ComparedRows
from copista_plugins.compare.sides import FolderSide, OriginalSide, Side, rechecks_in
from copista_plugins.compare.stability import Shift
from copista_plugins.shadow.baseline import Expectation
from copista_plugins.shadow.log import Log

_MOST_RECHECKS = 200


def traffic_of(shift: Shift) -> str:
    """The verdict of the column that has moved furthest: "stable", "moved" or "moved far"."""
    verdicts = {one.verdict for one in (*shift.columns, shift.output) if one}
    return next((verdict for verdict in ("moved far", "moved") if verdict in verdicts), "stable")


@attrs.frozen
class Asking:
    """The original, and the round's settings for asking it."""

    original: Any
    budget: int
    seed: int
    batch_size: int | None


def ask_again(folder: Path, asking: Asking, model: Model, logs: Sequence[Log], on_log: PairedAnswers) -> dict[str, Any]:
    """Ask about rows of the run and of earlier logs. It gives "original_changed", "grounds" and "asked"."""
    run, most = RunFolder(folder), min(asking.budget // 10, _MOST_RECHECKS)
    recorded = run.synthetic_judging() if run.queries else None
    logs = [log for log in logs if len(log)]
    if recorded is None and not logs:
        return {}
    asked, changed, where = 0, False, []
    if recorded is not None:
        asked, where = min(most // (2 if logs else 1), len(recorded.points)), ["that the run recorded"]
        settings: dict[str, Any] = {"seed": asking.seed, "batch_size": asking.batch_size}
        changed = bool(copista.compare(folder, asking.original, budget=asked, **settings).changed)
    if logs and not changed:
        again = _asked_again(run.space, asking, model, logs[-1], on_log, most - asked)
        changed = differs_beyond_noise(again, rechecks_in(folder))
        asked, where = asked + len(again.rows), [*where, "that an earlier log holds"]
    if changed:
        grounds = f"The original has changed. Asked about {asked} recorded rows, it no longer gives the same answers."
    else:
        grounds = f"The original shows no change. It was asked again about {asked} rows {' or '.join(where)}."
    return {"original_changed": changed, "grounds": grounds, "asked": asked}


def _asked_again(
    space: Space, asking: Asking, model: Model, log: Log, on_log: PairedAnswers, most: int
) -> PairedAnswers:
    """Half of the rows are those nearest to the new log's disagreements, where a change would be."""
    rng, wrong = np.random.default_rng(asking.seed), on_log.rows.points[on_log.differ()]
    order = rng.permutation(len(log))
    if len(wrong):
        ranks = pd.DataFrame(np.concatenate([log.points, wrong])).rank(pct=True).fillna(-1).to_numpy()
        nearest = KDTree(ranks[: len(log)]).query(rng.permutation(ranks[len(log) :])[: most // 2])[1]
        order = pd.unique(np.concatenate([nearest, order]))
    chosen = log[order[:most]]
    earlier = FolderSide(
        "the log", chosen.labels, chosen.scores, space=space, recorded=chosen.recorded(""), model=model, rechecks=(0, 0)
    )
    rows = ComparedRows.of_points(space, chosen.points, "rows of an earlier log")
    sides: list[Side] = [earlier, OriginalSide("the original", resolve("oracle", asking.original))]
    return PairedAnswers.collect(
        sides, rows, scores=None if earlier.labels is None else False, batch_size=asking.batch_size
    )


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
