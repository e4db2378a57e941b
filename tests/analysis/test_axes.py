"""The quick axes draw what Matplotlib's own would."""

import numpy as np
import pytest
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from popout.analysis.axes import QuickAxes


def pixels(axes_class, settings):
    canvas = FigureCanvasAgg(Figure((4, 3)))
    axes = canvas.figure.add_axes((0.3, 0.3, 0.6, 0.6), axes_class=axes_class)
    axes.plot([0, 1], [0, 1])
    axes.set(xlabel="Across", ylabel="Up", **settings)
    canvas.draw()
    return np.array(canvas.buffer_rgba())


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"xlim": (-3, 5200), "ylim": (1300, -45)},
        {"ylim": (0, 3e-8)},
        {"xticks": [], "yticks": []},
        {"yticks": [0, 1], "yticklabels": ["a", "a long name"]},
    ],
)
def test_the_pixels_are_the_same(settings):
    assert np.array_equal(pixels(QuickAxes, settings), pixels(Axes, settings))
