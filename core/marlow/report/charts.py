"""Drawing a declarative chart as inline SVG."""

import atexit
import os
import shutil
import sys
import tempfile
from io import StringIO
from typing import TYPE_CHECKING, Any

import numpy as np

from marlow.evaluation.evaluator import Chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#000000"]
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "marlow",  # Otherwise the IDs are random.
    "text.parse_math": False,  # A user's dollar sign is text.
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
}


def draw(chart: Chart) -> str:
    """An `<svg>` element. Matplotlib escapes the text in it."""
    _keep_matplotlib_out_of_home()
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(_STYLE):
        rows = chart.kind == "rows"
        height = 0.7 + 0.17 * len(chart.x) if rows else 2.7
        figure = Figure(figsize=(3.6, height), layout="constrained")
        axes = figure.subplots()
        if chart.kind == "heat":
            _heat(axes, chart)
        else:
            axes.set_prop_cycle(color=_COLOURS)
            marks = _plot(axes, chart)
            across, up = (chart.y_label, chart.x_label) if rows else (chart.x_label, chart.y_label)
            axes.set(xlabel=across, ylabel=up)
            axes.grid(axis="x" if rows else "y", color="#e3e6ea")
            if len(marks) > 1:
                columns = 3 if max(map(len, chart.series)) <= 9 and len(marks) != 4 else 2
                place: dict[str, Any] = {"loc": "outside upper center", "ncols": columns}
                figure.legend(marks, chart.series, frameon=False, columnspacing=1, **place)
        svg = StringIO()
        no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(svg, format="svg", metadata=no_metadata)
    return "<svg" + svg.getvalue().partition("<svg")[2]


def round_ticks(start: int, end: int) -> list[int]:
    """A few round numbers above `start`, up to `end`."""
    _keep_matplotlib_out_of_home()
    from matplotlib.ticker import MaxNLocator

    scale = MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]).tick_values(start, end)
    return [int(tick) for tick in scale if start < tick <= end]


def _keep_matplotlib_out_of_home() -> None:
    """Call before importing it, or it makes folders in the home, and warns if it cannot."""
    if "matplotlib" not in sys.modules and "MPLCONFIGDIR" not in os.environ:
        os.environ["MPLCONFIGDIR"] = folder = tempfile.mkdtemp(prefix="marlow-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        # Its list of fonts is then made in each run, and charts need only its own.
        os.environ.setdefault("MPL_IGNORE_SYSTEM_FONTS", "1")


def _plot(axes: "Axes", chart: Chart) -> list[Any]:
    """Draw each series, and return its mark for the legend."""
    from matplotlib.ticker import MaxNLocator

    labels = [x for x in chart.x if isinstance(x, str)]
    positions = np.arange(len(chart.x)) if labels or chart.kind == "rows" else np.asarray(chart.x)
    if chart.kind == "rows":
        axes.set_yticks(positions, list(map(str, chart.x)), fontsize=8)
        axes.set_ylim(len(positions) - 0.4, -0.6)
    elif labels and sum(map(len, labels)) > 36:
        axes.set_xticks(positions, labels, rotation=40, ha="right", rotation_mode="anchor")
    elif labels:
        axes.set_xticks(positions, labels)
    series = [np.asarray(values) for values in chart.series.values()]
    if chart.kind != "rows" and all(values.dtype.kind == "i" for values in series):
        axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
    if not labels and chart.kind == "line" and positions.dtype.kind == "i":
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    elif not labels and chart.kind != "rows" and positions.max(initial=0) >= 5000:
        axes.locator_params("x", nbins=5)  # Or such long numbers would touch.
    if chart.diagonal:
        axes.plot([0, 1], [0, 1], color="#8a939e", linestyle="--", linewidth=1)
    if chart.kind == "scatter":
        return [axes.plot(positions, y, ".", markersize=4, alpha=0.6)[0] for y in series]
    if chart.kind == "line":
        return [_line(axes, chart, name, positions) for name in chart.series]
    room = 0.8 * min(np.diff(np.unique(positions)), default=1)
    if chart.kind == "stacked":
        tops = np.cumsum(series, axis=0)
        axes.set_ylim(0, 1.05 * tops.max(initial=0) or 1)  # Or a bar's foot may end the axis.
        return [axes.bar(positions, y, room, top - y) for y, top in zip(series, tops, strict=True)]
    width = room / max(len(series), 1)
    bars, errors = (axes.barh, "xerr") if chart.kind == "rows" else (axes.bar, "yerr")
    marks = []
    for index, (name, values) in enumerate(chart.series.items()):
        spread: dict[str, Any] = {errors: chart.spread.get(name), "error_kw": {"linewidth": 1}}
        offset = (index - (len(series) - 1) / 2) * width
        marks.append(bars(positions + offset, values, width, **spread))
    return marks


def _heat(axes: "Axes", chart: Chart) -> None:
    values = np.ma.masked_invalid(list(chart.series.values()))
    reach = np.abs(values.filled(0)).max() or 1
    cells = axes.pcolormesh(values, cmap="RdBu_r", vmin=-reach, vmax=reach)
    axes.set_xticks(np.arange(len(chart.x)) + 0.5, list(map(str, chart.x)), rotation=90, size=8)
    axes.set_yticks(np.arange(len(values)) + 0.5, list(chart.series), size=8)
    axes.invert_yaxis()
    scale = axes.figure.colorbar(cells, label=chart.y_label, location="top", aspect=30)
    if scale.solids:
        scale.solids.set_rasterized(False)  # The page's policy allows no images.


def _line(axes: "Axes", chart: Chart, name: str, positions: Any) -> Any:
    x, values = chart.exact_x.get(name, positions), chart.series[name]
    [line] = axes.plot(x, values, marker=".")
    if name in chart.spread:
        axes.errorbar(x, values, chart.spread[name], fmt="none", color=line.get_color(), lw=0.8)
    if name in chart.dotted:
        axes.plot(x, chart.dotted[name], ":", color=line.get_color())
    return line
