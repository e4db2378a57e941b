"""Heat maps and scanpaths, and the counterparts of Figures 15 and 25 of Berga et al. 2019."""

from typing import Any

import numpy as np
import pandas as pd
from contourpy import contour_generator
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from numpy.typing import NDArray

from popout.analysis.density import density_map
from popout.analysis.images import Image
from popout.analysis.page import COLOURS, Page
from popout.analysis.selection import TASKS, Selection, of_task

_HEAT = "viridis"
_TILE_PX = 320
_OWN_IMAGES = 12
_NUMBERED = 15  # more numbers would hide the path
_ACROSS, _DOWN = "Across (deg)", "Down (deg)"
_DENSITY = "Share of fixations per deg²"
_KEY = (
    "The target's mask is outlined. A scanpath is that of the participant with the median number "
    "of fixations; it starts at the square, and a circle's area shows the fixation's duration."
)


class _Tile:
    """One image with its fixations, drawn in degrees from its centre."""

    def __init__(self, image: Image, fixations: pd.DataFrame, width_px: int = _TILE_PX) -> None:
        self.fixations = fixations
        self._shrink = max(1, max(image.shape) // width_px)
        self._px_per_deg = image.entry.px_per_deg / self._shrink
        self.picture = np.asarray(image.picture().reduce(self._shrink))
        self.mask = image.mask()[:: self._shrink, :: self._shrink]
        down, across = np.array(image.shape) / image.entry.px_per_deg / 2
        self.extent = -across, across, down, -down
        lines = contour_generator(z=np.pad(self.mask, 1), line_type="ChunkCombinedNan").lines(0.5)
        cells = np.empty((0, 2)) if lines[0][0] is None else np.asarray(lines[0][0])
        self._outline_deg = ((cells - 0.5) / self.mask.shape[::-1] * 2 - 1) * (across, down)

    def show(self, axis: Any, pixels: NDArray[Any]) -> None:
        axis.imshow(pixels, extent=self.extent, interpolation="none")
        axis.plot(*self._outline_deg.T, color=COLOURS[1], lw=0.9, scalex=False, scaley=False)
        axis.set(xlim=self.extent[:2], ylim=self.extent[2:])
        axis.spines[:].set(visible=True, color="#999999")

    def heat(self, axis: Any) -> float:
        """Draw the density over a faded picture, and return its peak per square degree."""
        xy_px = self.fixations[["x_px", "y_px"]].to_numpy() / self._shrink
        density = density_map(xy_px, self.mask.shape, self._px_per_deg)
        share = density / (density.max() or 1)
        cover = 0.85 * np.minimum(8 * share, 1)[..., None]
        faded = 100 + self.picture @ np.full((3, 1), 0.2, np.float32)
        colour = colormaps[_HEAT](share, bytes=True)[..., :3]
        self.show(axis, (cover * colour + (1 - cover) * faded).astype(np.uint8))
        return float(density.max() * self._px_per_deg**2)

    def scanpath(self, axis: Any) -> None:
        viewings = self.fixations.groupby(["participant", "session", "trial"])
        counts = viewings.size().sort_values(kind="stable")
        path = viewings.get_group(counts.index[len(counts) // 2])
        x, y, colour = path["x_deg"].to_numpy(), path["y_deg"].to_numpy(), COLOURS[0]
        self.show(axis, self.picture)
        axis.plot(x, y, color="white", lw=1.8)
        axis.plot(x, y, color=colour, lw=0.9)
        area = path["duration_ms"].clip(upper=1500) / 6
        axis.scatter(x, y, area, [(1, 1, 1, 0.6)], edgecolors=colour, linewidths=0.8, zorder=3)
        axis.plot(x[0], y[0], "s", color="white", mec="black", ms=6, mew=0.8, zorder=4)
        for number, place in enumerate(zip(x[:_NUMBERED], y, strict=False), start=1):
            centred = {"ha": "center", "va": "center_baseline", "clip_on": True}
            axis.text(*place, str(number), size=4.5, zorder=5, **centred)


def _tile(chosen: Selection, trials: pd.DataFrame, width_px: int = _TILE_PX) -> tuple[_Tile, str]:
    """Choose among trials that have fixations: the easiest image, with a mask if one has."""
    ranked = trials[["level", "image", "task"]].assign(masked=trials["mask_px"] > 0)
    ranked = ranked.sort_values(["masked", "level", "image"])
    name, task = ranked.iloc[-1][["image", "task"]]
    fixations = chosen.study.fixations
    fixations = of_task(fixations[(fixations["image"] == name) & fixations["completed"]], task)
    return _Tile(chosen.study.images[name], fixations, width_px), name


def _colour_bar(axis: Any, peak: float) -> None:
    scale = ScalarMappable(Normalize(0, peak or 1), _HEAT)
    axis.figure.colorbar(scale, axis.inset_axes([1.04, 0, 0.05, 1]), label=_DENSITY)


def example(page: Page, chosen: Selection) -> None:
    """As in the paper, show the two search asymmetries; without them, any image."""
    seen = chosen.trials.dropna(subset="fixations")
    groups = [rows for _, rows in seen[seen["type"] == 7].groupby("subtype")][:2] or [seen]
    caption = f"Figure 15. A mask, a scanpath, and the density map of everyone's fixations. {_KEY}"
    sizes: dict[str, Any] = {"panel_height_in": 1.45, "margins_in": (0.6, 0.3, 0.85, 0.5)}
    with page.figure(
        "figure-15-example", caption, len(groups), 3, gaps_in=(0.2, 0.75), **sizes
    ) as axes:
        for (first, second, third), trials in zip(axes, groups, strict=True):
            tile, name = _tile(chosen, trials, 2 * _TILE_PX)
            tint = np.where(tile.mask[..., None], (1, 0.75, 0.35), (0.8, 0.87, 0.95))
            tile.show(first, (tile.picture * tint).astype(np.uint8))
            tile.scanpath(second)
            _colour_bar(third, tile.heat(third))
            first.set(title=f"(a) {name}", xlabel=_ACROSS, ylabel=_DOWN)
            second.set(title="(b) Scanpath", xlabel=_ACROSS, yticklabels=[])
            third.set(title="(c) Density", xlabel=_ACROSS, yticklabels=[])


def gallery(page: Page, chosen: Selection, task: str) -> None:
    seen = of_task(chosen.trials, task).dropna(subset="fixations")
    groups = [rows for _, rows in seen[seen["type"] > 0].groupby("type")]
    groups += [rows for _, rows in seen[seen["type"] == 0].groupby("image")][:_OWN_IMAGES]
    if not groups:
        return
    which = "The easiest image of each type" if seen["type"].any() else "The first images"
    caption = (
        f"{which} in {TASKS[task]}: everyone's density map, from few fixations (purple) to its "
        f"own peak (yellow), and a scanpath. {_KEY} The bar is 5 deg."
    )
    sizes: dict[str, Any] = {"panel_height_in": 1.38, "margins_in": (0.05, 0.4, 0.05, 0.05)}
    name, rows = f"gallery-{task.replace('_', '-')}", (len(groups) + 1) // 2
    with page.figure(name, caption, rows, 4, gaps_in=(0.07, 0.42), **sizes) as axes:
        for axis in axes.flat[2 * len(groups) :]:
            axis.remove()
        for (left, right), trials in zip(axes.reshape(-1, 2), groups, strict=False):
            tile, image = _tile(chosen, trials)
            number, type_name = trials.iloc[0][["type", "type_name"]]
            tile.heat(left)
            tile.scanpath(right)
            x_deg, y_deg = 0.94 * tile.extent[0], 0.94 * tile.extent[2]
            left.plot([x_deg, x_deg + 5], [y_deg] * 2, color="black", lw=2, solid_capstyle="butt")
            left.set(title=f"({number}) {type_name}\n{image}", xticks=[], yticks=[])
            right.set(xticks=[], yticks=[])


def all_fixations(page: Page, chosen: Selection) -> None:
    caption = (
        "Figure 25. The density map of all fixations on all images. The cross is the centroid of "
        "the initial fixations."
    )
    trials, cells_per_deg = chosen.trials, 10
    half_deg = (
        trials[["width_px", "height_px"]].div(trials["px_per_deg"], axis=0).max().to_numpy() / 2
    )
    xy_deg = chosen.fixations[["x_deg", "y_deg"]].to_numpy()
    width, height = np.ceil(2 * half_deg * cells_per_deg).astype(int)
    density = density_map((xy_deg + half_deg) * cells_per_deg, (height, width), cells_per_deg)
    density *= cells_per_deg**2
    sizes: dict[str, Any] = {"panel_height_in": 3, "margins_in": (1.2, 0.2, 1.4, 0.5)}
    with page.figure("figure-25-density", caption, **sizes) as ((axis,),):
        across, down = half_deg
        axis.imshow(
            density, _HEAT, vmin=0, extent=(-across, across, down, -down), interpolation="none"
        )
        centre_deg = xy_deg[chosen.fixations["number"] == 1].mean(axis=0)
        axis.plot(*centre_deg, "P", color="white", mec="black", ms=8, scalex=False, scaley=False)
        axis.set(xlabel=_ACROSS, ylabel=_DOWN)
        _colour_bar(axis, density.max())
