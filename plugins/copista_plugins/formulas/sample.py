"""The rows to which a formula is fitted, and what each answer says about the number behind it."""

from functools import cached_property
from typing import Self
from weakref import WeakKeyDictionary

import attrs
import numpy as np

from copista.plugin import Array, Points
from copista.programs import Expression, evaluate
from copista_plugins.formulas.grids import Grid, Input

_LEAST_REPEATS = 3  # of the lowest or the highest answer, for it to count as a floor or a cap
_STEP_DIGITS = (5.0, 2.5, 2.0, 1.0)
_FLOAT64_ERROR, _FLOAT32_ERROR = 1e-9, 1e-6  # of a few lines of arithmetic, as a share of a large answer


@attrs.frozen(kw_only=True)
class Ending:
    """The last operations of a formula, which show in its answers alone: a floor, a cap, and rounding."""

    step: float
    """The answers are multiples of it. It is 0 if they are not rounded."""
    tolerance: float
    """How far the number behind an answer can be from it."""
    floor: float = -np.inf
    cap: float = np.inf

    @classmethod
    def of(cls, drawn: Array, answers: Array) -> Self:
        """`drawn` are those of the answers whose rows are unrelated, so that a repeat among them means something."""
        is_single = np.array_equal(answers, answers.astype(np.float32))
        step = _step_of(answers, is_single)
        low, high = answers.min(), answers.max()
        return cls(
            step=step,
            tolerance=step / 2 or np.abs(answers).max() * (_FLOAT32_ERROR if is_single else _FLOAT64_ERROR),
            floor=low if np.sum(drawn == low) >= _LEAST_REPEATS else -np.inf,
            cap=high if np.sum(drawn == high) >= _LEAST_REPEATS else np.inf,
        )


def _step_of(answers: Array, is_single: bool) -> float:
    """The largest ordinary step of which all the answers are multiples, or 0."""
    noise = np.abs(answers) * (2e-7 if is_single else 1e-14)
    highest = int(np.floor(np.log10(np.ptp(answers))))
    for exponent in range(highest, highest - 12, -1):
        for digits in _STEP_DIGITS:
            step = float(f"{digits}e{exponent}")
            if np.median(noise) > step / 20:
                return 0.0
            if np.all(np.abs(answers - np.rint(answers / step) * step) <= noise + step * 1e-9):
                return step
    return 0.0


@attrs.frozen(eq=False, slots=False)
class Sample:
    """Rows with their answers. It keeps what many formulas would compute from them again and again."""

    points: Points
    answers: Array
    ending: Ending
    _values: dict[Input, Array] = attrs.field(factory=dict, init=False)
    _computed: dict[Expression, Array] = attrs.field(factory=dict, init=False)
    _cells: WeakKeyDictionary[Grid, Array] = attrs.field(factory=WeakKeyDictionary, init=False)
    _indicators: WeakKeyDictionary[Grid, Array] = attrs.field(factory=WeakKeyDictionary, init=False)

    def __len__(self) -> int:
        return len(self.answers)

    def __getitem__(self, rows: Array | slice) -> "Sample":
        return Sample(self.points[rows], self.answers[rows], self.ending)

    def values(self, input: Input) -> Array:
        if input not in self._values:
            self._values[input] = np.ascontiguousarray(input.of(self.points))
        return self._values[input]

    def in_units(self, input: Input) -> Array:
        """The input's values as the original calculates with them."""
        return self.computed(input.units) if input.units else self.values(input)

    def computed(self, expression: Expression) -> Array:
        if expression not in self._computed:
            self._computed[expression] = evaluate(expression, self.points)
        return self._computed[expression]

    def cells(self, grid: Grid) -> Array:
        """The cell of each row."""
        if grid not in self._cells:
            self._cells[grid] = grid.cells_of(self.points)
        return self._cells[grid]

    def indicators(self, grid: Grid) -> Array:
        """For each cell, which rows are in it."""
        if grid not in self._indicators:
            self._indicators[grid] = self.cells(grid) == np.arange(grid.count)[:, None]
        return self._indicators[grid]

    @cached_property
    def is_limited(self) -> Array:
        """Which answers are at the floor or the cap. They only bound the number behind them."""
        return np.asarray((self.answers <= self.ending.floor) | (self.answers >= self.ending.cap))

    @cached_property
    def _limits(self) -> tuple[Array, Array]:
        lowest = np.where(self.answers >= self.ending.cap, 0, -np.inf)
        return lowest, np.where(self.answers <= self.ending.floor, 0, np.inf)

    def residuals(self, values: Array) -> Array:
        """The answers less a formula's values, with 0 where a value is rightly beyond the floor or the cap."""
        lowest, highest = self._limits
        return np.asarray(np.minimum(np.maximum(self.answers - values, lowest), highest))

    @cached_property
    def sizes(self) -> Array:
        """How large an error to expect of a wrong formula in each row, around 1. Large answers have large errors."""
        above = self.answers - self.answers.min()
        usual = np.median(above[above > 0]) if above.any() else 1.0
        return np.asarray((above + usual / 2) / (1.5 * usual))
