"""The participant's screen: a full-screen PsychoPy window."""

import gc
import statistics
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from popout.devices.keyboard import PsychoPyKeyboard
from popout.devices.painter import Painter
from popout.errors import SetupError
from popout.geometry import Point, Screen
from popout.runner.ports import Command, host_us
from popout.runner.scene import Scene
from popout.settings.rig import Rig

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Window:
    """A rehearsal on a small screen gets a larger logical ``screen``, drawn at ``scale``."""

    def __init__(
        self, win: Any, rig: Rig, canvas_px: tuple[int, int], correction: "NDArray[np.uint8] | None"
    ) -> None:
        from psychopy import event

        width, height = (int(side) for side in win.clientSize)
        buffer_width, buffer_height = (int(side) for side in win.frameBufferSize)
        self.sizes_px = {"window": (width, height), "framebuffer": (buffer_width, buffer_height)}
        fitting = min(width / canvas_px[0], height / canvas_px[1], 1.0)
        self.scale = fitting if rig.simulated else 1.0
        self.screen = Screen(round(width / self.scale), round(height / self.scale), rig.px_per_deg)
        self.frame_us = 1e6 / rig.refresh_hz
        self.keyboard = PsychoPyKeyboard()
        self.on_command: Callable[[Command], None] = lambda _: None
        self._win = win
        if sys.platform == "linux":
            _free_pointer(win.winHandle)
        self._mouse = event.Mouse(win=win, visible=rig.tracker == "mouse")
        self._painter = Painter(win, self.screen, self.scale, correction)
        self._intervals_us: deque[int] = deque(maxlen=31)
        self._flipped_us = self._begun_us = host_us()
        self._pace_us = 0.0
        win.winHandle.on_close = lambda: self.on_command(Command("quit", "window closed"))
        win.winHandle.on_text = lambda text: self.on_command(Command("typed", text))
        win.winHandle.on_key_press = lambda *_: None  # PsychoPy would keep every key for ever
        self.show(Scene(background_rgb=(128, 128, 128)))
        self._settle(rig)
        if rig.tracker == "mouse":
            self._mouse.setPos((0, 0))  # until it moves, the window does not know where it is

    def prepare(self, scene: Scene) -> None:
        self._painter.prepare(scene)

    def show(self, scene: Scene) -> None:
        self._painter.show(scene)

    def flip(self) -> int:
        if self._pace_us:
            time.sleep(max(self._begun_us + self._pace_us - host_us(), 0) / 1e6)
            self._begun_us = host_us()
        self._painter.draw()
        self._win.flip()  # its own time stamp follows the wall clock
        now_us = host_us()
        self._intervals_us.append(now_us - self._flipped_us)
        self._flipped_us = now_us
        self.frame_us = statistics.median(self._intervals_us)
        return now_us

    def pointer(self) -> tuple[Point, bool]:
        """Return where the system pointer is on ``screen``, and whether a button is down."""
        pressed = any(self._mouse.getPressed())
        x_px, y_px = map(float, self._mouse.getPos())
        width, height = self.sizes_px["window"]
        return ((x_px + width / 2) / self.scale, (height / 2 - y_px - 1) / self.scale), pressed

    def _settle(self, rig: Rig) -> None:
        """Measure the frame. A rehearsal with no vertical sync keeps the rig's rate by sleeping."""
        for _ in range(40):
            self.flip()
        low_us, _, high_us = statistics.quantiles(self._intervals_us)
        synced = low_us > 4000 and high_us < 1.05 * low_us
        if rig.simulated and not synced:
            self._pace_us = 1e6 / rig.refresh_hz
            self._intervals_us.extend([round(max(self._pace_us, self.frame_us))] * 31)


def _free_pointer(handle: Any) -> None:
    """On X11, pyglet keeps the pointer in a full-screen window, out of the console's reach."""
    handle.screen._xinerama, handle._applied_mouse_exclusive = True, None
    handle._update_exclusivity()


@contextmanager
def open_window(
    rig: Rig, canvas_px: tuple[int, int], correction: "NDArray[np.uint8] | None" = None
) -> Iterator[Window]:
    """``correction`` maps each level of red, green and blue to the one that is sent."""
    try:
        from psychopy import logging

        logging.console.setLevel(logging.CRITICAL)
        from psychopy import monitors, visual

        win = visual.Window(
            size=(rig.width_px, rig.height_px),
            screen=rig.screen_index,
            fullscr=True,
            allowGUI=rig.tracker == "mouse",
            units="pix",
            colorSpace="rgb255",
            color=(128, 128, 128),
            monitor=monitors.Monitor("popout", autoLog=False),  # no stored gamma is applied
            title="popout",
            checkTiming=False,
            autoLog=False,
        )
    except Exception as error:  # pyglet has an error class for each system
        raise SetupError(
            f"Cannot open the participant's window: {error}. It needs a screen with OpenGL; on "
            "Linux, DISPLAY must be set. `popout dry-run` works without a screen."
        ) from error
    try:
        screens = win.winHandle.display.get_screens()
        own_x_screen = getattr(win.winHandle.display, "x_screen", 0) == rig.screen_index
        if rig.screen_index >= len(screens) and not own_x_screen:
            raise SetupError(
                f"screen_index is {rig.screen_index} in calibration/{rig.name}.yaml, but screens "
                f"count from 0 and there are {len(screens)}. Connect the screen or correct it."
            )
        window = Window(win, rig, canvas_px, correction)
        gc.collect()
        gc.freeze()  # or a collection would walk all of PsychoPy in the middle of a trial
        try:
            yield window
        finally:
            window.keyboard.close()
    finally:
        win.close()
