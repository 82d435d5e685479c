"""One classifier's rates in one group."""

import numpy as np
from fairlearn.metrics import false_negative_rate, false_positive_rate, selection_rate

from copista.plugin import Labels, Score


def rates(said: Labels, truth: Labels | None, positive: int) -> dict[str, Score]:
    """With more than two classes, the error rates are those of `positive` against the rest."""
    selected = (said == positive).astype(int)
    figures = {"selection_rate": (selection_rate(selected, selected), len(said), "real rows")}
    if truth is not None:
        due = (truth == positive).astype(int)
        figures |= {
            "accuracy": (np.mean(said == truth), len(said), "real rows"),
            "false_positive_rate": (false_positive_rate(due, selected), int(np.sum(1 - due)), "truly negative rows"),
            "false_negative_rate": (false_negative_rate(due, selected), int(np.sum(due)), "truly positive rows"),
        }
    # Exact bounds from the counts, in place of fairlearn's bootstrap, which finds no doubt in 0 of 5.
    return {name: Score.share(round(rate * size), size, where) for name, (rate, size, where) in figures.items()}
