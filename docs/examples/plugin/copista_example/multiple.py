import attrs
import numpy as np

from copista.plugin import Recoverer, Recovery
from copista.programs import Cell, Output, Program, ProgrammedRegressor


@attrs.frozen
class Multiple(Recoverer):
    def recover(self, run):
        if run.learn_from == "scores" and run.remaining > 200:
            data = run.query(run.reference.draw(100, run.rng))
            for column, values in enumerate(data.points.T):
                factor = data.original_scores.sum() / (values.sum() or 1)
                if np.allclose(data.original_scores, factor * values[:, None]):
                    program = Program([Output("score", "number", [Cell(column) * factor])])
                    return Recovery(copy=ProgrammedRegressor(program, cutoffs=run.cutoffs), reason="a multiple fitted")
        return Recovery(reason="the score is no multiple of a column")
