"""The plain forms. A hypothesis that returns `Fitted(encoder, form)` can be saved and exported."""

from copista._forms.encoder import Block, Encoder, Indicators, Lookup, Scaled
from copista._forms.fitted import Fitted
from copista._forms.form import Form
from copista._forms.smooth import Activation, Kernel, Linear, Network
from copista._forms.trees import Trees

__all__ = [
    "Activation",
    "Block",
    "Encoder",
    "Fitted",
    "Form",
    "Indicators",
    "Kernel",
    "Linear",
    "Lookup",
    "Network",
    "Scaled",
    "Trees",
]
