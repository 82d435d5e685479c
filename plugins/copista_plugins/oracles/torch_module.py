"""A torch module."""

from typing import Any

import attrs
import pandas as pd

from copista.plugin import LabelCheck, setting
from copista_plugins.oracles.cells import number_matrix
from copista_plugins.oracles.deciding import Deciding


@attrs.frozen
class TorchModule(Deciding):
    """The label is the position of the highest score. A single output must be a label, or have a threshold."""

    module: Any = setting(help="a torch.nn.Module")

    @property
    def offers_scores(self) -> bool:
        """A module's outputs are scores."""
        return True

    def own_decision(self, check: LabelCheck) -> None:
        """A module's label is its highest output, whatever those are."""

    def predict(self, frame: pd.DataFrame) -> Any:
        """Run the module in evaluation mode, and leave its mode as it was."""
        import torch

        numbers = number_matrix(frame, "the torch module")
        like = next(self.module.parameters(), torch.empty(0))
        modes = {part: part.training for part in self.module.modules()}
        self.module.eval()
        try:
            with torch.no_grad():
                output = self.module(torch.tensor(numbers, dtype=like.dtype, device=like.device))
        finally:
            for part, mode in modes.items():
                part.training = mode
        several = output.ndim == 2 and output.shape[1] > 1
        answer = output.argmax(dim=1) if several and not (self._takes_scores or self._use.outputs) else output
        # numpy has no bfloat16.
        return (answer.double() if answer.is_floating_point() else answer).cpu().numpy()
