"""The plain forms. A hypothesis that returns `Fitted(encoder, form)` can be saved and exported."""

from copista._forms.cutoffs import Cutoffs
from copista._forms.derived import Derived
from copista._forms.encoder import Block, Encoder, Indicators, Lookup, Scaled
from copista._forms.fitted import Fitted
from copista._forms.form import Form
from copista._forms.link import Link
from copista._forms.regressor import FittedRegressor
from copista._forms.rules import Rules
from copista._forms.smooth import Activation, Kernel, Linear, Network
from copista._forms.trees import Trees

__all__ = [
    "Activation",
    "Block",
    "Cutoffs",
    "Derived",
    "Encoder",
    "Fitted",
    "FittedRegressor",
    "Form",
    "Indicators",
    "Kernel",
    "Linear",
    "Link",
    "Lookup",
    "Network",
    "Rules",
    "Scaled",
    "Trees",
]
