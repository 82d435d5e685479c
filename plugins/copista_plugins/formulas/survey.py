"""A first look at an original: change one column at a time in a few rows, and see where the answer jumps."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import attrs
import numpy as np

from copista import Space
from copista.plugin import Array, Facts, Leveled, Ordered, Points, Run, Threshold
from copista_plugins import probing
from copista_plugins.formulas.grids import Axis, Grid, Input
from copista_plugins.formulas.units import units_of
from copista_plugins.probing import AnswerLog, Probe, with_value

_MOST_CUTS = 16  # a column along which the answer changes more often is taken to have a slope
_FIRST_SCANS, _FEW_INPUTS, _MANY_FLAT_PARTS = 2, 10, 4
_MOST_TURNS = 12
_MOST_LEVELS = 300  # that are tried one by one
_FIRST_QUANTILES, _MORE_QUANTILES, _EVEN_SHARES = (0.15, 0.5, 0.85), (0.05, 0.3, 0.7, 0.95), (0.25, 0.5, 0.75)


def inputs_of(run: Run) -> list[Input]:
    """The columns that can vary, and the ratios of two that the user has declared or an earlier search has found."""
    space, inputs = run.space, []
    for position, column in enumerate(space.columns):
        has_missing = column.missing > 0
        if isinstance(column, Ordered):
            values = [column.line.low, column.line.high, *column.line.special]
            inputs.append(Input(position, 0, min(values), max(values), column.line.step, has_missing))
        elif isinstance(column, Leveled):
            inputs.append(Input(position, len(column.values), has_missing=has_missing))
    inputs = [one for one in inputs if space.columns[one.position].missing < 1]
    by_position = {one.position: one for one in inputs if one.high > one.low or Axis(one).size > 1}
    inputs = list(by_position.values())
    for expression in (*run.derived.values(), *(threshold.quantity for threshold in run.facts.thresholds)):
        match expression:
            case ("/", ("column", first), ("column", second)) if first in by_position and second in by_position:
                inputs.append(by_position[first].over(by_position[second]))
    return list(dict.fromkeys(inputs))


@attrs.frozen(eq=False)
class Scan:
    """The answers along one input, with the other columns held as they are in one row."""

    input: Input
    row: Array
    answers: Mapping[float, float]
    """By value. Infinity stands for a missing value."""
    jumps: Sequence[tuple[float, float]] = ()
    """Neighbouring values between which the answer changes, if it is otherwise flat."""
    is_sloped: bool = False

    @property
    def matters(self) -> bool:
        return len(set(self.answers.values())) > 1

    @property
    def has_flat_parts(self) -> bool:
        """Whether it is level in many places, as a function of many steps is."""
        answers = np.array([self.answers[value] for value in sorted(self.answers)])
        return len(np.unique(answers[1:][np.diff(answers) == 0])) >= _MANY_FLAT_PARTS

    @property
    def turns(self) -> int:
        """How often it turns from rising to falling, or back."""
        changes = np.diff([self.answers[value] for value in sorted(self.answers) if value < np.inf])
        return int(np.count_nonzero(np.diff(np.sign(changes[changes != 0]))))

    def answers_at(self, values: Array) -> Array:
        """The answer at the last scanned value that is not above each of these."""
        scanned = sorted(self.answers)
        places = np.searchsorted(scanned, np.where(np.isnan(values), np.inf, values), side="right") - 1
        return np.asarray(np.take([self.answers[value] for value in scanned], places.clip(0), axis=0))


def cut_between(input: Input, low: float, high: float) -> float:
    """The first value of the upper band, given the last value that was seen below it and the first within it."""
    if input.step:
        return float(np.ceil(probing.simplest(low + input.step, high) / input.step) * input.step)
    roundest = probing.simplest(low, high)
    return float(np.nextafter(roundest, np.inf)) if roundest == low else roundest


def scan(space: Space, input: Input, row: Array, known: Sequence[tuple[float, float]], is_brief: bool) -> Probe[Scan]:
    """Scan one column. Jumps that are `known` from other rows are tried first. A brief scan locates no jumps."""
    answers: dict[float, float] = {}

    def ask(values: Sequence[float]) -> Probe[None]:
        given = yield with_value(np.tile(row, (len(values), 1)), input.position, np.array(values))
        answers.update(
            (value, answer) for value, answer in zip(values, given[:, 0], strict=True) if not np.isnan(answer)
        )

    missing = [np.inf] * input.has_missing
    column = space.columns[input.position]
    if not isinstance(column, Ordered):
        yield from ask([*range(min(input.levels, 4 if is_brief else _MOST_LEVELS)), *missing])
        return Scan(input, row, answers)
    yield from ask([input.low, input.high, *_typical(space, input, _FIRST_QUANTILES, ()), *missing])
    if len(set(answers.values())) <= 1:
        return Scan(input, row, answers)
    ends = [end for jump in known for end in jump]
    yield from ask([*_typical(space, input, _MORE_QUANTILES, _EVEN_SHARES), *column.line.special, *ends])
    if is_brief:
        return Scan(input, row, answers)
    steps, asked = probing.Grid.of(column), set()
    while True:
        values = sorted(value for value in answers if value < np.inf)
        changes = [(low, high) for low, high in pairwise(values) if answers[low] != answers[high]]
        if len(changes) > _MOST_CUTS:
            return Scan(input, row, answers, is_sloped=True)
        questions = {change: steps.next_question(*change) for change in changes}
        new = [value for value in questions.values() if value is not None and value not in asked]
        if not new:
            jumps = [change for change, value in questions.items() if value is None or change[1] > column.line.high]
            return Scan(input, row, answers, jumps)
        asked.update(new)
        yield from ask(new)


def _typical(space: Space, input: Input, quantiles: Sequence[float], shares: Sequence[float]) -> list[float]:
    """Values at some quantiles of a column, and at some shares of its range."""
    column = space.columns[input.position]
    assert isinstance(column, Ordered)
    unit = column.missing + (1 - column.missing) * np.array(quantiles)
    described = space.quantile(np.tile(unit[:, None], len(space.columns)))[:, input.position]
    values = np.append(described, column.line.low + np.array(shares) * (column.line.high - column.line.low))
    steps = probing.Grid.of(column)
    return list(steps.values(steps.positions(values)).clip(input.low, input.high))


@attrs.define(eq=False)
class Survey:
    """What the scans have shown."""

    inputs: list[Input]
    scans: list[Scan] = attrs.field(factory=list)
    grids: dict[Input, Grid] = attrs.field(factory=dict)
    """For some inputs, the bands or groups of levels within which the answer never changed."""
    sloped: list[Input] = attrs.field(factory=list)
    cuts: dict[Input, set[float]] = attrs.field(factory=dict)
    """The cuts whose exact place is known."""

    @property
    def relevant(self) -> list[Input]:
        """The inputs that were seen to matter."""
        return [input for input in self.inputs if input in self.grids or input in self.sloped]

    def first_look(self, log: AnswerLog, row: Array, step: float) -> str | None:
        """Scan a few numbers from one row. Returns why the original seems to be a trained model, if it does."""
        numbers = [input for input in self.inputs if not input.levels and input.divisor is None]
        fine = sorted(numbers, key=lambda input: input.step / (input.high - input.low))
        scans: list[Scan] = []
        for input in fine:
            if sum(one.matters for one in scans) < _FIRST_SCANS:
                scans += log.run([scan(log.space, input, row, (), False)])
        telling = [jump for one in scans for jump in one.jumps if jump[1] - jump[0] < 1e-3 * abs(jump[1])]
        odd = [jump for jump in telling if not probing.looks_chosen(probing.simplest(*jump))]
        is_stepped = any(one.is_sloped and one.has_flat_parts for one in scans)
        has_odd_steps = is_stepped or len(odd) > len(telling) / 2
        # Rounding gives a slope such steps too. But a slope seldom turns, and a forest's share of votes does.
        is_share = bool(np.all((log.answers >= 0) & (log.answers <= 1)))
        turns = sum(one.turns for one in scans if one.is_sloped or has_odd_steps)
        if (has_odd_steps and not step) or turns >= (2 if is_share else _MOST_TURNS):
            return "the score has the steps of a trained model"
        if not step and len(self.inputs) > _FEW_INPUTS and all(one.is_sloped for one in scans):
            return "the score is smooth in many columns, and is not rounded"
        return None

    def share(self, facts: Facts) -> None:
        """Add the cuts to a run's facts."""
        for input, cuts in self.cuts.items():
            for cut in cuts if input.divisor is None else ():
                facts.add(
                    Threshold.of_column(
                        input.position, cut - input.step if input.step else np.nextafter(cut, -np.inf), cut
                    )
                )

    def extend(self, log: AnswerLog, rows: Points, step: float) -> None:
        """Scan every column from each of the rows. `step` is that of the original's rounding."""
        columns = [input for input in self.inputs if input.divisor is None]
        for row in rows:
            self.scans += log.run(scan(log.space, input, row, self._jumps(input), False) for input in columns)
        self._conclude_all(step)

    def find_units(self, log: AnswerLog, step: float) -> None:
        """Give each sloped input the units in which the original counts it, if it does."""
        sloped = {one.input: one for one in self.scans if one.is_sloped}
        rows = {input: [one.row for one in self.scans if one.input == input] for input in sloped}
        found = log.run(
            units_of(log.space, input, np.array([one.row, *rows[input]]), one.answers, step)
            for input, one in sloped.items()
        )
        new = {input: attrs.evolve(input, units=units) for input, units in zip(sloped, found, strict=True)}
        self.inputs = [new.get(input, input) for input in self.inputs]
        self.scans = [attrs.evolve(one, input=new.get(one.input, one.input)) for one in self.scans]
        self._conclude_all(step)

    def _conclude_all(self, step: float) -> None:
        self.grids, self.sloped = {}, []
        for input in self.inputs:
            if scans := [one for one in self.scans if one.input == input and one.matters]:
                self._conclude(input, scans, step)

    def _jumps(self, input: Input) -> list[tuple[float, float]]:
        return sorted({jump for one in self.scans if one.input == input for jump in one.jumps})[:_MOST_CUTS]

    def _conclude(self, input: Input, scans: list[Scan], step: float) -> None:
        jumps = sorted({jump for one in scans for jump in one.jumps})
        # Rounding turns a gentle slope into jumps of one step, at places that differ from row to row.
        small = [
            {jump for jump in one.jumps if abs(one.answers[jump[0]] - one.answers[jump[1]]) < 1.5 * step}
            for one in scans
        ]
        is_rounded_slope = any(
            len(some) > 1 and sum(bool(some - set(one.jumps)) for one in scans) > len(scans) / 3 for some in small
        )
        if len(jumps) > _MOST_CUTS or is_rounded_slope or any(one.is_sloped for one in scans):
            self.sloped.append(input)
            return
        cuts = sorted({cut_between(input, *jump) for jump in jumps})
        self.cuts.setdefault(input, set()).update(cuts)
        axis = Axis(input, tuple(cuts))
        values = axis.examples
        values[1 : len(jumps) + 1] = [high for _, high in jumps][: len(cuts)] or values[1 : len(jumps) + 1]
        groups = np.unique(np.array([one.answers_at(values) for one in scans]).T, axis=0, return_inverse=True)[1]
        grid = Grid.of(axis).merged(groups.ravel() if input.levels <= _MOST_LEVELS else np.arange(axis.size))
        if grid.axes:
            self.grids[input] = grid
        if input.step and len(jumps) >= max(2, 0.7 * (input.high - input.low) / input.step):
            self.sloped.append(input)
