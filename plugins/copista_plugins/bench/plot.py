"""Error against queries, with a panel for each problem and original."""

import math
import warnings
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullLocator

_STYLE: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "curves", "font.size": 9}
_MARKERS = "os^Dv"


def draw_curves(curves: pd.DataFrame, path: Path) -> None:
    """Draw the table of curves.csv as an SVG file."""
    panels = curves.groupby(["problem", "original"], sort=False)
    columns = min(len(panels), max(3, math.isqrt(len(panels))))
    rows = math.ceil(len(panels) / columns)
    with mpl.rc_context({**mpl.rcParamsDefault, **_STYLE}), warnings.catch_warnings(action="ignore"):
        figure = Figure((3 * columns + 1.6, 2.5 * rows + 0.3), layout="constrained")
        for place, ((problem, original), panel) in enumerate(panels, 1):
            axes, lines = figure.add_subplot(rows, columns, place), {}
            for at, (method, curve) in enumerate(panel.groupby("method", sort=False)):
                reach = [curve["error"] - curve["lower"], curve["upper"] - curve["error"]]
                marker = _MARKERS[at // 10 % len(_MARKERS)]  # there are ten colours
                lines[str(method)] = axes.errorbar(
                    curve["queries"], curve["error"], reach, marker=marker, ms=3, capsize=2
                )
            axes.set(title=f"{problem} ({original})", xscale="log", ylim=(0, None))
            axes.set_xticks(panel["budget"].unique())
            axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_locator=NullLocator())
            axes.spines[["top", "right"]].set_visible(False)
        handles: Any = lines.values()
        figure.legend(handles, lines.keys(), loc="outside right upper", frameon=False)
        figure.supxlabel("queries")
        figure.supylabel("error on test rows")
        figure.savefig(path, metadata={"Date": None})
