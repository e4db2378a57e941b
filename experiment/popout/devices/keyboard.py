"""The keyboard, whichever window has the focus."""

from collections import deque

from popout.errors import SetupError
from popout.runner.ports import KeyPress, host_us

MAX_AGE_S = 30  # an older or future press means that the wall clock, which stamps keys, was set


class PsychoPyKeyboard:
    """Open the window first: with no display, PsychoPy's keyboard crashes the process."""

    def __init__(self) -> None:
        from psychopy import logging
        from psychopy.hardware.keyboard import KeyboardDevice

        self._device = KeyboardDevice(muteOutsidePsychopy=False)
        if self._device.getBackend() != "ptb":
            raise SetupError(
                "PsychoPy cannot load psychtoolbox, so key presses would be lost or mistimed. "
                "Install it again: pip install --force-reinstall psychtoolbox"
            )
        self._clock = logging.defaultClock
        self._known: deque[tuple[str, float]] = deque(maxlen=64)
        self._drained_us = host_us()

    def drain(self) -> list[KeyPress]:
        # A key comes once when pressed and again when released, or only the latter if it was quick.
        reports = self._device.getKeys(waitRelease=False) + self._device.getKeys(waitRelease=True)
        earliest_us, now_us = self._drained_us, host_us()
        self._drained_us = now_us
        presses = []
        for report in sorted(reports, key=lambda report: report.tDown):
            if (report.name, report.tDown) not in self._known:
                self._known.append((report.name, report.tDown))
                age_s = self._clock.getTime() - report.tDown
                pressed_us = now_us - round(age_s * 1e6) if 0 <= age_s < MAX_AGE_S else earliest_us
                presses.append(KeyPress(str(report.name).lower(), pressed_us))
        return presses

    def close(self) -> None:
        self._device.close()
