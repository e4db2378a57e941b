"""Type 2: two fields of bars that differ in angle."""

from popout.stimuli.shapes import Cross, Shape
from popout.stimuli.stage import Picture, Stage
from popout.stimuli.subtype import Angle, Subtype


class SegmentationAngle(Subtype):
    number = 2
    title = "segmentation by angle"
    task = "free_viewing"
    level_unit = "deg between the two sides"
    level_range = (0, 90)

    crossed_deg: Angle | None = None  # the angle to a second bar in each cell

    def draw(self, level: float, stage: Stage) -> Picture:
        def shape(angle_deg: float) -> Shape:
            if self.crossed_deg is None:
                return stage.bar(angle_deg)
            return Cross(stage.bar(angle_deg), stage.bar(angle_deg + self.crossed_deg))

        return stage.two_textures(shape(0), shape(level), level)
