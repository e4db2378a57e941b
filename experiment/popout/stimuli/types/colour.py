"""Type 9: one disc is more saturated than the others."""

from popout.geometry import Rgb
from popout.settings.fields import Share
from popout.stimuli.discs import Discs, hsl
from popout.stimuli.subtype import Angle


class ColourContrast(Discs):
    number = 9
    title = "colour contrast"
    level_unit = "HSL saturation below the target's"
    level_range = (0, 1)
    contrast_unit = "saturation"

    hue_deg: Angle
    lightness: Share

    def ink(self, level: float) -> Rgb:
        return hsl(self.hue_deg, 1 - level, self.lightness)
