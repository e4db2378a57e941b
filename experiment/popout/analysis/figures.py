"""The counterparts of Figures 16 to 24 of Berga et al. 2019, and the slopes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from popout.analysis.findings import Finding
from popout.analysis.page import COLOURS, Page, series_style
from popout.analysis.published import CONTRAST_LABELS
from popout.analysis.selection import TASKS, Kind, Selection, of_task
from popout.analysis.summaries import BIN_MS, LAST_MS, SET_SIZE_TYPES, slope_trials

TIME, INDEX = "Localisation time (ms)", "Saliency index (published form)"
DISTANCE, SINCE_ONSET = "Distance from centre (deg)", "Time from onset (ms)"
DURATION, AMPLITUDE = "Fixation duration (ms)", "Saccade amplitude (deg)"

#: As in the paper, free viewing is red and search is blue.
_TASK_STYLES = {
    "free_viewing": series_style(1) | {"linestyle": "--", "label": "Free viewing"},
    "search": series_style(0) | {"linestyle": "-", "label": "Search"},
}
_CONTRAST_FIGURES = {
    "figure-19-contrast": ("Figure 19", range(1, 6)),
    "figure-20-contrast": ("Figure 20", range(6, 11)),
    "figure-21-contrast": ("Figure 21", range(11, 16)),
    "imported-contrast": ("Imported images", range(1)),
}
_LEGEND_ROWS = 7


def finish(axis: Any, title: str, x_label: str, y_label: str, drawn: bool = True) -> None:
    axis.set(title=title, xlabel=x_label, ylabel=y_label)
    if not drawn:
        axis.set(xticks=[], yticks=[])
        middle = {"ha": "center", "va": "center", "transform": axis.transAxes}
        axis.text(0.5, 0.5, "Cannot be computed:\nno data", **middle)


def legend(axis: Any, **place: Any) -> None:
    handles, labels = axis.get_legend_handles_labels()
    if handles:
        axis.legend(handles[:_LEGEND_ROWS], labels[:_LEGEND_ROWS], **place)


def _legend_below(axis: Any) -> None:
    axis.figure.legend(*axis.get_legend_handles_labels(), loc="lower right", ncols=2)


def _from_zero(axis: Any, estimates: pd.Series) -> None:
    """Show zero, and cut the very wide intervals of a small study."""
    if (highest := estimates.max()) > 0:
        axis.set_ylim(min(0, 1.5 * estimates.min()), min(axis.get_ylim()[1], 2 * highest))


def distributions(page: Page, chosen: Selection) -> None:
    caption = (
        "Figure 16. Fixation durations and saccade amplitudes, and their cumulative distributions. "
        "Events cut by the start or end of a trial, such as the dwell, are left out."
    )
    with page.figure("figure-16-distributions", caption, 2, 2, panel_height_in=1.5) as axes:
        for (above, below), letters, events, column, label, edges in (
            (axes[:, 0], "ac", chosen.fixations, "duration_ms", DURATION, np.arange(10, 1011, 40)),
            (axes[:, 1], "bd", chosen.saccades, "amplitude_deg", AMPLITUDE, np.arange(31)),
        ):
            for task, values in events.dropna(subset=column).groupby("task")[column]:
                style = {k: v for k, v in _TASK_STYLES[task].items() if k != "marker"}
                shares = np.histogram(values, edges)[0] / len(values)
                above.stairs(shares, edges, linewidth=1.2, **style)
                below.plot(edges, [(values < edge).mean() for edge in edges], **style)
            drawn = events[column].notna().any()
            finish(above, f"({letters[0]})", label, "Share in each bin", drawn)
            finish(below, f"({letters[1]})", label, "Cumulative share", drawn)
            below.set_ylim(0, 1.02)
        legend(axes[0, 0])


def by_type(
    page: Page, chosen: Selection, task: str, images: pd.DataFrame, found: Mapping[str, Finding]
) -> None:
    kinds = [kind for kind in chosen.kinds if kind.task == task]
    number = 17 if task == "free_viewing" else 18
    caption = (
        f"Figure {number}. Localisation time and saliency index of each type in {TASKS[task]}. "
        "Grey bars span the middle half of the trials (a) or images (b)."
    )
    sizes: dict[str, Any] = {
        "panel_height_in": 0.3 + 0.24 * len(kinds),
        "margins_in": (2.1, 0.3, 0.25, 0.75),
        "gaps_in": (0.35, 0),
    }
    with page.figure(f"figure-{number}-types", caption, 1, 2, **sizes) as axes:
        rows = np.arange(len(kinds))
        for axis, title, key, table, column, label in (
            (axes[0, 0], "(a)", "rt", chosen.trials, "rt_ms", TIME),
            (axes[0, 1], "(b)", "si", images, "si_published", INDEX),
        ):
            values = of_task(table, task).groupby("type")[column]
            findings = [found[f"{key}.{kind.key}"] for kind in kinds]
            middle, low, high, *_ = zip(*(finding.value for finding in findings), strict=True)
            axis.hlines(rows, values.quantile(0.25), values.quantile(0.75), "#d9d9d9", lw=8)
            axis.hlines(rows, low, high, COLOURS[0])
            axis.plot(middle, rows, "o", color=COLOURS[0], label="Median here, with 95 % interval")
            published = [finding.published.value for finding in findings]
            axis.plot(published, rows, "Dk", mfc="none", ms=4.5, label="Berga et al. 2019")
            names = [f"({kind.type}) {kind.name}" if key == "rt" else "" for kind in kinds]
            axis.set_yticks(rows, names)
            axis.set_ylim(len(kinds) - 0.4, -0.6)
            axis.locator_params("x", nbins=5)
            finish(axis, title, label, "", bool(np.isfinite(middle).any()))
        _legend_below(axes[0, 0])


def by_contrast(page: Page, chosen: Selection, levels: pd.DataFrame) -> None:
    for name, (title, types) in _CONTRAST_FIGURES.items():
        graded = (k for k in chosen.kinds if k.type or k.trials["level"].nunique() > 1)
        if not (kinds := [kind for kind in graded if kind.type in types]):
            continue
        caption = (
            f"{title}. Mean localisation time and saliency index at each contrast, with 95 % "
            "intervals. A level has no time if nobody localised the target, or all were excluded."
        )
        if any(kind.trials["absent_ms"].notna().any() for kind in kinds):
            caption += " Dotted lines are times to the key where there was no target."
        sizes: dict[str, Any] = {"panel_height_in": 1.2, "margins_in": (0.7, 0.3, 1.5, 0.5)}
        with page.figure(name, caption, len(kinds), 2, gaps_in=(0.8, 0.75), **sizes) as axes:
            for pair, kind in zip(axes, kinds, strict=True):
                _contrast_row(pair, kind, of_task(levels[levels["type"] == kind.type], kind.task))


def _contrast_row(pair: Any, kind: Kind, cells: pd.DataFrame) -> None:
    x_column, x_label = "paper_contrast", CONTRAST_LABELS.get(kind.type, "Contrast (as imported)")
    if cells[x_column].isna().any():
        x_column, x_label = "level", "Level"
    subtypes = sorted(set(cells["subtype"]))
    step = 0.012 * (cells[x_column].max() - cells[x_column].min())  # keeps the intervals apart
    keys: dict[str, Any] = {}
    pair[1].sharex(pair[0])
    for axis, title, measures, y_label in (
        (pair[0], kind.label, ["localisation_ms", "absent_ms"], TIME),
        (pair[1], "", ["si_published"], "Saliency index"),
    ):
        shown = cells[cells["measure"].isin(measures)].sort_values(x_column)
        for (subtype, measure), line in shown.groupby(["subtype", "measure"]):
            index = subtypes.index(subtype)
            x = line[x_column] + step * (index - (len(subtypes) - 1) / 2)
            style = series_style(index) | {"linestyle": ":" if measure == "absent_ms" else "-"}
            if line["ci_low"].notna().any():
                axis.vlines(x, line["ci_low"], line["ci_high"], style["color"], lw=0.7)
            keys.setdefault(subtype, *axis.plot(x, line["estimate"], **style))
        _from_zero(axis, shown["estimate"])
        axis.locator_params(nbins=5)
        finish(axis, title, x_label, y_label, len(shown) > 0)
    if len(keys) > 1:
        names = sorted(keys)[:_LEGEND_ROWS]
        pair[1].legend([keys[n] for n in names], names, loc="upper left", bbox_to_anchor=(1, 1.05))


def _course(axis: Any, table: pd.DataFrame, x_column: str, *labels: str) -> None:
    for task, line in table.groupby("task"):
        style, x = _TASK_STYLES[task], line[x_column]
        axis.fill_between(x, line["ci_low"], line["ci_high"], color=style["color"], alpha=0.2, lw=0)
        axis.plot(x, line["estimate"], markersize=2.5, **style)
    _from_zero(axis, table["estimate"])
    axis.locator_params("x", nbins=4, integer=True)
    title, x_label, y_label = labels
    finish(axis, title, x_label, y_label, len(table) > 0)


def over_time(page: Page, course: pd.DataFrame, saliency: pd.DataFrame) -> None:
    caption = (
        f"Figure 22. Mean fixation duration and saccade amplitude in bins of {BIN_MS} ms, and mean "
        "saliency index by fixation number, with 95 % intervals. Fixations cut by the end of the "
        "trial have no duration, so late ones in free viewing are short. In the "
        "paper, durations in search fall from 274 to 217 ms and those in free viewing stay near "
        "202 ms; first saccades are 6.5 to 7 deg; and the index is highest at fixations 1 to 5."
    )
    with page.figure("figure-22-time", caption, 1, 3) as ((first, second, third),):
        for axis, title, measure, label in (
            (first, "(a)", "fixation_ms", DURATION),
            (second, "(b)", "saccade_deg", AMPLITUDE),
        ):
            rows = course[course["measure"] == measure]
            _course(axis, rows, "time_ms", title, SINCE_ONSET, label)
        _course(third, saliency, "number", "(c)", "Fixation number", INDEX)
        legend(first, loc="lower left")


def by_psi(page: Page, chosen: Selection) -> None:
    caption = (
        "Figure 23. The mean of each type at each generalised contrast Ψ, with a least-squares "
        "line for each task."
    )
    measures = {"rt_ms": TIME, "si_published": INDEX, "centre_distance_deg": DISTANCE}
    means = chosen.trials.groupby(["task", "type", "psi"])[list(measures)].mean().reset_index()
    if means.empty:
        page.notice("Figure 23 cannot be computed: these images have no contrast Ψ.")
        return
    with page.figure("figure-23-tasks", caption, 1, 3, margins_in=(0.7, 0.3, 0.15, 0.75)) as (
        axes,
    ):
        for axis, letter, (column, label) in zip(axes, "abc", measures.items(), strict=True):
            known = means.dropna(subset=column)
            for task, rows in known.groupby("task"):
                style, psi = _TASK_STYLES[task], rows["psi"]
                aside = 0.015 if task == "search" else -0.015
                axis.plot(psi + aside, rows[column], **style | {"linestyle": ""}, alpha=0.6, mew=0)
                if psi.nunique() > 1:
                    line, ends = np.polyfit(psi, rows[column], 1), [psi.min(), psi.max()]
                    axis.plot(ends, np.polyval(line, ends), style["linestyle"], c=style["color"])
            finish(axis, f"({letter})", "Contrast Ψ (0 to 1)", label, len(known) > 0)
        _legend_below(axes[2])


def centre_over_time(page: Page, course: pd.DataFrame) -> None:
    caption = (
        "Figure 24. Mean distance of fixations from the centroid of all initial fixations, in bins "
        f"of {BIN_MS} ms, with 95 % intervals. In the paper it rises to between 10 and 11 deg."
    )
    with page.figure("figure-24-centre", caption, margins_in=(1.7, 0.3, 1.3, 0.5)) as ((axis,),):
        rows = course[course["measure"] == "centre_distance_deg"]
        _course(axis, rows, "time_ms", "", SINCE_ONSET, DISTANCE)
        axis.set_xlim(0, LAST_MS)
        axis.locator_params("x", nbins=5)
        legend(axis, loc="lower right")


def search_slopes(page: Page, chosen: Selection, slopes: pd.DataFrame) -> None:
    trials = slope_trials(chosen).dropna(subset=["n_items", "identification_ms"])
    lines = slopes.query("per == 'n_items' and measure == 'identification_ms'")
    per_item_ms = lines.set_index(["type", "subtype"])["estimate"]
    if not (types := [n for n in SET_SIZE_TYPES if (trials["type"] == n).any()]):
        return
    caption = "Mean identification time of correct searches at each set size, with fitted slopes."
    with page.figure("search-slopes", caption, 1, len(types), panel_height_in=2.3) as (axes,):
        for axis, number in zip(axes, types, strict=True):
            of_type = trials[trials["type"] == number]
            for index, (subtype, rows) in enumerate(of_type.groupby("subtype")):
                slope_ms, style = per_item_ms[str(number), subtype], series_style(index)
                means_ms = rows.groupby("n_items")["identification_ms"].mean()
                label = f"{subtype}: {slope_ms:.1f} ms/item" if pd.notna(slope_ms) else subtype
                axis.plot(means_ms.index, means_ms, linestyle="", label=label, **style)
                from_mean = means_ms.index - rows["n_items"].mean()
                line_ms = rows["identification_ms"].mean() + slope_ms * from_mean
                axis.plot(means_ms.index, line_ms, color=style["color"])
            axis.set_ylim(0, 1.4 * axis.get_ylim()[1])
            title = f"({number}) {of_type['type_name'].iloc[0]}"
            finish(axis, title, CONTRAST_LABELS[number], "Identification time (ms)")
            legend(axis, loc="upper left")
