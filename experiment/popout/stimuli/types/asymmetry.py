"""Type 7: a ring with a bar among plain rings, or the reverse."""

import math

from PIL import Image

from popout.stimuli.drawing import BLACK, Item
from popout.stimuli.layouts import grid
from popout.stimuli.shapes import Ring
from popout.stimuli.stage import Picture, Stage
from popout.stimuli.subtype import Subtype


class Asymmetry(Subtype):
    number = 7
    title = "search asymmetry"
    level_unit = "deg of grid pitch"
    level_range = (0.5, 10)
    contrast_unit = "deg of pitch"

    target_has_bar: bool

    def draw(self, level: float, stage: Stage) -> Picture:
        _, _, width_deg, height_deg = stage.area
        rows, columns = max(round(height_deg / level), 1), math.ceil(width_deg / level)
        cells = grid(stage.area.centre, rows, columns, (width_deg / columns, height_deg / rows))
        target = stage.pick(cells)
        items = [
            Item(Ring(level, barred=self.target_has_bar == (index == target)), cell)
            for index, cell in enumerate(cells)
        ]
        return stage.singleton(items, target, level, aoi_deg=level)

    def slide(self, stage: Stage) -> Image.Image:
        return stage.portrait(Ring(stage.layout.slide_deg * 2 / 3, self.target_has_bar), BLACK)
