"""Draw a scene with PsychoPy. Every colour that reaches the screen passes through here."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from popout.geometry import Rgb, Screen
from popout.runner.scene import Dot, Scene, Shown

if TYPE_CHECKING:
    from numpy.typing import NDArray

LINES_PER_SCREEN = 38
MARGIN = 0.04  # of the screen, around text and between pictures


class Painter:
    """Stimulus objects are made once and refilled, because making them is slow and leaks."""

    def __init__(
        self, win: Any, screen: Screen, scale: float, correction: "NDArray[np.uint8] | None"
    ) -> None:
        from psychopy import visual

        self._win, self._screen, self._scale, self._correction = win, screen, scale, correction
        self._new_image = partial(visual.ImageStim, win, interpolate=scale < 1, autoLog=False)
        self._image = self._new_image()
        self._pictures: list[Any] = []
        self._discs = [
            visual.Circle(win, edges=48, lineColor=None, colorSpace="rgb255", autoLog=False)
            for _ in range(2)
        ]
        self._text = visual.TextStim(
            win,
            font="Arial",
            height=screen.height_px * scale / LINES_PER_SCREEN,
            wrapWidth=screen.width_px * scale * (1 - 4 * MARGIN),
            colorSpace="rgb255",
            color=(0, 0, 0),
            autoLog=False,
        )
        self._loaded: Shown | None = None
        self._background: Rgb | None = None
        self._drawn: list[Any] = []

    def prepare(self, scene: Scene) -> None:
        shown = scene.stimulus
        if shown is None or shown is self._loaded:
            return
        picture = _opened(shown.path)
        self._fill(self._image, picture, *shown.origin_px)
        self._loaded = shown
        self._image.draw()  # the driver uploads a texture at its first use
        self._win.clearBuffer()

    def show(self, scene: Scene) -> None:
        self.prepare(scene)
        if scene.background_rgb != self._background:
            self._background = scene.background_rgb
            self._win.color = self._corrected(scene.background_rgb)
            self._win.clearBuffer()  # or the old colour would last for one more flip
        self._drawn = [self._image] if scene.stimulus else []
        if scene.dot:
            self._drawn += self._place_dot(scene.dot)
        if scene.text or scene.pictures:
            self._drawn += self._lay_out(scene)

    def draw(self) -> None:
        for item in self._drawn:
            item.draw()

    def _place_dot(self, dot: Dot) -> list[Any]:
        rings = (dot.diameter_px, dot.rgb), (dot.diameter_px / 4, (0, 0, 0))
        for disc, (diameter_px, rgb) in zip(self._discs, rings, strict=True):
            disc.pos = self._position(dot.x_px, dot.y_px)
            disc.size = diameter_px * self._scale
            disc.fillColor = self._corrected(rgb)
        return self._discs

    def _lay_out(self, scene: Scene) -> list[Any]:
        """Centre the text with a row of pictures under it, which shrinks only if it must."""
        width_px, height_px = self._screen.width_px, self._screen.height_px
        gap_px = MARGIN * height_px
        ink = 0 if sum(scene.background_rgb) > 300 else 255
        self._text.color = self._corrected((ink, ink, ink))
        self._text.text = scene.text or " "
        text_px = self._text.boundingBox[1] / self._scale
        pictures = [_opened(picture) for picture in scene.pictures]
        if pictures:
            room_px = width_px - gap_px * (len(pictures) + 1), height_px - text_px - 3 * gap_px
            size_px = sum(p.width for p in pictures), max(p.height for p in pictures)
            shrink = min(room_px[0] / size_px[0], max(room_px[1], 100) / size_px[1])
            for picture in pictures:
                picture.thumbnail((picture.width * shrink, picture.height * shrink))
        row_px = max((picture.height + gap_px for picture in pictures), default=0)
        top_px = (height_px - text_px - row_px) / 2
        self._text.pos = self._position(width_px / 2, top_px + text_px / 2)
        self._pictures += [self._new_image() for _ in pictures[len(self._pictures) :]]
        left_px = (width_px - sum(picture.width + gap_px for picture in pictures) + gap_px) / 2
        for item, picture in zip(self._pictures, pictures, strict=False):
            self._fill(item, picture, round(left_px), round(top_px + text_px + gap_px))
            left_px += picture.width + gap_px
        return [self._text, *self._pictures[: len(pictures)]]

    def _fill(self, item: Any, picture: Image.Image, left_px: int, top_px: int) -> None:
        if self._correction is not None:
            picture = picture.point(self._correction.ravel().tolist())
        item.image = picture
        item.size = picture.width * self._scale, picture.height * self._scale
        item.pos = self._position(left_px + picture.width / 2, top_px + picture.height / 2)

    def _position(self, x_px: float, y_px: float) -> tuple[float, float]:
        """PsychoPy counts from the centre, y up."""
        centre_x_px, centre_y_px = self._screen.centre_px
        return (x_px - centre_x_px) * self._scale, (centre_y_px - y_px) * self._scale

    def _corrected(self, rgb: Rgb) -> Rgb:
        if self._correction is None:
            return rgb
        red, green, blue = self._correction[(0, 1, 2), rgb].tolist()
        return red, green, blue


def _opened(picture: Path | Image.Image) -> Image.Image:
    if isinstance(picture, Image.Image):
        return picture.convert("RGB")
    with Image.open(picture) as file:
        opened: Image.Image = file.convert("RGB")
        return opened
