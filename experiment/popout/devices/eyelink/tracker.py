"""The tracker that the runner talks to."""

import secrets
import string
import time
from collections.abc import Callable
from contextlib import suppress
from math import nan
from pathlib import Path
from typing import Any

from popout.devices.eyelink import codes
from popout.devices.eyelink.library import attempt, call_if_offered, failure, load_pylink
from popout.devices.eyelink.options import EyeLinkOptions
from popout.devices.eyelink.setup import run_setup
from popout.devices.eyelink.transfer import receive_file
from popout.devices.markers import LONGEST_LINE, as_lines, escaped, target_edges, trial_variables
from popout.errors import TrackerError
from popout.gaze.clock import ClockPair
from popout.gaze.samples import Sample
from popout.geometry import Screen
from popout.runner.ports import NativeCalibration, SavedFile, Stage, Tracker, TrackerInfo, host_us
from popout.runner.scene import Shown
from popout.settings.rig import Rig

_LOST = nan, nan, nan
_WILD_PX = 32_000  # lost gaze is -32768 on the link, and 1e8 in some versions
_MOST_ITEMS = 50_000  # in one drain, so that it always ends
_STUDY_FROM_EDF = "../../../../.."  # from sessions/DATA/sub-ID/ses-N/vendor


class EyeLinkTracker(Tracker):
    def __init__(self, rig: Rig, screen: Screen, trace: Callable[[str], None] | None = None):
        super().__init__(rig, screen, trace)
        self.options = rig.tracker_options(EyeLinkOptions)
        self._pylink: Any = None
        self._open_link: Any = None
        self._file: str | None = None
        self._recording = False
        self._unread: list[Sample] = []
        self._rate_hz, self._last_us = rig.sample_rate_hz, -1
        self._corners = f"0 0 {screen.width_px - 1} {screen.height_px - 1}"

    @property
    def _link(self) -> Any:
        if self._open_link is None:
            raise TrackerError("The EyeLink is not connected.")
        return self._open_link

    def connect(self) -> TrackerInfo:
        self.close()
        self._pylink = load_pylink()
        with attempt(f"connect to the EyeLink at {self.options.address}"):
            link = self._open_link = self._pylink.EyeLink(str(self.options.address))
            link.setOfflineMode()
            refused = self._configure()
            rate, coords = self._read("sample_rate"), self._read("screen_pixel_coords")
            self._rate_hz = rate[0] if rate and rate[0] > 0 else self.rig.sample_rate_hz
            library = getattr(self._pylink, "__version__", "")
            return TrackerInfo(
                model="EyeLink",
                sample_rate_hz=self._rate_hz,
                version=call_if_offered(link, "getTrackerVersionString") or "",
                screen_px=_size_of(coords),
                details={"pylink": library, "refused_commands": refused},
            )

    def _configure(self) -> list[str]:
        """Return the commands that this model or mount does not take."""
        options = self.options
        area = f"{options.calibration_width_share:g} {options.calibration_height_share:g}"
        coords, both = f"screen_pixel_coords = {self._corners}", options.eyes == "both"
        if not self._command(coords):
            raise TrackerError(
                f"The EyeLink refused the command `{coords}`. Restart its Host PC, and check "
                "width_px and height_px in the rig."
            )
        wishes = [
            f"calibration_area_proportion = {area}",
            "generate_default_targets = YES",
            f"calibration_type = {options.calibration_type.upper()}",  # after area and coordinates
            "enable_automatic_calibration = NO",  # we accept each point once our dot has settled
            f"binocular_enabled = {'YES' if both else 'NO'}",
            *([] if both else [f"active_eye = {options.eyes.upper()}"]),
            f"sample_rate = {self.rig.sample_rate_hz:g}",
        ]
        return [command for command in wishes if not self._command(command)]

    def close(self) -> None:
        link, self._open_link, self._file, self._recording = self._open_link, None, None, False
        if link is not None:
            with suppress(RuntimeError):
                link.close()

    def calibrate(self, stage: Stage) -> NativeCalibration:
        with attempt("calibrate the EyeLink"):
            result = run_setup(self._pylink, self._link, stage, self.options)
            if not self._link.isConnected():
                raise failure("calibrate the EyeLink", "the link is closed")
        return result

    def begin_file(self, label: str) -> str:
        """The host takes eight characters and overwrites without asking, so they are random."""
        tail = (secrets.choice(string.ascii_uppercase + string.digits) for _ in range(7))
        name = f"{secrets.choice(string.ascii_uppercase)}{''.join(tail)}.EDF"
        with attempt(f"open {name} on the EyeLink"):
            if code := self._link.openDataFile(name):
                raise failure(f"open {name} on the EyeLink", f"error {code}; is its disk full?")
        self._file = name
        self._send(f"DISPLAY_COORDS {self._corners}")
        self.message(f"RECORD {label}")
        return name

    def save_file(self, name: str, folder: Path) -> SavedFile:
        if not (folder / name).is_file():
            with attempt(f"fetch {name} from the EyeLink"):
                self.stop()
                self._link.setOfflineMode()
                if self._file in (name, None):  # after a lost link the host may still have it open
                    time.sleep(0.5)
                    self._link.closeDataFile()
                    self._file = None
                receive_file(self._link, name, folder)
        return SavedFile(name, confirmed=True)

    def start(self) -> None:
        to_file = int(self._file is not None)
        with attempt("start the EyeLink's recording"):
            self._link.setOfflineMode()
            if code := self._link.startRecording(to_file, to_file, 1, 1):
                raise failure("start the EyeLink's recording", f"error {code}")
        self._recording = True
        time.sleep(0.1)

    def stop(self) -> None:
        if self._recording:
            self._recording = False
            time.sleep(0.1)  # so that the last events reach the file
            with attempt("stop the EyeLink's recording"):
                self._collect()  # stopping may empty the link's queue
                self._link.stopRecording()
            time.sleep(0.05)  # for the samples that are still on the cable

    def drain(self) -> list[Sample]:
        try:
            self._collect()
            if self._recording and not self._unread:
                self._expect_recording()
        except RuntimeError as error:
            if not self._unread:
                raise failure("read from the EyeLink", error) from error
        samples, self._unread = self._unread, []
        if self.trace:
            for sample in samples:
                self.trace(f"< {' '.join(map(str, sample))}")
        return samples

    def _collect(self) -> None:
        link = self._link
        for _ in range(_MOST_ITEMS):
            if not (kind := link.getNextData()):
                return
            if kind == codes.SAMPLE_TYPE and (item := link.getFloatData()) is not None:
                time_us = round(item.getTime() * 1000)
                if time_us == self._last_us and self._rate_hz > 1000:
                    time_us += 500  # the host gives each whole millisecond twice
                self._last_us = time_us
                self._unread.append(
                    Sample(time_us, *_eye(item.getLeftEye()), *_eye(item.getRightEye()))
                )

    def _expect_recording(self) -> None:
        if not self._link.isConnected():
            raise failure("read from the EyeLink", "the link is closed")
        # isRecording() is 0 while recording. It would wait for as long as the abort menu is open.
        mode = call_if_offered(self._link, "getCurrentMode") or 0
        if mode & codes.IN_USER_MENU or self._link.isRecording():
            raise TrackerError("The recording was stopped on the EyeLink Host PC. Reconnect.")

    def read_clock(self) -> ClockPair | None:
        with attempt("read the EyeLink's clock"):
            reads = [(host_us(), self._link.trackerTimeUsec(), host_us()) for _ in range(10)]
        _, tracker_us, after_us = min(reads, key=lambda read: read[2] - read[0])
        return ClockPair(int(tracker_us), after_us) if tracker_us > 0 else None

    def message(self, text: str) -> None:
        for line in as_lines(escaped(text)):
            self._send(line)

    def begin_trial(self, shown: Shown) -> None:
        lines = [f"TRIALID {shown.trial}", _clear(shown)]
        lines += [f"!V TRIAL_VAR {name} {text}" for name, text in trial_variables(shown).items()]
        if edges := target_edges(shown):
            lines.append(f"!V IAREA RECTANGLE 1 {edges} target")
        for line in lines:
            self._send(line)
            time.sleep(0.001)  # the host drops messages that come in a burst

    def mark_onset(self, shown: Shown, onset_host_us: int) -> None:
        self._send(f"{_ms_since(onset_host_us)} IMAGE_ONSET")
        self._send(f"{_ms_since(onset_host_us)} {_image_load(shown)}")

    def end_trial(self, shown: Shown, outcome: str, offset_host_us: int) -> None:
        self._send(f"{_ms_since(offset_host_us)} IMAGE_OFFSET")
        self._send(f"{_ms_since(offset_host_us)} {_clear(shown)}")
        self._send(f"!V TRIAL_VAR outcome {outcome}")
        self._send("TRIAL_RESULT 0")

    def _send(self, line: str) -> None:
        self._note(f"> MSG {line}")
        with attempt("write to the EyeLink's file"):
            self._link.sendMessage(line[:LONGEST_LINE])

    def _command(self, command: str) -> bool:
        try:
            result = self._link.sendCommand(command)
        except RuntimeError as error:
            if not self._link.isConnected():
                raise
            result = error
        self._note(f"> {command}: {result}")
        return not result

    def _read(self, variable: str) -> list[float]:
        """Return the numbers in a setting of the host, or none if it does not tell."""
        with suppress(RuntimeError, ValueError):
            if call_if_offered(self._link, "readRequest", variable) != 0:
                return []
            for _ in range(50):
                time.sleep(0.01)
                if reply := self._link.readReply():
                    self._note(f"< {variable} = {reply}")
                    return [float(word) for word in reply.replace(",", " ").split()]
        return []

    def _note(self, line: str) -> None:
        if self.trace:
            self.trace(line)


