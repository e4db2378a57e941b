"""Type 6: a bar that differs in one feature, or only in a conjunction of two."""

from dataclasses import replace

from PIL import Image

from popout.stimuli.drawing import Item
from popout.stimuli.layouts import split_evenly
from popout.stimuli.stage import Picture, Stage
from popout.stimuli.subtype import Angle, Colour, Subtype


class Conjunction(Subtype):
    number = 6
    title = "feature and conjunctive search"
    level_unit = "distractors"
    level_range = (1, 70)
    whole_levels = True
    contrast_unit = "distractors"

    present: bool
    target_rgb: Colour
    target_deg: Angle
    other_rgb: Colour
    other_deg: Angle | None = None  # if given, half of the distractors differ in angle instead

    def draw(self, level: float, stage: Stage) -> Picture:
        kinds = [(self.target_deg, self.other_rgb)]
        if self.other_deg is not None:
            kinds.append((self.other_deg, self.target_rgb))
        looks = [(self.target_deg, self.target_rgb)] * self.present
        looks += split_evenly(stage.rng, kinds, int(level))
        area, count = stage.band, int(level) + 1
        places = stage.scattered(area, count)[-len(looks) :]
        items = [Item(stage.bar(a), at, rgb) for (a, rgb), at in zip(looks, places, strict=True)]
        picture = stage.singleton(items, 0, level)
        if self.present:
            return picture
        return replace(picture, aoi_deg=(), target_deg=None, discriminable=False)

    def slide(self, stage: Stage) -> Image.Image:
        return stage.portrait(stage.bar(self.target_deg), self.target_rgb)
