"""The result of a comparison, and its summary."""

from collections.abc import Iterator
from typing import Any

import attrs
import pandas as pd

from copista import Fidelity, InputError, ScoreFidelity
from copista.features import for_json, percent, quoted
from copista.plugin import Score
from copista_plugins.compare import words
from copista_plugins.compare.regions import Region

VERSION = 1
_MOST_IN_A_MATRIX = 12


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Comparison:
    """How often two sides differ, and where. `print(comparison)` gives the summary."""

    names: tuple[str, str]
    fidelity: Fidelity
    """How often the labels differ, with the first side in the original's place. For plain numbers it is of no rows."""
    score_fidelity: ScoreFidelity | None = None
    """How far the scores differ, if both sides have scores."""
    regions: tuple[Region, ...]
    """Up to five rules that say where the labels differ."""
    changed: bool | None
    """Whether an original has changed since it was copied; None where these two sides cannot tell."""
    differences: pd.DataFrame
    """The rows on which the two differ, with each side's label, or plain number, in the last two columns."""
    outputs: dict[str, Score] = attrs.field(factory=dict)
    """With several outputs, how often each differs. `fidelity` then counts the rows on which any does."""
    undecided: int = 0
    """The rows that a copy's space rules out. They count as disagreement, and fail any limit on the scores."""
    seed: int
    _remarks: tuple[str, ...]

    def within(self, max_error: float, label: Any = None) -> bool:
        """Whether the 95% bound on the disagreement is at most `max_error`. With 0, whether no row differed.

        With a label, only the rows to which the first side gave it count. If there were none, nothing is shown, and
        the answer is False.
        """
        if not 0 <= max_error <= 1:
            raise InputError(f"max_error: must be a share from 0 to 1; got {max_error!r}")
        error = class_error(self.fidelity, label)
        if not error.size or error.upper is None:
            return False
        return (error.upper if max_error else error.value) <= max_error

    def scores_within(self, max_error: float) -> bool:
        """Whether the 95% bound on the mean absolute difference in scores is at most `max_error`, in their units.

        With 0, whether every row matched.
        """
        if not max_error >= 0:
            raise InputError(f"max_error: must be 0 or more; got {max_error!r}")
        if self.undecided:
            return False
        if self.score_fidelity is None:
            raise InputError("this comparison has no scores. Both sides need them: compare again with scores=True.")
        found = self.score_fidelity
        return found.upper <= max_error if max_error else found.matches == found.size

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as values that JSON can hold. It has "score_fidelity", "outputs" and "undecided" if any."""
        names = ["names", "fidelity", "regions", "changed", "seed"]
        names += [name for name in ("score_fidelity", "outputs", "undecided") if getattr(self, name)]
        return dict(for_json({"version": VERSION, **{name: getattr(self, name) for name in names}}))

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, self._paragraphs()))

    def _paragraphs(self) -> Iterator[str]:
        (first, second), whole = self.names, self.fidelity
        if whole.size:
            error = words.measured(percent(whole.error), percent(whole.upper), whole, whole.exact)
            yield words.paragraph(
                f"Disagreement of {first} and {second}: {error}. "
                f"Always giving the commonest label would have {percent(whole.constant_error)}. Seed {self.seed}."
            )
        if self.score_fidelity:
            yield words.score_errors(self.names, self.score_fidelity)
        if self.outputs:
            each = "; ".join(f"{name}, {words.rate(error)}" for name, error in self.outputs.items())
            yield words.paragraph(f"That counts the rows on which any output differs. By output: {each}.")
        yield from map(words.paragraph, self._remarks)
        yield "\n".join(self._matrix()) if whole.size else f"Seed {self.seed}."
        if self.score_fidelity and self.score_fidelity.bands:
            yield words.band_moves(self.names, self.score_fidelity)
        if self.regions:
            measured_on = "" if whole.exact else f" (rates on {self.regions[0].rate.measured_on})"
            yield "\n".join([f"Where they differ{measured_on}:", *map(self._region, self.regions)])
        elif 0 < whole.error < 1:
            yield "No region stands out: the disagreements are scattered, or too few to place."

    def _matrix(self) -> Iterator[str]:
        whole = self.fidelity
        shown = len(whole.classes) if len(whole.classes) <= _MOST_IN_A_MATRIX else 0
        rows = [["", *map(quoted, whole.classes[:shown]), "differ"]]
        for label, counts in zip(whole.classes, whole.confusion, strict=True):
            cells = [f"{count:,}" for count in counts[:shown]]
            rows.append([quoted(label), *cells, words.rate(class_error(whole, label))])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        yield f"Down: what {self.names[0]} says." + (f" Across: what {self.names[1]} says." if shown else "")
        for label, *cells, error in rows:
            yield "   ".join([f"  {label:{widths[0]}}", *map(str.rjust, cells, widths[1:]), error])

    def _region(self, region: Region) -> str:
        rate = region.rate
        if not region.usual_labels:
            return f"  {region.rule}\n    Not borne out: they differ on none of the {rate.size:,} rows there."
        bound = "" if rate.lower is None or self.fidelity.exact else f" (at least {percent(rate.lower)})"
        first, second = map(quoted, region.usual_labels)
        return (
            f"  {region.rule}\n    They differ on {percent(rate.value)} of {rate.size:,} rows{bound}, "
            f"mostly {first} against {second}.\n"
            f"    It holds {percent(region.share_of_rows)} of the rows and "
            f"{percent(region.share_of_disagreements)} of the disagreements."
        )


def class_error(fidelity: Fidelity, label: Any) -> Score:
    """The disagreement on the rows to which the first side gave this label or, with None, on all rows."""
    if label is None:
        return fidelity
    if label not in fidelity.classes:
        return Score.share(0, 0, fidelity.measured_on)
    at = fidelity.classes.index(label)
    counts = fidelity.confusion[at]
    return Score.share(sum(counts) - counts[at], sum(counts), fidelity.measured_on, fidelity.exact)
