from typing import Any

import attrs
import pandas as pd

from copista.plugin import setting
from copista_plugins.oracles.base import Scoring


@attrs.frozen
class TorchModule(Scoring):
    """The label is the position of the highest score. A single output must be a label, or have a threshold."""

    module: Any = setting(help="a torch.nn.Module")

    def predict(self, frame: pd.DataFrame) -> Any:
        import torch

        like = next(self.module.parameters(), torch.empty(0))
        modes = {part: part.training for part in self.module.modules()}
        self.module.eval()
        try:
            with torch.no_grad():
                output = self.module(torch.tensor(frame.to_numpy(dtype=float), dtype=like.dtype, device=like.device))
        finally:
            for part, mode in modes.items():
                part.training = mode
        several = output.ndim == 2 and output.shape[1] > 1
        return (output.argmax(dim=1) if several and not self.decision else output).cpu().numpy()
