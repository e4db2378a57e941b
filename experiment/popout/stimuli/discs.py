"""What the colour and the brightness types share: discs that differ only in their ink."""

from abc import abstractmethod
from colorsys import hls_to_rgb

from PIL import Image

from popout.geometry import Rgb
from popout.stimuli.drawing import Item
from popout.stimuli.shapes import Disc
from popout.stimuli.stage import Picture, Stage
from popout.stimuli.subtype import Colour, ItemCount, Subtype


def hsl(hue_deg: float, saturation: float, lightness: float) -> Rgb:
    """Convert to 8-bit RGB.

    >>> hsl(240, 1, 0.75)
    (128, 128, 255)
    """
    channels = hls_to_rgb(hue_deg / 360 % 1, lightness, saturation)
    red, green, blue = (int(round(255 * channel, 6) + 0.5) for channel in channels)
    return red, green, blue


class Discs(Subtype):
    items: ItemCount
    background_rgb: Colour

    @abstractmethod
    def ink(self, level: float) -> Rgb:
        """Return the colour that is ``level`` away from the target's."""

    def draw(self, level: float, stage: Stage) -> Picture:
        disc, target, other = Disc(stage.layout.shape_deg), self.ink(0), self.ink(level)
        first, *rest = stage.scattered(stage.band, self.items)
        items = [Item(disc, first, target)] + [Item(disc, at, other) for at in rest]
        return stage.singleton(items, 0, level if other != target else 0, self.background_rgb)

    def slide(self, stage: Stage) -> Image.Image:
        return stage.portrait(Disc(stage.layout.shape_deg), self.ink(0), self.background_rgb)
