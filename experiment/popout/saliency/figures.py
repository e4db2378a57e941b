"""The figures of the saliency report."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import setp
from matplotlib.lines import Line2D

from popout.analysis.density import Floats
from popout.analysis.page import WIDTH_IN, Page, series_style
from popout.saliency.displays import CONDITIONS, SEEDS, Display
from popout.saliency.metrics import SaliencyMap
from popout.saliency.models import HUMANS
from popout.saliency.run import Results
from popout.saliency.summary import LABELS

_LEGEND_COLUMNS = 3
_THUMBNAIL_PX = 320, 320
_SIDE = {"rotation": 0, "ha": "right", "va": "center"}
_CHANCE = {"auc": 0.5, "shuffled_auc": 0.5, "mask_auc": 0.5, "nss": 0, "cc": 0, "spearman": 0}


class Figures:
    """Draws on a page, with one colour and marker for each model throughout."""

    def __init__(self, page: Page, results: Results) -> None:
        self.page, self.results = page, results
        self.styles = {model: series_style(n) for n, model in enumerate(results.models)}
        for n, style in enumerate(self.styles.values()):
            style["linestyle"] = ("-", "--", "-.")[n // 7 % 3]
        self.styles[HUMANS] = {"color": "#555555", "marker": "*", "linestyle": ":"}

    def dots(self, name: str, caption: str, table: pd.DataFrame, titles: Mapping[str, str]) -> None:
        """Draw a panel for each ``metric``, with a line across it for each model's interval."""
        models = self._models(table)
        panels = [metric for metric in titles if metric in set(table["metric"])]
        columns = min(4, len(panels))
        with self.page.figure(
            name,
            caption,
            -(-len(panels) // columns),
            columns,
            panel_height_in=0.15 + 0.15 * len(models),
            margins_in=(1.35, 0.3, 0.2, 0.3),
            gaps_in=(0.3, 0.55),
        ) as axes:
            for n, (ax, metric) in enumerate(zip(axes.flat, panels, strict=False)):
                for row in table[table["metric"] == metric].itertuples():
                    y, style = models.index(row.model), self.styles[row.model]
                    ax.plot([row.low, row.high], [y, y], color=style["color"])
                    ax.plot(row.value, y, **style)
                ax.set_yticks(range(len(models)), [_short(m) * (n % columns == 0) for m in models])
                ax.set(title=titles[metric], ylim=(len(models) - 0.5, -0.5))
                ax.locator_params(axis="x", nbins=3 if ax.get_xlim()[1] > 0.05 else 2)
                ax.xaxis.set_major_formatter(lambda value, _: f"{round(value, 12):g}")
                if metric in _CHANCE:
                    ax.axvline(_CHANCE[metric], color="#bbbbbb", linewidth=0.8, zorder=0)
            for ax in axes.flat[len(panels) :]:
                ax.remove()

    def lines(
        self,
        name: str,
        caption: str,
        panels: Sequence[Sequence[tuple[str, pd.DataFrame]]],
        x: str,
        x_label: str,
        *,
        joined: bool = True,
        share_columns: bool = False,
    ) -> None:
        """Draw rows of titled panels, each with ``value`` against ``x`` for every model."""
        everything = pd.concat([table for row in panels for _, table in row])
        models, ticks = self._models(everything), sorted(set(everything[x]))
        top_in = 0.35 + 0.17 * -(-len(models) // _LEGEND_COLUMNS)
        with self.page.figure(
            name,
            caption,
            len(panels),
            len(panels[0]),
            panel_height_in=1.5,
            margins_in=(0.55, top_in, 0.15, 0.5),
            gaps_in=(0.5, 0.75),
        ) as axes:
            for ax, (title, table) in zip(axes.flat, [p for r in panels for p in r], strict=True):
                for model, rows in table.groupby("model", sort=False):
                    style = self.styles[model]
                    if joined:
                        ax.plot(rows[x], rows["value"], **style)
                        band = rows[x], rows["low"], rows["high"]
                        ax.fill_between(*band, color=style["color"], alpha=0.15, linewidth=0)
                    else:
                        shift = 0.7 * ((models.index(model) + 0.5) / len(models) - 0.5)
                        at = [ticks.index(group) + shift for group in rows[x]]
                        ax.plot(at, rows["value"], **style | {"linestyle": "none"})
                        ax.vlines(at, rows["low"], rows["high"], style["color"], linewidth=0.8)
                ax.set(title=title, xlabel=x_label)
                if not joined:
                    ax.set_xticks(range(len(ticks)), [str(t).replace("_", " ") for t in ticks])
                    for n in range(1, len(ticks), 2):
                        ax.axvspan(n - 0.5, n + 0.5, color="#f2f2f2", linewidth=0, zorder=0)
            for column in axes.T if share_columns else ():
                limits = [ax.get_ylim() for ax in column]
                setp(column, ylim=(np.min(limits), np.max(limits)))
            figure = axes[0, 0].figure
            figure.legend(
                [Line2D([], [], **self.styles[model]) for model in models],
                [f" {_short(model)}" for model in models],  # a leading underscore would hide it
                loc="lower left",
                bbox_to_anchor=(0.06, axes[0, 0].get_position().y1 + 0.2 / figure.get_figheight()),
                ncols=_LEGEND_COLUMNS,
            )

    def bias(self, caption: str, relative: Mapping[str, Floats]) -> None:
        kinds = {"Own mean": self.results.mean_maps}
        if len(relative) > 1:
            equalised = {m: SaliencyMap(v).ranked.values - 0.5 for m, v in relative.items()}
            kinds |= {"Relative": dict(relative), "Relative, equalised": equalised}
        with self._pictures("bias", caption, len(relative), 3, left_in=1.35, right_in=1.5) as axes:
            for column, (title, maps) in zip(axes.T, kinds.items(), strict=False):
                limit = max(float(abs(values).max()) for values in maps.values()) or 1
                for ax, values in zip(column, maps.values(), strict=True):
                    _show(ax, values, cmap="RdBu_r", vmin=-limit, vmax=limit)
                scale = "" if "equalised" in title else f" (±{limit:.2f} SD)"
                column[0].set_title(title + scale, size=7)
            for ax, model in zip(axes[:, 0], relative, strict=True):
                ax.set_ylabel(_short(model), **_SIDE)
            for ax in axes[:, len(kinds) :].flat:
                ax.remove()

    def similarity(self, caption: str, points: pd.DataFrame) -> None:
        margins_in = 0.7, 0.2, 2.6, 0.5
        with self.page.figure(
            "similarity", caption, panel_height_in=2.6, margins_in=margins_in
        ) as axes:
            ax = axes[0, 0]
            marks = [
                ax.plot(x, y, **self.styles[model] | {"linestyle": "none"}, markersize=8)[0]
                for model, x, y in points.itertuples(index=False)
            ]
            labels = [f" {_short(model)}" for model in points["model"]]
            ax.legend(marks, labels, loc="upper left", bbox_to_anchor=(1.03, 1), labelspacing=0.9)
            ax.set_aspect("equal", "datalim")
            ax.set(xlabel="First axis (1 - r)", ylabel="Second axis (1 - r)")
            ax.margins(0.15)

    def examples(self, caption: str) -> None:
        examples = self.results.examples
        models = list(next(iter(examples.values())))
        shape = len(models) + 1, max(len(examples), 4)
        with self._pictures("maps", caption, *shape, left_in=1.35) as axes:
            for column, (name, maps) in zip(axes.T, examples.items(), strict=False):
                image = self.results.material.images[name]
                picture = image.picture()
                picture.thumbnail(_THUMBNAIL_PX)
                _show(column[0], picture)
                column[0].set_title(_short(name, 20), size=6.5)
                if mask := image.entry.target_box:
                    left, top, right, bottom = np.array(mask) * picture.width / image.shape[1]
                    outline = [left, right, right, left, left], [top, top, bottom, bottom, top]
                    column[0].plot(*outline, color="#d55e00", lw=0.7, scalex=False, scaley=False)
                for ax, model in zip(column[1:], models, strict=True):
                    _show(ax, SaliencyMap(maps[model]).ranked.values, cmap="magma", vmin=0, vmax=1)
            for ax, model in zip(axes[1:, 0], models, strict=True):
                ax.set_ylabel("observers" if model == HUMANS else _short(model), **_SIDE)
            for ax in axes[:, len(examples) :].flat:
                ax.remove()

    def displays(self, caption: str) -> None:
        with self._pictures("displays", caption, -(-len(CONDITIONS) // 5), 5, down_in=0.25) as axes:
            for ax, condition in zip(axes.flat, CONDITIONS, strict=False):
                picture = Display(condition, SEEDS[0]).draw()[0]
                picture.thumbnail(_THUMBNAIL_PX)
                _show(ax, picture)
                ax.set_title(condition, size=7, pad=3)
            for ax in axes.flat[len(CONDITIONS) :]:
                ax.remove()

    def _models(self, table: pd.DataFrame) -> list[str]:
        return [model for model in self.styles if model in set(table["model"])]

    def _pictures(
        self,
        name: str,
        caption: str,
        rows: int,
        columns: int,
        left_in: float = 0.1,
        right_in: float = 0.1,
        down_in: float = 0.06,
    ) -> AbstractContextManager[Any]:
        width_in = (WIDTH_IN - left_in - right_in - 0.06 * (columns - 1)) / columns
        return self.page.figure(
            name,
            caption,
            rows,
            columns,
            panel_height_in=0.8 * width_in,
            margins_in=(left_in, 0.3, right_in, 0.1),
            gaps_in=(0.06, down_in),
        )


def by_metric(table: pd.DataFrame, metrics: Sequence[str], note: str = "") -> list[tuple[str, Any]]:
    """Return a titled panel for each of the metrics."""
    return [(LABELS[metric] + note, table[table["metric"] == metric]) for metric in metrics]


def _show(ax: Any, picture: Any, **colours: Any) -> None:
    ax.imshow(picture, interpolation="none", **colours)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color="#bbbbbb", linewidth=0.5)


def _short(name: str, most: int = 21) -> str:
    half = (most - 1) // 2
    return name if len(name) <= most else f"{name[:half]}…{name[-half:]}"
