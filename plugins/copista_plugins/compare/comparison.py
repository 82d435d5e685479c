"""What a comparison gives back, and its words."""

import textwrap
from collections.abc import Iterator
from typing import Any

import attrs
import pandas as pd

from copista import Fidelity, InputError
from copista.features import for_json, percent, quoted
from copista.plugin import Score
from copista_plugins.compare.regions import Region

VERSION = 1
_MOST_IN_A_MATRIX = 12


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Comparison:
    """How often two sides differ, and where. `print(comparison)` gives the summary."""

    names: tuple[str, str]
    fidelity: Fidelity
    """The disagreement, with the first side in the original's place."""
    regions: tuple[Region, ...]
    changed: bool | None
    """Whether an original has changed since it was copied; None where these two sides cannot tell."""
    differences: pd.DataFrame
    """The rows on which the two differ, with each side's label in the last two columns."""
    seed: int
    _remark: str

    def within(self, max_error: float, label: Any = None) -> bool:
        """Whether the 95% bound on the disagreement is at most `max_error`. With 0, whether no row differed.

        With a label, only the rows to which the first side gave it count. If there were none, nothing is shown, and
        the answer is False.
        """
        if not 0 <= max_error <= 1:
            raise InputError(f"max_error: must be a share from 0 to 1; got {max_error!r}")
        error = self._error(label)
        return bool(error.size and error.upper is not None and (error.upper if max_error else error.value) <= max_error)

    def _error(self, label: Any) -> Score:
        whole = self.fidelity
        if label is None:
            return whole
        if label not in whole.classes:
            return Score.share(0, 0, whole.measured_on)
        counts = whole.confusion[at := whole.classes.index(label)]
        return Score.share(sum(counts) - counts[at], sum(counts), whole.measured_on, whole.exact)

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as values that JSON can hold."""
        names = ("names", "fidelity", "regions", "changed", "seed")
        return dict(for_json({"version": VERSION, **{name: getattr(self, name) for name in names}}))

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, self._paragraphs()))

    def _paragraphs(self) -> Iterator[str]:
        (first, second), whole = self.names, self.fidelity
        bound = "exact" if whole.exact else f"at most {percent(whole.upper)}, with 95% confidence"
        where = whole.measured_on if whole.exact else f"{whole.size:,} {whole.measured_on}"
        yield _wrapped(
            f"Disagreement of {first} and {second}: {percent(whole.error)} ({bound}) on {where}. "
            f"Always giving the commonest label would have {percent(whole.constant_error)}. Seed {self.seed}."
        )
        yield _wrapped(self._remark)
        yield "\n".join(self._matrix())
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
            rows.append([quoted(label), *(f"{count:,}" for count in counts[:shown]), rate_in_words(self._error(label))])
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


def rate_in_words(error: Score) -> str:
    if not error.size or error.upper is None:
        return "no rows"
    bound = "" if error.upper == error.value else f" (at most {percent(error.upper)})"
    return f"{percent(error.value)} of {error.size:,}{bound}"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)
