"""The report's plots, as inline SVG."""

import functools
import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from markupsafe import Markup, escape
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

_INK, _FAINT, _BLUE, _ORANGE = "#1c2430", "#8a94a3", "#2563a8", "#d9772b"
_GRID = "#e6e9ee"
_CLASSES = (_BLUE, _ORANGE, "#2f9e7b", "#b0569b", "#d4b428", "#62b5e0", "#8a5a3c", "#c23b4b", "#6a62c9", "#5c6670")
_STYLE: Any = {
    "text.parse_math": False,  # a name may hold dollar signs
    "svg.fonttype": "none",
    "font.family": "sans-serif",
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _FAINT,
    "legend.frameon": False,
    "grid.color": _GRID,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), _INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), _FAINT),
}


def _plot(title: str, height: float) -> Callable[[Callable[..., None]], Callable[..., Markup]]:
    """Turn a function that draws on axes into one that returns SVG, whatever the user's matplotlib settings are."""

    def decorate(draw: Callable[..., None]) -> Callable[..., Markup]:
        @functools.wraps(draw)
        def svg(*arguments: Any) -> Markup:
            text = io.StringIO()
            with mpl.rc_context({**mpl.rcParamsDefault, **_STYLE, "svg.hashsalt": title}), warnings.catch_warnings():
                # The browser draws the letters, with its own fonts.
                warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
                figure = Figure((4.4, height), layout="constrained")
                draw(figure.add_subplot(), *arguments)
                figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
            return Markup(f'<svg role="img" aria-label="{escape(title)}"{text.getvalue().partition("<svg")[2]}')

        return svg

    return decorate


def colour(code: int) -> str:
    """The colour of a class, in a slice and in its legend."""
    return _CLASSES[code % len(_CLASSES)]


@_plot("Error against queries", 2.7)
def history(axes: Axes, steps: Sequence[dict[str, Any]], result: dict[str, Any]) -> None:
    """The validation error after each step of the run, and the error that was judged at its end."""
    axes.plot(*_series(steps, "queries", "validation_error"), ".-", color=_BLUE, label="validation points")
    if (judged := result["fidelity"])["size"]:
        reach = [[judged["value"] - judged["lower"]], [judged["upper"] - judged["value"]]]
        style: Any = {"fmt": "D", "markersize": 4, "capsize": 3, "color": _ORANGE, "label": "judged, with its bounds"}
        axes.errorbar(result["queries"], judged["value"], reach, **style)
    _error_axes(axes, "queries")


@_plot("Error against the size of the copy", 2.7)
def ladder(axes: Axes, result: dict[str, Any]) -> None:
    """The errors of the capacities that were tried."""
    for kind, shade in (("validation", _BLUE), ("training", _FAINT)):
        if (series := _series(result["ladder"], "size", f"{kind}_error"))[0]:
            axes.plot(*series, ".-", color=shade, label=f"{kind} points")
    axes.axvline(result["size"], color=_ORANGE, linestyle="--", linewidth=1, label="this copy")
    axes.set_xscale("log")
    axes.xaxis.minorticks_off()
    _error_axes(axes, "size: leaves or parameters")
    marked = _spaced([rung["size"] for rung in result["ladder"]])
    axes.set_xticks(marked, [f"{size:,}" for size in marked])


def _spaced(sizes: Sequence[int]) -> list[int]:
    """The sizes that a reader can choose, as far as their marks have room on a log scale."""
    marked, room = [min(sizes)], (max(sizes) / max(min(sizes), 1)) ** (len(f"{max(sizes):,} ") / 45)
    for size in sorted(sizes):
        if size > marked[-1] * room:
            marked.append(size)
    return marked


def _series(entries: Sequence[dict[str, Any]], x: str, y: str) -> tuple[list[float], list[float]]:
    known = [entry for entry in entries if entry[y] is not None]
    return [entry[x] for entry in known], [entry[y] for entry in known]


