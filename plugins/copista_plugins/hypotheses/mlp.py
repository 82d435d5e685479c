"""A multilayer perceptron, trained with torch."""

import itertools
from collections.abc import Sequence
from typing import Literal

import attrs
import numpy as np

from copista import InputError
from copista.forms import Activation, Encoder, Fitted, Linear, Network
from copista.plugin import CopyHypothesis, Task, setting

_BATCH = 256


@attrs.frozen
class Mlp(CopyHypothesis):
    """Its capacity is the share of each layer's width."""

    forms = ("network",)
    offers = ("scores", "anchor")
    layers: tuple[int, ...] = setting((128, 64), help="the width of each hidden layer", least=1)
    activation: Activation = setting("relu", help="what follows each hidden layer")
    loss: Literal["cross-entropy", "squared"] = setting("cross-entropy", help="squared is taken on the probabilities")
    epochs: int = setting(40, help="passes over the points, for a fit that starts afresh", least=1)
    learning_rate: float = setting(3e-3, help="Adam's highest step", above=0)
    device: str | None = setting(None, help='"cpu" or "cuda"; by default, a GPU if there is one')

    def __attrs_post_init__(self) -> None:
        if self.device is not None:
            import torch

            try:
                torch.zeros(1, device=self.device)
            except (RuntimeError, AssertionError) as error:
                raise InputError(f'device: torch cannot use "{self.device}": {error!s:.200}') from error

    def capacities(self, task: Task) -> Sequence[float]:
        """Shares of each layer's width."""
        return (1 / 16, 1 / 8, 1 / 4, 1 / 2)

    def fit(self, task: Task) -> Fitted:
        """Train with Adam, going on from the last copy if there is one."""
        import torch

        last = task.previous
        if isinstance(last, Fitted) and isinstance(last.form, Network):
            encoder, layers, anchor = last.encoder, last.form.layers, task.anchor
            epochs = self.epochs if task.final else self.epochs / 4
        else:
            encoder, anchor, epochs = Encoder.standardised(task.space, task.data), 0.0, self.epochs
            layers = self._untrained(encoder.width, task)
        threads = torch.get_num_threads()
        torch.set_num_threads(task.threads)
        try:
            return Fitted(encoder, Network(self._trained(layers, encoder, task, epochs, anchor), self.activation))
        finally:
            torch.set_num_threads(threads)

    def _untrained(self, inputs: int, task: Task) -> tuple[Linear, ...]:
        widths = [inputs, *(max(round(width * (task.capacity or 1)), 2) for width in self.layers), task.classes]
        return tuple(
            Linear(task.rng.normal(0, above**-0.5, (above, below)), task.rng.normal(0, 0.1, below))
            for above, below in itertools.pairwise(widths)
        )

    def _trained(
        self, layers: Sequence[Linear], encoder: Encoder, task: Task, epochs: float, anchor: float
    ) -> tuple[Linear, ...]:
        import torch
        from torch.nn import functional

        device, data = self.device or ("cuda" if torch.cuda.is_available() else "cpu"), task.data
        features, labels, weights = (
            torch.tensor(array, device=device)
            for array in (encoder.encode(data.points), data.labels, data.weights.astype(np.float32))
        )
        arrays = [array for layer in layers for array in (layer.weights, layer.bias)]
        start = [torch.tensor(array, dtype=torch.float32, device=device) for array in arrays]
        parameters = [tensor.clone().requires_grad_() for tensor in start]
        steps = int(epochs * max(len(data) / _BATCH, 25))
        optimiser = torch.optim.Adam(parameters, self.learning_rate, fused=True)
        for step in range(steps):
            optimiser.param_groups[0]["lr"] = self.learning_rate * min((step + 1) / 20, 1, 2 * (1 - step / steps))
            batch = torch.from_numpy(task.rng.integers(len(data), size=_BATCH)).to(device)
            signal = features[batch]
            for at in range(0, len(parameters), 2):
                signal = getattr(functional, self.activation)(signal) if at else signal
                signal = torch.addmm(parameters[at + 1], signal, parameters[at])
            if self.loss == "squared":
                losses = (signal.softmax(1) - functional.one_hot(labels[batch], task.classes)).square().sum(1)
            else:
                losses = functional.cross_entropy(signal, labels[batch], reduction="none")
            loss = (losses * weights[batch]).mean()
            if anchor:
                drift = torch.cat([(now - then).ravel() for now, then in zip(parameters, start, strict=True)])
                loss = loss + anchor * drift.norm()
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step()
        arrays = [tensor.detach().cpu().numpy() for tensor in parameters]
        return tuple(map(Linear, arrays[::2], arrays[1::2]))
