"""A display with no screen, on which time passes one frame at each flip."""

from popout.geometry import Screen
from popout.runner.scene import Scene


class VirtualDisplay:
    scale = 1.0

    def __init__(self, screen: Screen, refresh_hz: float, start_us: int) -> None:
        self.screen = screen
        self.frame_us = 1e6 / refresh_hz
        self.sizes_px = dict.fromkeys(
            ("window", "framebuffer"), (screen.width_px, screen.height_px)
        )
        self._exact_us = float(start_us)
        self._now_us = start_us

    def now_us(self) -> int:
        return self._now_us

    def prepare(self, scene: Scene) -> None:
        pass

    def show(self, scene: Scene) -> None:
        pass

    def flip(self) -> int:
        self._exact_us += self.frame_us
        self._now_us = now_us = round(self._exact_us)
        return now_us
