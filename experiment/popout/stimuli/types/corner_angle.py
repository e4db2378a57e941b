"""Type 1: a white spike rises out of a soft edge between black and white."""

import math

import numpy as np
from PIL import Image

from popout.geometry import Box
from popout.settings.fields import NotNegative
from popout.stimuli.layouts import NoRoom
from popout.stimuli.stage import Length, Picture, Stage
from popout.stimuli.subtype import Subtype

# Both fitted to the authors' bitmaps.
_SINK_PER_HEIGHT = 0.31
_AOI_BELOW_RAMPS = 2.1 / 4.6


class CornerAngle(Subtype):
    number = 1
    title = "corner angle"
    task = "free_viewing"
    level_unit = "deg of apex angle"
    level_range = (12, 180)

    half_width_deg: Length
    ramp_deg: Length
    max_offset_deg: NotNegative

    def draw(self, level: float, stage: Stage) -> Picture:
        middle_x, middle_y = stage.area.centre
        half_deg = self.half_width_deg
        height_deg = half_deg / math.tan(math.radians(level / 2))
        base_deg = middle_y + _SINK_PER_HEIGHT * height_deg
        if height_deg > base_deg or self.max_offset_deg + half_deg > middle_x:
            raise NoRoom("the spike leaves the canvas. Lower half_width_deg or max_offset_deg.")
        offsets = np.linspace(-self.max_offset_deg, self.max_offset_deg, 1001).tolist()
        apex_deg = middle_x + offsets[stage.pick([(middle_x + x, middle_y) for x in offsets])]

        canvas = stage.canvas
        x_deg = np.arange(0.5, canvas.width_px, dtype=np.float32) / canvas.px_per_deg
        y_deg = np.arange(0.5, canvas.height_px, dtype=np.float32) / canvas.px_per_deg
        edge_deg = base_deg - height_deg * (1 - abs(x_deg - apex_deg) / half_deg).clip(min=0)
        slope = 255 / self.ramp_deg
        grey = ((128 + y_deg * slope)[:, None] - edge_deg * slope).clip(0, 255).astype(np.uint8)
        mean = round(float(grey.mean()))

        left, right = apex_deg - half_deg, apex_deg + half_deg
        shoulder = base_deg - self.ramp_deg / 2
        tip, foot = shoulder - height_deg, base_deg + _AOI_BELOW_RAMPS * self.ramp_deg
        aoi = [(left, shoulder), (apex_deg, tip), (right, shoulder), (right, foot), (left, foot)]
        has_corner = level < 180
        return Picture(
            image=Image.fromarray(grey),
            background=(mean, mean, mean),
            contrast=180 - level,
            discriminable=has_corner,
            aoi_deg=aoi if has_corner else (),
            target_deg=Box(left, max(tip, 0), right, foot) if has_corner else None,
        )
