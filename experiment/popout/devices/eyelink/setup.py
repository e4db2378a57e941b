"""The EyeLink's camera set-up and calibration, drawn in our own window."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from popout.devices.eyelink import codes
from popout.devices.eyelink.camera import Camera
from popout.devices.eyelink.library import call_if_offered
from popout.devices.eyelink.options import EyeLinkOptions
from popout.runner.ports import NativeCalibration, Stage, StageFrame, host_us

_MENU = "Enter: camera image     C: calibrate     Esc: pause"
_CAMERA_KEYS = "Left, Right: view     A: thresholds     Up, Down, +, -: adjust"
_PRESS_AGAIN_US = 700_000  # the host ignores a key that comes too early
_CONFIRM_US = 3_000_000
_VERDICT_US = 2_000_000  # with no target for this long, the host has ended its walk
_REJECTED = "the EyeLink rejected the calibration"
_BAD_RESULTS = {-1: _REJECTED, 27: "the calibration was stopped on the Host PC"}
_KEY_CODES = {
    **dict.fromkeys(("return", "num_enter"), codes.ENTER_KEY),
    **dict.fromkeys(("equal", "plus", "num_add"), ord("+")),
    **dict.fromkeys(("minus", "num_subtract"), ord("-")),
    "a": ord("a"),
    "c": ord("c"),
    "up": codes.CURS_UP,
    "down": codes.CURS_DOWN,
    "left": codes.CURS_LEFT,
    "right": codes.CURS_RIGHT,
    "pageup": codes.PAGE_UP,
    "pagedown": codes.PAGE_DOWN,
}


def run_setup(pylink: Any, link: Any, stage: Stage, options: EyeLinkOptions) -> NativeCalibration:
    # pylink is optional, so its base class can be joined on only now.
    display = type("Display", (_Display, pylink.EyeLinkCustomDisplay), {})(
        pylink, link, stage, options
    )
    pylink.openGraphicsEx(display)
    try:
        link.doTrackerSetup()
    except RuntimeError:
        if not display.leaving:  # exitCalibration() ends the set-up with this error
            raise
    finally:
        pylink.closeGraphics()
    if display.error:
        raise display.error
    stage.show_dot(None)
    link.setOfflineMode()
    details: dict[str, Any] = {"points_px": display.points_px, "alerts": display.alerts}
    if display.points_px:  # or else the message would be that of an earlier attempt
        details["message"] = link.getCalibrationMessage()
    if problem := display.problem():
        details["problem"] = problem
    return NativeCalibration(not problem, details)


def _guarded(callback: Callable[..., Any]) -> Callable[..., Any]:
    """Keep an exception for later: one that reaches pylink crashes the interpreter."""

    @wraps(callback)
    def guarded(display: "_Display", *arguments: Any) -> Any:
        try:
            return callback(display, *arguments)
        except BaseException as error:
            display.error = display.error or error
            return None

    return guarded


class _Display:
    """The callbacks of ``pylink.EyeLinkCustomDisplay``, under its names."""

    def __init__(self, pylink: Any, link: Any, stage: Stage, options: EyeLinkOptions):
        super().__init__()
        self._pylink, self._link, self._stage, self._options = pylink, link, stage, options
        self._camera = Camera()
        self._title = ""
        self._target_shown = self._failed = False
        self._walking = False  # targets have been drawn, and their verdict is still to come
        self._stopped_because: str | None = None
        self._succeeded_us: int | None = None
        self._active_us, self._press_at_us = host_us(), 0
        self.points_px: list[list[float]] = []
        self.alerts: list[str] = []
        self.leaving = False
        self.error: BaseException | None = None

    def problem(self) -> str | None:
        if self._stopped_because:
            return self._stopped_because
        if self._failed:
            return _REJECTED
        if self._walking:
            return _BAD_RESULTS.get(self._link.getCalibrationResult())
        return None if self.points_px else "the set-up was left without a calibration"

    @_guarded
    def get_input_key(self) -> list[Any]:
        """pylink calls this all the time, so it is our frame loop."""
        if not (self.leaving or self.error):
            keys = self._keys_for(self._stage.tick())
        else:
            self.leaving = True
            self._link.exitCalibration()
            keys = [codes.ESC_KEY]
        return [self._pylink.KeyInput(code, 0) for code in keys]

    def _keys_for(self, frame: StageFrame) -> list[int]:
        now_us = host_us()
        if self._succeeded_us is not None:
            # The host keeps a calibration only once it is accepted with Enter.
            mode = call_if_offered(self._link, "getTrackerMode")
            pending = mode == codes.EL_CALIBRATE_MODE and now_us - self._succeeded_us < _CONFIRM_US
            self.leaving = bool(self._press_at_us) and not pending
            return [] if self.leaving else self._now_and_again(codes.ENTER_KEY)
        if frame.cancelled:
            self._stopped_because = "cancelled"
        elif now_us - self._active_us > self._options.setup_timeout_s * 1e6:
            self._stopped_because = f"nothing happened for {self._options.setup_timeout_s:g} s"
        if self._stopped_because:
            self.leaving = True
            return []
        if self._target_shown:
            return self._now_and_again(ord(" ")) if frame.settled else []
        if self._walking and now_us - self._active_us > _VERDICT_US:
            whole = len(self.points_px) >= int(self._options.calibration_type.removeprefix("hv"))
            self._end_walk(good=whole and self._link.getCalibrationResult() not in _BAD_RESULTS)
        if not (self._options.camera_setup or self.points_px):
            return self._now_and_again(ord("c"))
        keys = [_KEY_CODES[key.name] for key in frame.keys if key.name in _KEY_CODES]
        if keys:
            self._active_us = now_us
        return keys

    def _end_walk(self, good: bool) -> None:
        self._walking, self._failed = False, not good
        if good:
            self._succeeded_us, self._press_at_us = host_us(), 0
            self._stage.show_dot(None)
        self._show_menu()

    def _now_and_again(self, code: int) -> list[int]:
        if host_us() < self._press_at_us:
            return []
        self._press_at_us = host_us() + _PRESS_AGAIN_US
        return [code]

    def _show_menu(self) -> None:
        self.erase_cal_target()
        idle = not self._walking and self._succeeded_us is None
        if idle and (self._options.camera_setup or self._failed):
            self._stage.show_message(("The calibration failed.\n\n" * self._failed) + _MENU)

    @_guarded
    def setup_cal_display(self) -> None:
        self._show_menu()

    @_guarded
    def clear_cal_display(self) -> None:
        self._show_menu()

    @_guarded
    def exit_image_display(self) -> None:
        self._show_menu()

    @_guarded
    def draw_cal_target(self, x: float, y: float) -> None:
        if self._failed:
            self.points_px = []
        self._target_shown = self._walking = True
        self._failed, self._succeeded_us = False, None
        self._active_us, self._press_at_us = host_us(), 0
        self.points_px.append([x, y])
        self._stage.show_dot((x, y))

    def erase_cal_target(self) -> None:
        """The dot stays, to glide on to the next target."""
        if self._target_shown:
            self._target_shown, self._active_us = False, host_us()

    @_guarded
    def play_beep(self, beepid: int) -> None:
        """We play nothing, but the beep is how pylink tells that a calibration has ended."""
        if beepid == codes.CAL_ERR_BEEP or (beepid == codes.CAL_GOOD_BEEP and self.points_px):
            self._end_walk(good=beepid == codes.CAL_GOOD_BEEP)

    def alert_printf(self, msg: str) -> None:
        self.alerts = [*self.alerts[-19:], str(msg)]

    def setup_image_display(self, width: int, height: int) -> int:
        self._camera.mark_size = width, height
        return 1

    def image_title(self, title: str) -> None:
        self._title = title

    @_guarded
    def set_image_palette(
        self, red: Sequence[int], green: Sequence[int], blue: Sequence[int]
    ) -> None:
        self._camera.set_palette(red, green, blue)

    @_guarded
    def draw_image_line(self, width: int, line: int, totlines: int, buff: Sequence[int]) -> None:
        if self._camera.add_line(width, line, totlines, buff) and self._succeeded_us is None:
            call_if_offered(self, "draw_cross_hair")
            text = f"{self._title}\n{_CAMERA_KEYS}\n{_MENU}"
            self._stage.show_message(text, self._camera.picture)

    @_guarded
    def draw_line(self, x1: float, y1: float, x2: float, y2: float, colorindex: int) -> None:
        self._camera.draw_line(x1, y1, x2, y2, colorindex)

    @_guarded
    def draw_lozenge(
        self, x: float, y: float, width: float, height: float, colorindex: int
    ) -> None:
        self._camera.draw_lozenge(x, y, width, height, colorindex)

    def get_mouse_state(self) -> tuple[tuple[int, int], int]:
        return (0, 0), 0

    def exit_cal_display(self) -> None:
        """The screen is cleared when the set-up returns."""

    def record_abort_hide(self) -> None:
        """No image is shown during the set-up."""