def _eye(eye: Any) -> tuple[float, float, float]:
    if eye is None:
        return _LOST
    (x_px, y_px), pupil = eye.getGaze(), eye.getPupilSize()
    return (x_px, y_px, pupil) if abs(x_px) < _WILD_PX > abs(y_px) and pupil > 0 else _LOST


def _size_of(corners: list[float]) -> tuple[int, int] | None:
    if len(corners) != 4:
        return None
    left, top, right, bottom = corners
    return round(right - left + 1), round(bottom - top + 1)


def _ms_since(event_host_us: int) -> int:
    """A message's leading number is taken off its timestamp."""
    return round((host_us() - event_host_us) / 1000)


def _clear(shown: Shown) -> str:
    return "!V CLEAR {} {} {}".format(*shown.entry.background_rgb)


def _image_load(shown: Shown) -> str:
    """Point Data Viewer from the fetched EDF to the image, or at its name if that is too long."""
    parts, (left_px, top_px) = shown.path.parts, shown.origin_px
    start = max((i for i, part in enumerate(parts) if part == "stimuli"), default=-1)
    path = "/".join((_STUDY_FROM_EDF, *parts[start:]))
    centre = f"{left_px + shown.entry.width_px // 2} {top_px + shown.entry.height_px // 2}"
    line = f"!V IMGLOAD CENTER {escaped(path)} {centre}"
    if len(line) > LONGEST_LINE - len("999 "):
        line = f"!V IMGLOAD CENTER {escaped(shown.path.name)[-90:]} {centre}"
    return line
