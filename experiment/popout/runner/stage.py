"""The moving red dot, for the tracker's calibration and for ours."""

from typing import TYPE_CHECKING

from popout.geometry import Point
from popout.runner.loop import Loop
from popout.runner.ports import StageFrame
from popout.runner.scene import Dot, Scene

if TYPE_CHECKING:
    from PIL.Image import Image


class DotStage:
    def __init__(self, loop: Loop) -> None:
        self._loop, self._style = loop, loop.protocol.calibration
        self._from_px = self._at_px = loop.display.screen.centre_px
        self._to_px: Point | None = None
        self._set_off_us: int | None = None
        self._drawn = False

    def show_dot(self, position_px: Point | None) -> None:
        if position_px is None:
            self.show_message("")
        elif position_px != self._to_px:
            self._from_px, self._to_px = self._at_px, position_px
            self._set_off_us, self._drawn = None, False

    def show_message(self, text: str, picture: "Image | None" = None) -> None:
        self._to_px, pictures = None, (picture,) if picture else ()
        self._loop.show(
            Scene(background_rgb=self._style.background_rgb, text=text, pictures=pictures)
        )

    def tick(self) -> StageFrame:
        loop, style = self._loop, self._style
        if self._to_px and not self._drawn:
            self._glide(self._to_px)
        loop.tick()
        self._set_off_us = self._set_off_us or loop.now_us
        waited = loop.now_us - self._set_off_us >= (style.move_ms + style.settle_ms) * 1000
        settled = bool(self._to_px) and self._drawn and waited
        return StageFrame(loop.now_us, loop.keys, settled, loop.interruption is not None)

    def _glide(self, to_px: Point) -> None:
        loop, style = self._loop, self._style
        elapsed_us = loop.now_us - self._set_off_us if self._set_off_us else 0
        share = min((elapsed_us + loop.display.frame_us) / (style.move_ms * 1000), 1)
        eased = share * share * (3 - 2 * share)
        (x0, y0), (x1, y1) = self._from_px, to_px
        self._drawn = share == 1
        self._at_px = to_px if self._drawn else (x0 + (x1 - x0) * eased, y0 + (y1 - y0) * eased)
        dot = Dot(*self._at_px, loop.display.screen.deg_to_px(style.dot_deg), style.dot_rgb)
        loop.show(Scene(background_rgb=style.background_rgb, dot=dot))
