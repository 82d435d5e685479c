"""How often the original gives each label in real life."""

import numbers
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np

from copista import InputError
from copista.features import Faults, canonical_text, quoted, suggestion
from copista.plugin import Array

_SLACK = 0.1  # by which rough shares may add up to more or less than 1
_MOST_LISTED = 10
_LEAST = 0.002  # a share that was rounded to 0 still leaves its class some rows


@attrs.frozen
class Shares:
    """The `shares` of a run. They are rough, and the labels that they leave out take the rest."""

    given: Mapping[str, float]
    """Each share, under its label as text: the keys of a config are text, whatever the labels are."""

    @classmethod
    def checked(cls, given: Any) -> Self:
        pairs = list(given.items()) if hasattr(given, "items") else []
        if not pairs:
            raise InputError(f'must give labels their shares, as in {{"decline": 0.26}}; got {given!r:.80}')
        faults = Faults()
        for label, share in pairs:
            if not isinstance(share, numbers.Real) or isinstance(share, bool) or not 0 <= float(share) <= 1:
                faults.add(f"the share of {quoted(label)} must be from 0 to 1, such as 0.26 for 26%; got {share!r:.80}")
        faults.raise_any()
        shares = {_key(label): float(share) for label, share in pairs}
        if len(shares) < len(pairs):
            raise InputError("names a label twice, in two spellings")
        if (total := sum(shares.values())) > 1 + _SLACK:
            raise InputError(f"add up to {total:g}, but a row has only one label, so they cannot be more than 1")
        return cls(shares)

    def names_any(self, labels: Sequence[Any]) -> bool:
        return any(_key(label) in self.given for label in labels)

    def of_classes(self, labels: Sequence[Any], counts: Array) -> Array:
        """A share for each of these labels. Those that were left out divide the rest in proportion to `counts`."""
        shares = np.array([self.given.get(_key(label), np.nan) for label in labels])
        if (is_left_out := np.isnan(shares)).any():
            parts = counts[is_left_out] + 1e-9
            shares[is_left_out] = (1 - np.nansum(shares)) * parts / parts.sum()
        shares = np.maximum(shares, _LEAST)
        return np.asarray(shares / shares.sum())

    def misfits(self, labels: Sequence[Any]) -> Iterator[str]:
        """What is wrong with the shares, if these are all the labels that the original has."""
        known = [_key(label) for label in labels]
        unknown = [name for name, share in self.given.items() if share and name not in known]
        listed = ", ".join(map(quoted, labels[:_MOST_LISTED])) + " and more" * (len(labels) > _MOST_LISTED)
        for name in unknown:
            yield f"shares: {quoted(name)} is not among the original's labels ({listed}).{suggestion(name, known)}"
        if not unknown and set(known) <= set(self.given) and (total := sum(self.given.values())) < 1 - _SLACK:
            yield f"shares: add up to only {total:g}, and no label is left to take the rest."


def _key(label: Any) -> str:
    """One text for 1, 1.0, "1" and "1.0"."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", canonical_text(label))
