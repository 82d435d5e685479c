"""The settings that say how an original's scores become labels. Every built-in oracle has them."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import attrs
import numpy as np

from copista import InputError, Space
from copista.plugin import Decision, LabelCheck, Oracle, setting
from copista_plugins.oracles.own_labels import OwnLabels, own_decision


@attrs.frozen(kw_only=True)
class Use:
    """What the run has told an oracle, apart from the user's settings."""

    has_no_rule: bool = False
    """Whether scores are wanted, and the user has not said how labels follow from them."""
    outputs: tuple[str, ...] = ()
    space: Space | None = None


@attrs.frozen(kw_only=True)
class Deciding(Oracle):
    """An oracle that gives labels or, with a threshold or argmax, scores."""

    threshold: float | tuple[float, ...] | None = setting(
        None, help="take scores, and give the second class from this score up; a rising list makes ordered bands"
    )
    argmax: bool = setting(False, help="take scores, and give the class with the highest")
    labels: tuple[Any, ...] | None = setting(None, help="the label of each class that is scored, or of each band")
    _use: Use = attrs.field(factory=Use, init=False, repr=False, eq=False)

    def __attrs_post_init__(self) -> None:
        if faults := list(self._faults()):
            raise InputError.of(faults)

    def _faults(self) -> Iterator[str]:
        """What is wrong with the settings. A subclass adds the faults of its own."""
        thresholds = (self.threshold,) if isinstance(self.threshold, int | float) else self.threshold
        if thresholds is not None and self.argmax:
            yield "argmax: cannot go with a threshold: choose one"
        if thresholds is not None and not _is_rising(thresholds):
            yield f"threshold: must be a number, or a list of numbers that rise; got {list(thresholds)!r:.80}"
        if self.labels is None:
            return
        if not self._takes_scores:
            yield "labels: names the classes of scores, so it needs a threshold or argmax"
        elif not all(isinstance(label, str | int) for label in self.labels) or len(set(self.labels)) < 2:
            yield f"labels: must be two or more, each text, a whole number or a boolean; got {self.labels!r:.80}"
        elif thresholds and len(self.labels) != len(thresholds) + 1:
            count = "two" if len(thresholds) == 1 else len(thresholds) + 1
            yield f"labels: must be {count}, one more than the thresholds, from the lowest scores to the highest"

    @property
    def decision(self) -> Decision | None:
        """The rule of these settings, or None if the original is asked for labels."""
        return Decision(threshold=self.threshold, labels=self.labels) if self._takes_scores else None

    @property
    def offers_scores(self) -> bool:
        """Whether it is asked for scores already, or was found to have them when it was opened."""
        return self._takes_scores or "_found_scores" in vars(self)

    def _note_scores_on_offer(self) -> None:
        # What a file holds is known only once it is open. This is no attrs field, since it is no setting.
        vars(self)["_found_scores"] = True

    @property
    def known_labels(self) -> tuple[Any, ...] | None:
        """Those of the settings, or else the classes that the model was found to have when it was opened."""
        return self.labels or vars(self).get("_found_labels")

    def _note_labels(self, labels: Iterable[Any] | None) -> None:
        if labels is not None and self.threshold is None:  # bands are not the model's classes
            vars(self)["_found_labels"] = tuple(np.asarray(labels).tolist())

    def scoring(self) -> Self:
        """This oracle, asking for scores. With no rule set, the highest score wins unless its own labels differ."""
        return self if self._takes_scores else self._changed(argmax=True)._used(has_no_rule=True)

    def for_space(self, space: Space) -> Self:
        """This oracle, knowing the space."""
        return self._used(space=space)

    def with_outputs(self, names: Sequence[str]) -> Self:
        """This oracle, giving every field of the original's answer."""
        if self._takes_scores:
            raise InputError("threshold and argmax make one label of the scores, so they cannot go with outputs")
        return self._used(outputs=tuple(names))

    @property
    def own_labels(self) -> Oracle | None:
        """An oracle for the original's own labels, if it may have them and the user has set no rule."""
        source = self._use.has_no_rule and self._changed(argmax=False)._used(has_no_rule=False)._for_labels()
        return OwnLabels(source) if source else None

    def _for_labels(self) -> Self | None:
        """This oracle, set to ask for the labels that come with the scores. None if there can be none."""
        return None

    def own_decision(self, check: LabelCheck) -> Decision | None:
        """The rule that the original's own labels follow, unless the user has set one."""
        return own_decision(check) if self._use.has_no_rule else None

    @property
    def _takes_scores(self) -> bool:
        return self.threshold is not None or self.argmax

    def _deciding_like(self, other: "Deciding") -> Self:
        rule = {"threshold": other.threshold, "argmax": other.argmax, "labels": other.labels}
        return self._changed(**rule)._used(**attrs.asdict(other._use, recurse=False))

    def _changed(self, **settings: Any) -> Self:
        changed = attrs.evolve(self, **settings)
        object.__setattr__(changed, "_use", self._use)
        return changed

    def _used(self, **use: Any) -> Self:
        changed = attrs.evolve(self)
        object.__setattr__(changed, "_use", attrs.evolve(self._use, **use))
        return changed


def _is_rising(thresholds: tuple[float, ...]) -> bool:
    return bool(thresholds) and all(low < high for low, high in itertools.pairwise(thresholds))
