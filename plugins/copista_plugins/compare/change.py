"""Has an original changed since it was copied?"""

from collections.abc import Sequence

import numpy as np

from copista import Fidelity
from copista.features import percent
from copista_plugins.compare.recorded import Recorded
from copista_plugins.compare.sides import Copied, Original, Side

_CHANCE = 0.01


def change_since_copied(sides: Sequence[Side], now: Fidelity) -> tuple[bool | None, str]:
    """The answer, or None where these sides cannot tell, and its grounds in words."""
    if not any(isinstance(side, Original) for side in sides):
        return None, ""
    if any(isinstance(side, Recorded) for side in sides):
        if now.error:
            return True, "Changed. The original no longer gives the answers that the run recorded."
        return False, "No change shown. The original gives the recorded answer for each of these rows."
    copies = [side.model for side in sides if isinstance(side, Copied)]
    if not copies or not (then := copies[0].fidelity):
        return None, ""
    before = f"When it was made, the copy differed from its original on {percent(then.error)}"
    if then.measured_on != now.measured_on:
        return None, f"{before} of other rows ({then.measured_on}), so the two figures do not show a change."
    if _has_risen(then, now):
        return True, f"Changed. {before} of such rows. The rise is more than chance explains."
    return False, f"No change shown. {before} of such rows. A change smaller than the copy's own error can hide in it."


def _has_risen(then: Fidelity, now: Fidelity) -> bool:
    from scipy.stats import fisher_exact

    if now.exact:
        return now.error > then.error
    counts = [[round(share * figure.size) for share in (figure.error, 1 - figure.error)] for figure in (now, then)]
    return bool(fisher_exact(np.array(counts), alternative="greater").pvalue < _CHANCE)
