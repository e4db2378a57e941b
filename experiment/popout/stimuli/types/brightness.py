"""Type 10: one disc is mid-grey, and the others lie between it and the background."""

import math

from popout.geometry import Rgb
from popout.stimuli.discs import Discs, hsl


class BrightnessContrast(Discs):
    number = 10
    title = "brightness contrast"
    level_unit = "HSL lightness towards the background"
    level_range = (0, 0.5)
    contrast_unit = "lightness"

    def ink(self, level: float) -> Rgb:
        return hsl(0, 0, 0.5 + math.copysign(level, sum(self.background_rgb) / 3 - 127.5))
