"""Type 3: two fields of oblique bars, which come closer as they grow."""

import math
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from popout.settings.fields import Share
from popout.stimuli.shapes import Bar, angle_between
from popout.stimuli.stage import Picture, Stage
from popout.stimuli.subtype import Angle, Subtype

#: The gap by which the paper names each of its bar lengths, both in degrees.
PAPER_GAPS = {1.02: 2.51, 1.22: 2.31, 1.51: 2.01, 1.97: 1.54, 2.33: 1.16, 2.82: 0.66, 3.64: 0.0}


class SegmentationSpacing(Subtype):
    number = 3
    title = "segmentation by spacing"
    task = "free_viewing"
    level_unit = "deg of bar length"
    level_range = (0.25, 5)
    contrast_unit = "deg of gap"

    left_deg: Angle
    right_deg: Angle
    width_share: Annotated[Share, Field(gt=0)]

    def draw(self, level: float, stage: Stage) -> Picture:
        left = Bar(level, level * self.width_share, self.left_deg)
        right = replace(left, angle_deg=self.right_deg)
        picture = stage.two_textures(left, right, angle_between(self.left_deg, self.right_deg))
        span_deg = level * abs(math.cos(math.radians(self.right_deg)))
        gap_deg = max(stage.layout.grid_pitch_deg - span_deg, 0)
        return replace(picture, contrast=gap_deg, paper_label=PAPER_GAPS.get(level))
