"""What a run would send, in words."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from copista.features import wrapped


def in_words(run: Mapping[str, Any]) -> str:
    words = [f"The run would send up to {run['queries']:,} rows"]
    words += [f"beside the {run['held']:,} that its folder holds"] * bool(run["held"])
    words += [f"in {run['calls']:,} calls of up to {run['batch_size']:,} rows."]
    if run["batch_size"] > 1:
        words += ["Each round ends on a part-filled call, so expect some more; retries add to them too."]
    if run["seconds"]:
        words += [f"At the rate limit they take {pd.Timedelta(seconds=math.ceil(run['seconds']))}."]
    if run["calls_allowed"] is not None and run["calls_allowed"] < run["calls"]:
        words += [f"max_calls would stop the run after {run['calls_allowed']:,}."]
    rows = run["sample"].to_string(index=False)
    return f"Nothing was sent. The rows would be like these:\n\n{rows}\n\n{wrapped(' '.join(words))}"
