"""What every check does: try each case, and see that the seed alone decides the outcome."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import attrs
import numpy as np

from copista import CopistaWarning, InputError, Space
from copista.plugin import Candidate, Loop, Points, Run, Sampler, name_of, resolve
from copista_plugins.checks.cases import CASES, Case


class FaultError(Exception):
    """Its message completes "the sampler ...", or whatever is being checked."""


def require(holds: object, fault: str) -> None:
    if not holds:
        raise FaultError(fault)


def require_inside(points: Points, space: Space, verb: str, remedy: str) -> None:
    outside = ~np.isclose(points, space.snap(points.astype(float)), rtol=1e-6, equal_nan=True)
    for row, column in np.argwhere(outside)[:1]:
        example = f'{points[row, column]:g} for "{space.names[column]}"'
        raise FaultError(f"{verb} points outside the space, such as {example}. {remedy}")


def built(kind: str, given: Any) -> Any:
    try:
        return resolve(kind, given)
    except (InputError, TypeError) as error:
        raise AssertionError(f"the {kind} cannot be built: {error}") from error


@contextmanager
def blaming(kind: str, component: object, where: str, advice: str = "") -> Iterator[None]:
    """Turn whatever goes wrong into an AssertionError that names the component and the case."""
    subject = f'The {kind} "{name_of(component)}", tried on {where},'
    try:
        with warnings.catch_warnings(action="ignore", category=CopistaWarning):
            yield
    except FaultError as fault:
        raise AssertionError(f"{subject} {fault}") from fault.__cause__
    except Exception as error:
        raise AssertionError(f"{subject} raised {type(error).__name__}: {error}\n{advice}".strip()) from error


def try_cases(
    kind: str, given: Any, outcome: Callable[[Any, Case], Any], context: str | None, cases: Sequence[Case] = CASES
) -> None:
    """Each case is run on an unused twin of the component, and on one that has been through the cases before it.

    `context` names what offers `rng` and `state` to this kind.
    """
    new = built(kind, given)
    used = deepcopy(new)
    has_state = context not in (None, "evidence")
    remedy = f"in {context}.state, which the run owns" if has_state else "in local variables"
    keeps_state = f"keeps state between runs: it acts otherwise once it has been used. Keep what it learns {remedy}."
    source = f"Draw from {context}.rng alone" if context not in (None, "search") else "Use no randomness"
    for case in cases:
        with blaming(kind, new, case.title, case.advice):
            first = outcome(deepcopy(new), case)
            try:
                if outcome(used, case) == first:
                    continue
                failure = None
            except Exception as error:
                failure = error
            # Two more, since an unseeded choice among few can come out alike by chance.
            require(
                all(outcome(deepcopy(new), case) == first for _ in range(2)),
                f"is unseeded: one seed gave two outcomes. {source}, and keep nothing in the class or its module.",
            )
            raise FaultError(keeps_state) from failure


@attrs.frozen
class Script(Loop):
    """A round of each size, with a fit after each. It shows each fit to `inspect`."""

    sizes: tuple[float, ...]
    """Up to 1, a share of what remains. Above, a number of points."""
    inspect: Callable[[Run, Candidate], None] = lambda run, candidate: None
    sampler: Sampler | None = None
    validation: float = 0.1

    def step(self, run: Run) -> Candidate:
        if not run.history and run.remaining > 20:
            run.hold_out(int(run.remaining * self.validation))
        size = self.sizes[len(run.history)]
        run.sample(max(int(size if size > 1 else size * run.remaining), 1), self.sampler)
        if final := len(run.history) + 1 == len(self.sizes):
            run.stop("budget")
        self.inspect(run, candidate := run.fit(final=final))
        return candidate
