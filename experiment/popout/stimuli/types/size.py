"""Type 11: one disc is smaller or larger than the others."""

import math

from PIL import Image

from popout.stimuli.drawing import BLACK, Item
from popout.stimuli.shapes import Disc
from popout.stimuli.stage import Picture, Stage
from popout.stimuli.subtype import ItemCount, Subtype


class SizeContrast(Subtype):
    number = 11
    title = "size contrast"
    level_unit = "deg of target diameter"
    level_range = (0.25, 6)
    contrast_unit = "octaves"

    items: ItemCount

    def draw(self, level: float, stage: Stage) -> Picture:
        other = Disc(stage.layout.shape_deg)
        scale = level / other.diameter_deg
        first, *rest = stage.scattered(stage.area, self.items, scale)
        items = [Item(Disc(level), first)] + [Item(other, at) for at in rest]
        return stage.singleton(
            items, 0, abs(math.log2(scale)), aoi_deg=stage.layout.aoi_deg * scale
        )

    def slide(self, stage: Stage) -> Image.Image:
        return stage.portrait(Disc(self.levels[-1]), BLACK, among=Disc(stage.layout.shape_deg))
