"""The keyboard, whichever window has the focus."""

from collections import deque

from popout.errors import SetupError
from popout.runner.ports import KeyPress, host_us

DELIVERY_US = 100_000  # the longest that the system may take to hand over a press


class PsychoPyKeyboard:
    """Open the window first: with no display, PsychoPy's keyboard crashes the process."""

    def __init__(self) -> None:
        try:
            import psychtoolbox  # noqa: F401  (without it PsychoPy would quietly drop key presses)
        except ImportError as error:
            raise SetupError(
                f"The keyboard needs psychtoolbox, which does not load: {error}. "
                "Install what that names, or install popout again."
            ) from error
        from psychopy import logging
        from psychopy.hardware.keyboard import KeyboardDevice

        self._device = KeyboardDevice(backend="ptb", muteOutsidePsychopy=False)
        self._clock = logging.defaultClock
        self._known: deque[tuple[str, float]] = deque(maxlen=64)
        self._drained_us = host_us()

    def drain(self) -> list[KeyPress]:
        # A key comes once when pressed and again when released, or only the latter if it was quick.
        reports = self._device.getKeys(waitRelease=False) + self._device.getKeys(waitRelease=True)
        clock_s = self._clock.getTime()
        earliest_us, now_us = self._drained_us, host_us()
        self._drained_us = now_us
        presses = []
        for report in sorted(reports, key=lambda report: report.tDown):
            if (report.name, report.tDown) not in self._known:
                self._known.append((report.name, report.tDown))
                # Keys are stamped by the wall clock, so only their age is used, if it is possible.
                pressed_us = now_us - round((clock_s - report.tDown) * 1e6)
                if not earliest_us - DELIVERY_US <= pressed_us <= now_us:
                    pressed_us = earliest_us
                presses.append(KeyPress(str(report.name).lower(), pressed_us))
        return presses

    def close(self) -> None:
        self._device.close()
