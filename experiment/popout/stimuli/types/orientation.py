"""Type 12: one bar is tilted away from the others."""

from PIL import Image

from popout.stimuli.drawing import BLACK, Item
from popout.stimuli.stage import Picture, Stage
from popout.stimuli.subtype import Angle, ItemCount, Subtype


class OrientationContrast(Subtype):
    number = 12
    title = "orientation contrast"
    level_unit = "deg from the distractors"
    level_range = (0, 90)

    items: ItemCount
    distractor_deg: Angle

    def draw(self, level: float, stage: Stage) -> Picture:
        first, *rest = stage.scattered(stage.area, self.items)
        items = [Item(stage.bar(self.distractor_deg + level), first)]
        items += [Item(stage.bar(self.distractor_deg), at) for at in rest]
        return stage.singleton(items, 0, level)

    def slide(self, stage: Stage) -> Image.Image:
        target = stage.bar(self.distractor_deg + self.levels[-1])
        return stage.portrait(target, BLACK, among=stage.bar(self.distractor_deg))
