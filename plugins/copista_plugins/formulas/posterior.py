"""What the answers say about a formula's constants, as a normal distribution on which conditions can be imposed."""

import numpy as np

from copista.plugin import Array
from copista_plugins.formulas.fitting import Fit
from copista_plugins.formulas.nodes import Curve, Function, Gate, Node, Power, Product
from copista_plugins.formulas.trees import scaling_count, scaling_nodes, shared_nodes

_RIDGE = 1e-13  # on the correlation matrix, so that a direction which changes no answer has a large but finite variance
_ROUNDING_PRECISION = 3.0  # rounding errors have a third of the variance of a normal error as wide as the tolerance


class Posterior:
    """The constants of a fit, with their covariance. Imposing a condition moves the other constants to suit it."""

    def __init__(self, fit: Fit, holds_scales: bool = True) -> None:
        tape, self._fit = fit.tape, fit
        self.constants = tape.constants.copy()
        self._roots = np.sqrt(fit.noise.weights * (1 if fit.misses > len(fit.sample) / 2 else _ROUNDING_PRECISION))
        jacobian = tape.derivatives(fit.sample, tape.constants, fit.values, self._roots)[1]
        lengths = np.linalg.norm(jacobian, axis=1)
        self.is_idle = lengths < 1e-100
        """The constants on which no row depends."""
        self._lengths = np.where(self.is_idle, 1 / (np.abs(self.constants) + 1e-9), lengths)
        jacobian /= self._lengths[:, None]
        squares, directions = np.linalg.eigh(jacobian @ jacobian.T)
        self._factor = directions / np.sqrt(np.maximum(squares, 0) + _RIDGE) / self._lengths[:, None]
        """Its product with its transpose is the covariance."""
        self._ties = np.arange(len(self.constants))
        self.fixed = np.full(len(self.constants), np.nan)
        """The value of each constant that has been fixed."""
        for node in free_scales(fit.root, tape.nodes) if holds_scales else ():
            self._hold_scale(node)

    def _hold_scale(self, nodes: list[Node]) -> None:
        """Keep a part from shrinking while another grows to make up for it, which would pass for a free change."""
        row = np.zeros(len(self.constants))
        for node in nodes:
            place = self._fit.tape.places[node]
            part = slice(place.start, place.start + scaling_count(node))
            row[part] = self.constants[part] * self._lengths[part] ** 2
        self._condition((row @ self._factor)[None], np.zeros(1))

    @property
    def deviations(self) -> Array:
        """The standard deviation of each constant."""
        return np.asarray(np.linalg.norm(self._factor, axis=1))

    @property
    def least_deviations(self) -> Array:
        """What each constant's would be if all the others were known."""
        return np.asarray(1 / self._lengths)

    def _equations(self, places: Array, value: float | None) -> tuple[Array, Array]:
        if value is None:
            return self._factor[places[1:]] - self._factor[places[0]], self.constants[places[0]] - self.constants[
                places[1:]
            ]
        return self._factor[places], value - self.constants[places]

    def surprise(self, places: Array, value: float | None = None) -> tuple[float, Array]:
        """The cost in nats of making some constants equal, to each other or to a value, and all the constants then."""
        spreads, gaps = self._equations(places, value)
        shift = (
            spreads[0] * gaps[0] / (spreads[0] @ spreads[0] + 1e-300)
            if len(gaps) == 1
            else np.linalg.pinv(spreads, 1e-12) @ gaps
        )
        constants = self.constants + self._factor @ shift
        constants[places] = constants[places[0]] if value is None else value
        return float(shift @ shift / 2), constants

    def impose(self, places: Array, value: float | None = None) -> None:
        """Make some constants equal, to each other or to a value."""
        self._condition(*self._equations(places, value))
        is_tied = np.isin(self._ties, self._ties[places])
        self._ties[is_tied] = self._ties[places[0]]
        if value is not None or not np.isnan(self.fixed[is_tied]).all():
            self.fixed[is_tied] = np.nanmax(self.fixed[is_tied]) if value is None else value
            self._factor[is_tied] = 0
        self.constants = np.where(np.isnan(self.fixed), self.constants[self._ties], self.fixed)

    def are_tied(self, places: Array) -> bool:
        return bool((self._ties[places] == self._ties[places[0]]).all())

    def _condition(self, spreads: Array, gaps: Array) -> None:
        inverse = np.linalg.pinv(spreads, 1e-12)
        gain = self._factor @ inverse
        self.constants = self.constants + gain @ gaps
        self._factor = self._factor - gain @ spreads


def free_scales(root: Node, nodes: list[Node]) -> list[list[Node]]:
    """The parts whose scale the answers leave open, each as the nodes that would scale it."""
    shared, found = shared_nodes(root), []
    for node in nodes:
        parts = [part for child in node.children if (part := scaling_nodes(child, shared))]
        if isinstance(node, Product):
            found += parts[1:]
        elif isinstance(node, Curve | Gate | Power) or (isinstance(node, Function) and node.name == "log"):
            found += parts
    return found
