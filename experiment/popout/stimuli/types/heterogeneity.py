"""Type 13: a grid of bars at one or two angles, and a target that turns away from them."""

from typing import Annotated

from pydantic import Field

from popout.stimuli.drawing import Item
from popout.stimuli.layouts import split_evenly
from popout.stimuli.shapes import angle_between
from popout.stimuli.stage import Picture, Stage
from popout.stimuli.subtype import Angle, Subtype


class Heterogeneity(Subtype):
    number = 13
    title = "distractor heterogeneity"
    level_unit = "deg clockwise from the last distractor angle"
    level_range = (0, 90)

    distractors_deg: Annotated[tuple[Angle, ...], Field(min_length=1)]

    def draw(self, level: float, stage: Stage) -> Picture:
        cells, target = stage.cells(), stage.inner_cell()
        target_deg = self.distractors_deg[-1] - level
        angles_deg = split_evenly(stage.rng, self.distractors_deg, len(cells) - 1)
        angles_deg.insert(target, target_deg)
        items = [Item(stage.bar(a), cell) for a, cell in zip(angles_deg, cells, strict=True)]
        contrast = min(angle_between(target_deg, other) for other in self.distractors_deg)
        return stage.singleton(items, target, round(contrast, 6))