def _error_axes(axes: Axes, across: str) -> None:
    axes.set(xlabel=across, ylabel="fidelity error", ylim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axes.grid(axis="y")
    axes.legend()


@_plot("The copy's score against the original's", 3.4)
def score_pairs(axes: Axes, pairs: Sequence[Sequence[float]], edges: Sequence[float]) -> None:
    """A dot for each row, over the diagonal of agreement and the edges of the bands."""
    scores = np.array(pairs)
    ends = [scores.min(), scores.max()]
    for edge in edges:
        axes.axvline(edge, color=_GRID, linewidth=0.8, zorder=0)
        axes.axhline(edge, color=_GRID, linewidth=0.8, zorder=0)
    axes.plot(ends, ends, color=_ORANGE, linewidth=1, zorder=1)
    axes.scatter(scores[:, 0], scores[:, 1], 9, _BLUE, linewidths=0, alpha=0.55, zorder=2)
    axes.set(xlabel="the original's score", ylabel="the copy's score")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5))
        axis.set_major_formatter(lambda score, _: f"{score + 0:,.10g}")


@_plot("The original on the slice", 3.4)
def original_slice(axes: Axes, plane: dict[str, Any]) -> None:
    """The original's label for each cell if it was asked, or else its stored answers near the slice."""
    _fill(axes, plane, plane["original"])
    if plane["dots"]:
        dots = np.array(plane["dots"])
        for side, key in enumerate("xy"):
            if not _is_line(plane[key]):  # or all the dots of a level would lie on one line
                dots[:, side] += np.random.default_rng(side).uniform(-0.35, 0.35, len(dots))
        axes.scatter(dots[:, 0], dots[:, 1], 11, [colour(int(code)) for code in dots[:, 2]], linewidths=0, alpha=0.85)


@_plot("The copy on the slice", 3.4)
def copy_slice(axes: Axes, plane: dict[str, Any]) -> None:
    """The copy's label for each cell."""
    _fill(axes, plane, plane["copy"])


def _fill(axes: Axes, plane: dict[str, Any], grid: list[list[int | None]] | None) -> None:
    if grid:
        shades = ["white" if code is None else colour(code) for row in grid for code in row]
        image = to_rgba_array(shades, alpha=0.55).reshape(len(grid), -1, 4)
        axes.imshow(image, origin="lower", aspect="auto", interpolation="none")
    axes.set(xlim=(-0.5, len(plane["x"]["values"]) - 0.5), ylim=(-0.5, len(plane["y"]["values"]) - 0.5))
    _mark(axes.xaxis, plane["x"])
    _mark(axes.yaxis, plane["y"])


def _is_line(column: dict[str, Any]) -> bool:
    return column["type"] in ("real", "integer", "date") and len(column["values"]) > 12


def _mark(axis: Axis, column: dict[str, Any]) -> None:
    """Places on the axes are counted in grid steps."""
    values = column["values"]
    if not _is_line(column):
        places: Any = range(len(values))
        marks = [f"{value:.3g}" if isinstance(value, float) else _short(str(value), 14) for value in values]
    elif column["type"] == "date":
        places = np.linspace(0, len(values) - 1, 7).astype(int)[1::2]
        marks = [values[place] for place in places]
        marks = days if len(set(days := [mark[:10] for mark in marks])) == len(marks) else marks
    else:
        ticks = MaxNLocator(5, steps=[1, 2, 5], integer=column["type"] == "integer").tick_values(values[0], values[-1])
        shown = [tick for tick in ticks if values[0] <= tick <= values[-1]]
        places, marks = np.interp(shown, values, range(len(values))), [f"{tick + 0:,.10g}" for tick in shown]
    crowded = axis.axis_name == "x" and len(marks) * max(map(len, marks), default=0) > 48  # type: ignore[attr-defined]
    slant: Any = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axis.set_ticks(places, marks, **slant)
    axis.set_label_text(_short(column["name"], 40))


def _short(text: str, most: int) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= most else f"{text[: most - 1]}…"
