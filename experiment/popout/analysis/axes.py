"""Axes that look like Matplotlib's, but draw all the ticks of an axis with one object.

Making an object for every tick is a third of what a figure costs. There is no grid and no minor
tick, and the scales are linear, at the bottom and on the left.
"""

from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis, YAxis
from matplotlib.backend_bases import RendererBase
from matplotlib.transforms import Bbox


class _OneTick(Axis):
    def set_clip_path(self, path: Any, transform: Any = None) -> None:
        """Matplotlib would make ticks here, only to clip their grid lines."""
        Artist.set_clip_path(self, path, transform)

    def set_tick_params(self, which: Any = "major", reset: bool = False, **look: Any) -> None:
        """Make no tick for the minor ones, or to turn off a grid that is not on."""
        if which != "minor" and look != {"gridOn": False}:
            super().set_tick_params("major", reset, **look)

    def draw(self, renderer: RendererBase) -> None:
        formatter, places = self.get_major_formatter(), list(self.get_majorticklocs())
        texts = formatter.format_ticks(places)
        if formatter.get_offset() or not self.get_visible():  # such as a common factor of 1e-6
            super().draw(renderer)
            return
        low, high = sorted(self.get_view_interval())
        slack = 1e-10 * (high - low)
        shown = [
            pair
            for pair in zip(places, texts, strict=True)
            if low - slack <= pair[0] <= high + slack
        ]
        widest = max(shown, key=lambda pair: (len(pair[1]), pair[1]), default=None)
        taken = [self.axes.bbox]
        for place, text in shown:
            tick = self.majorTicks[0]
            tick.update_position(place)
            tick.label1.set_text(text)
            tick.draw(renderer)
            if (place, text) == widest:
                taken.append((tick.label1 if text else tick.tick1line).get_window_extent(renderer))
        box, pad = Bbox.union(taken), self.labelpad * self.axes.figure.dpi / 72
        if isinstance(self, XAxis):
            self.label.set_y(box.y0 - pad)
        else:
            self.label.set_x(box.x0 - pad)
        self.label.draw(renderer)


class _Across(_OneTick, XAxis):
    pass


class _Upwards(_OneTick, YAxis):
    pass


class QuickAxes(Axes):
    def _init_axis(self) -> None:
        """The hook that Matplotlib's guide to custom projections uses."""
        self.xaxis, self.yaxis = _Across(self, clear=False), _Upwards(self, clear=False)
        for side in ("bottom", "top"):
            self.spines[side].register_axis(self.xaxis)
        for side in ("left", "right"):
            self.spines[side].register_axis(self.yaxis)
