"""The figures of the tuning page."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from popout.analysis.page import COLOURS, Page, series_style
from popout.tuning.difficulty import Difficulty
from popout.tuning.levels import LevelAdvice

COLUMNS = 4
MAX_LINES = 7
_PANELS = {
    "found": "Found (trials)",
    "cannot_tell": "Cannot tell (trials)",
    "median_delay_ms": "Median delay (ms)",
    "failed_looks": "Failed looks",
    "passing_triggers": "Triggers in passing",
    "neighbour_triggers": "Triggers on a neighbour",
}
_MARKS = {"": ("o", COLOURS[0]), "floor": ("v", COLOURS[1]), "ceiling": ("^", COLOURS[2])}


def draw_settings(page: Page, table: pd.DataFrame) -> None:
    """Plot against the part of the setting that varies most, with a line for the rest."""
    parts = [name for name in table.columns[:5] if table[name].nunique() > 1]
    if not parts:
        return
    across = max(parts, key=lambda name: table[name].nunique())
    others = [name for name in parts if name != across]
    lines = list(table.groupby(others)) if others else [((), table)]
    lines = lines[:: math.ceil(len(lines) / MAX_LINES)]
    caption = "What each setting would have made of the same gaze."
    margins_in = 0.7, 0.7, 0.15, 0.5
    with page.figure(
        "trigger", caption, 2, 3, panel_height_in=1.5, margins_in=margins_in, gaps_in=(0.7, 0.55)
    ) as axes:
        for ax, (column, label) in zip(axes.flat, _PANELS.items(), strict=True):
            for index, (values, rows) in enumerate(lines):
                name = ", ".join(f"{value:g}" for value in values)
                x, y = rows[[across, column]].astype(float).to_numpy().T
                ax.plot(x, y, label=name, clip_on=False, **series_style(index))
            ax.set(xlabel=_axis_label(across), ylabel=label)
            ax.set_ylim(0, max(ax.get_ylim()[1], 1))
            ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        if others:
            title = ", ".join(map(_axis_label, others))
            place = {"loc": "lower left", "bbox_to_anchor": (0, 1.05), "alignment": "left"}
            axes[0, 0].legend(title=title, ncols=MAX_LINES if len(others) == 1 else 4, **place)


def _axis_label(column: str) -> str:
    name, unit = column.rsplit("_", 1)
    return f"{name.capitalize()} ({unit})"


def draw_curves(
    page: Page, levels: Sequence[tuple[Difficulty, LevelAdvice]], tables: Sequence[pd.DataFrame]
) -> None:
    fitted = [(d, a, table) for (d, a), table in zip(levels, tables, strict=True) if d.finding]
    if not fitted:
        return
    key = (
        "Line and band: the fit with its 95 % interval. Triangles mark a floor (down) and a "
        "ceiling (up). Ticks on the axis are the proposed levels. Easier is to the right."
    )
    captions = {
        "finding": f"Probability of finding the target. Points are the shares found. {key}",
        "time": f"Time from onset to the start of the dwell. Points are medians. {key}",
    }
    for name, caption in captions.items():
        rows = math.ceil(len(fitted) / COLUMNS)
        layout: dict[str, Any] = {"margins_in": (0.6, 0.45, 0.15, 0.5), "gaps_in": (0.45, 0.85)}
        with page.figure(name, caption, rows, COLUMNS, panel_height_in=1.0, **layout) as axes:
            for ax, (difficulty, advice, table) in zip(axes.flat, fitted, strict=False):
                _draw_curve(ax, difficulty, advice, table, name == "time")
            for ax in axes[:, 0]:
                ax.set_ylabel("Time to find (s)" if name == "time" else "Probability")
            for ax in axes.flat[len(fitted) :]:
                ax.remove()


def _draw_curve(
    ax: Any, difficulty: Difficulty, advice: LevelAdvice, table: pd.DataFrame, is_time: bool
) -> None:
    seen = table["median_time_ms"] / 1000 if is_time else table["found"] / table["trials"]
    curve = difficulty.time if is_time else difficulty.finding
    if curve:
        # Times are not drawn where nothing was found.
        scaled = np.linspace(difficulty.scaled(table["contrast"][seen.notna()]).min(), 1, 41)
        draws = curve.at(scaled) / (1000 if is_time else 1)
        low, middle, high = np.percentile(draws, [2.5, 50, 97.5], axis=1)
        x = difficulty.unscaled(scaled)
        ax.fill_between(x, low, high, color=COLOURS[0], alpha=0.2, linewidth=0)
        ax.plot(x, middle, color=COLOURS[0])
    for mark, (marker, colour) in _MARKS.items():
        if (chosen := table["mark"].fillna("") == mark).any():
            ax.plot(table["contrast"][chosen], seen[chosen], marker, color=colour, clip_on=False)
    if proposed := advice.proposed_contrasts:
        ax.plot(proposed, [0] * len(proposed), "k", linestyle="", marker=2, markersize=6)
    top = 1.5 * seen.max() if is_time and seen.max() > 0 else 1
    ax.set(xlim=difficulty.unscaled([-0.05, 1.05]), ylim=(0, top))
    ax.set_xlabel(f"Contrast ({difficulty.unit})", fontsize=7)
    lines = (
        textwrap.shorten(line, 30, placeholder="...") for line in difficulty.name.split(", ", 1)
    )
    ax.set_title("\n".join(lines), fontsize=7)
    ax.xaxis.set_major_locator(MaxNLocator(3))
    ax.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5]))
