"""The expression language. Every copy that can be saved lowers to a `Program`, which is `model.program`.

An expression is a number or a condition. All numbers are float64, and a number can be missing.

- **Numbers**: `+`, `*`, `min`, `max` and `argmax` take any number of arguments, from the left. `-`, `/` and `power`
  take two, and `floor`, `exp`, `log` and `logistic` one. `argmax` is the position of the first of the highest.
- A result is missing if any argument is, and if it is not finite, as after a division by zero or the `log` of zero.
- **Conditions**: `<`, `<=`, `>`, `>=`, `==`, `!=` and `In` are false if a side is missing. `missing` tests for that.
  `and`, `or` and `not` take conditions. A condition is always true or false.
- `If`, `ByLevel` and `ByBand` choose among numbers. A value that is not chosen has no effect, even if it is missing.
- `In`, `ByLevel`, `ByBand`, `Round`, `logistic` and `argmax` each have a `simplified()` form. A printer therefore
  needs only `Number`, `Cell`, `Call`, `If` and `Step`, and code for the forms behind `Apply` and `Part`.

A recoverer or a hypothesis returns a program as a `Programmed` or a `ProgrammedRegressor`. To put one copy inside
another, use the expressions of its `lowered(space)`.
"""

from copista._forms.apply import Apply, Part
from copista._forms.expansion import Expansion
from copista._forms.fitted import Plain
from copista._forms.programmed import Programmed, ProgrammedOutputs, ProgrammedRegressor
from copista._program.compound import ByBand, ByLevel, In, Round
from copista._program.expression import (
    Call,
    Cell,
    Evaluator,
    Expression,
    If,
    Number,
    Step,
    call,
    evaluate,
    joined,
    nodes_of,
    rewritten,
)
from copista._program.program import Output, Program

__all__ = [
    "Apply",
    "ByBand",
    "ByLevel",
    "Call",
    "Cell",
    "Evaluator",
    "Expansion",
    "Expression",
    "If",
    "In",
    "Number",
    "Output",
    "Part",
    "Plain",
    "Program",
    "Programmed",
    "ProgrammedOutputs",
    "ProgrammedRegressor",
    "Round",
    "Step",
    "call",
    "evaluate",
    "joined",
    "nodes_of",
    "rewritten",
]
