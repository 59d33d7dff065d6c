"""Learning curves as a picture."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

COLOURS = ("#0072b2", "#009e73", "#d55e00", "#cc79a7", "#666666")  # told apart by colour-blind readers
MARKERS = "osD^v"
PANELS_A_ROW = 4

Curves = Mapping[str, tuple[Sequence[float], np.ndarray]]  # method -> stops, and (seeds, stops) macro F1


def plot_curves(
    path: Path, panels: Mapping[str, Curves], effort: str = "simulated minutes", log: bool = False
) -> None:
    """One panel for each title. A band spans the seeds."""
    columns = min(len(panels), PANELS_A_ROW)
    rows = -(-len(panels) // columns)
    size = (6.4, 4.4) if len(panels) == 1 else (3.4 * columns, 2.7 * rows + 0.6)
    figure = Figure(figsize=size, layout="constrained")
    for place, (title, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        for (method, (stops, runs)), colour, marker in zip(curves.items(), COLOURS, MARKERS, strict=False):
            axes.plot(stops, runs.mean(axis=0), color=colour, marker=marker, markersize=4, label=method)
            axes.fill_between(
                stops, runs.min(axis=0), runs.max(axis=0), color=colour, alpha=0.12, linewidth=0
            )
        if log:
            ticks = max((list(stops) for stops, _ in curves.values()), key=len)
            axes.set_xscale("log")
            axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks], fontsize=8)
            axes.xaxis.set_minor_locator(NullLocator())
        axes.set_title(title, parse_math=False)
        axes.set(xlabel=effort, ylabel="macro F1" if (place - 1) % columns == 0 else None)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    handles, methods = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, methods, loc="outside lower center", ncols=len(methods), frameon=False)
    figure.savefig(path, dpi=110)
