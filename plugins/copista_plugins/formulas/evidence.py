"""The test cases of a formula: a row for each cell of each table, and a pair of rows for each cut."""

from collections.abc import Iterator

import numpy as np

from copista import Space
from copista.plugin import Points
from copista.programs import joined
from copista_plugins.formulas.edges import pair_at
from copista_plugins.formulas.fitting import Fit
from copista_plugins.formulas.grids import Axis
from copista_plugins.formulas.lowering import Lowering
from copista_plugins.formulas.nodes import Curve, Switch, Table
from copista_plugins.formulas.repairs import cuts_of
from copista_plugins.formulas.rounding import Finished
from copista_plugins.formulas.sample import Sample
from copista_plugins.formulas.trees import unrounded
from copista_plugins.readable.text.wording import Wording


def cases_of(formula: Finished, pool: Points, space: Space) -> Iterator[tuple[str, Points]]:
    """The words for each part, with those of the rows of `pool` in which it has an effect. There may be none."""
    fit = Fit(unrounded(formula.fit.root), Sample(pool, formula.predict(pool)[:, 0], formula.fit.sample.ending))
    lowering, wording = Lowering(fit.root, space), Wording(space)
    gradients = fit.tape.derivatives(fit.sample, fit.tape.constants, fit.values, 1.0 * ~fit.sample.is_limited)[0]
    for node in fit.tape.nodes:
        matters = gradients[node] != 0
        if isinstance(node, Table | Switch) and node.grid.axes:
            for cell, inside in enumerate(fit.sample.indicators(node.grid)):
                rows = pool[inside & matters][:1]
                slots = [axis.slots(axis.input.of(rows))[0] for axis in node.grid.axes] if len(rows) else None
                slots = slots or np.argwhere(node.grid.cells == cell)[0].tolist()
                pairs = zip(node.grid.axes, slots, strict=True)
                conditions = [lowering.condition(axis, np.arange(axis.size) == slot) for axis, slot in pairs]
                yield wording.condition(joined("and", conditions)), rows
        elif isinstance(node, Curve) and node.count:
            brackets = np.searchsorted(node.knots, fit.values[node.children[0]])
            name = wording.formula(lowering.expressions[node.children[0]])
            for at in range(node.count + 1):
                yield f"bracket {at + 1} of {name}", pool[(brackets == at) & matters][:1]
    for node, at, cut in cuts_of(fit.root):
        axis = node.grid.axes[at]
        below, above = pair_at(pool[gradients[node] != 0], axis.input, axis.cuts[cut], space)
        jumps = np.abs(formula.predict(above) - formula.predict(below))[:, 0] * (
            space.allows(below) & space.allows(above)
        )
        best = [int(np.nanargmax(jumps))] if (jumps > 0).any() else []
        side = Axis(axis.input, axis.cuts[cut : cut + 1])
        words = wording.condition(lowering.condition(side, np.arange(side.size) == 1))
        yield words, np.concatenate([above[best], below[best]])
