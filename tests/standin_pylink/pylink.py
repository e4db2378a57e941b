"""A stand-in for SR Research's pylink, with a Host PC inside. It opens no connection.

``standin_eyelink.py`` puts it on the path and says how it behaves. Its EDF is a text file.
"""

import json
import os
import re
import time
from collections import deque
from pathlib import Path

from standin_eyelink import VARIABLE, Behaviour
from standin_gaze import Participant, calibration_points, now_us

__version__ = "stand-in"

SAMPLE_TYPE, STARTFIX, LOSTDATAEVENT, MISSING_DATA = 200, 7, 0x3F, -32768
IN_IDLE_MODE, IN_RECORD_MODE = 1, 4
EL_IDLE_MODE, EL_IMAGE_MODE, EL_SETUP_MENU_MODE, EL_CALIBRATE_MODE = 1, 2, 3, 11
EL_RECORD_MODE = 14
CAL_ERR_BEEP, CAL_GOOD_BEEP, CAL_TARG_BEEP = -1, 0, 1
ESC_KEY, ENTER_KEY = 27, 13

_QUEUE_ITEMS = 4000
_display = None


def openGraphicsEx(eyeCustomDisplay):
    global _display
    if _display or not isinstance(eyeCustomDisplay, EyeLinkCustomDisplay):
        raise RuntimeError("Unable to use this EyeLinkCustomDisplay")
    _display = eyeCustomDisplay


def closeGraphics():
    global _display
    _display = None


def _call(callback, *arguments):
    try:
        return getattr(_display, callback)(*arguments)
    except BaseException as error:
        raise SystemExit(f"The real pylink would crash: {callback} raised") from error


class KeyInput:
    def __init__(self, key, mod=0, state=0):
        self.__key__ = key


class EyeLinkCustomDisplay:
    def __init__(self):
        self._constructed = True

    def draw_cross_hair(self):
        assert self._constructed
        _call("draw_line", 86, 80, 106, 80, 2)
        _call("draw_lozenge", 48, 50, 96, 60, 4)


class SampleData:
    def __init__(self, gaze_px):
        self._gaze_px = gaze_px

    def getGaze(self):
        return self._gaze_px or (float(MISSING_DATA), float(MISSING_DATA))

    def getPupilSize(self):
        return 1100.0 if self._gaze_px else 0.0


class Sample:
    def __init__(self, time_ms, left, right):
        self._time_ms, self._left, self._right = time_ms, left, right

    def getTime(self):
        return self._time_ms

    def getLeftEye(self):
        return self._left

    def getRightEye(self):
        return self._right


class EyeLink:
    def __init__(self, trackeraddress):
        self._behaviour = Behaviour(**json.loads(os.environ[VARIABLE]))
        self._disk = Path(self._behaviour.folder)
        self._disk.mkdir(parents=True, exist_ok=True)
        if (self._disk / "unplugged").exists():
            raise RuntimeError(f"Could not connect to tracker at {trackeraddress}")
        self._participant = Participant(self._behaviour)
        self._settings = {"sample_rate": str(self._behaviour.rate_hz)}
        self._mode, self._closed, self._leave = EL_IDLE_MODE, False, False
        self._file = self._item = self._reply = None
        self._to_file, self._result = False, 1000
        self._queue = deque()

    def _need_link(self):
        if not self.isConnected():
            raise RuntimeError("Link terminated")

    def _write(self, name, lines):
        if name and lines:
            with (self._disk / name).open("a", encoding="ascii") as file:
                file.writelines(f"{line}\n" for line in lines)

    def _sample(self):
        behaviour, times = self._behaviour, []
        for time_us, arrival_us, left, right in self._participant.samples_until(now_us()):
            time_ms = time_us / 1000 if behaviour.fractional_ms else float(time_us // 1000)
            left = SampleData(left) if behaviour.eyes != "right" else None
            right = SampleData(right) if behaviour.eyes != "left" else None
            sample = Sample(time_ms, left, right)
            if len(self._queue) < _QUEUE_ITEMS:
                self._queue.append((arrival_us, SAMPLE_TYPE, sample))
            elif self._queue[-1][1] != LOSTDATAEVENT:
                self._queue.append((arrival_us, LOSTDATAEVENT, object()))
            if time_us % 250_000 == 0:
                self._queue.append((arrival_us, STARTFIX, object()))
            times.append(time_us)
        self._write(self._to_file and self._file, times)

    def isConnected(self):
        if now_us() > self._participant.dies_at_us and not self._closed:
            self._closed = True
            (self._disk / "unplugged").touch()
        return int(not self._closed)

    def close(self):
        self._closed = True

    def getTrackerVersionString(self):
        return "EYELINK CL 5.15"

    def sendCommand(self, command_text):
        self._need_link()
        self._write("commands.log", [command_text])
        name, value = (part.strip() for part in command_text.split("="))
        if name in self._behaviour.refuses:
            return -1
        self._settings[name] = value
        if name == "sample_rate":
            self._participant.period_us = round(1e6 / float(value))
        return 0

    def readRequest(self, text):
        self._reply = self._settings[text].replace(" ", ",")
        return 0

    def readReply(self):
        return self._reply

    def sendMessage(self, message_text, offset=0):
        assert len(message_text) <= 130 and message_text.isascii() and message_text.isprintable()
        if self.isConnected():
            self._sample()
            self._participant.hear(message_text)
            self._write(self._file, [f"MSG\t{self.trackerTimeUsec():.0f}\t{message_text}"])
        return 0

    def trackerTimeUsec(self):
        return float(self._behaviour.tracker_us(now_us()))

    def getTrackerMode(self):
        return self._mode

    def getCurrentMode(self):
        return IN_RECORD_MODE if self._mode == EL_RECORD_MODE else IN_IDLE_MODE

    def isRecording(self):
        return 0 if self._mode == EL_RECORD_MODE else -1

    def setOfflineMode(self):
        self._sample()
        self._participant.stop()
        self._mode = EL_IDLE_MODE

    def startRecording(self, file_samples, file_events, link_samples, link_events):
        if not self.isConnected():
            return 3
        self._mode, self._to_file = EL_RECORD_MODE, file_samples
        self._participant.start()
        return 0

    def stopRecording(self):
        self.setOfflineMode()

    def getNextData(self):
        if not self._queue:
            self._sample()
        if not self._queue or self._queue[0][0] > now_us():
            return 0
        _, kind, self._item = self._queue.popleft()
        return kind

    def getFloatData(self):
        return self._item

    def openDataFile(self, name):
        self._need_link()
        if not re.fullmatch(r"\w{1,8}\.EDF", name, re.ASCII):
            raise RuntimeError("Unexpected EOL")
        (self._disk / name).write_text("** stand-in\n", encoding="ascii")
        (self._disk / "open").write_text(name, encoding="ascii")
        self._file = name
        return 0

    def closeDataFile(self):
        self._need_link()
        (self._disk / "open").unlink(missing_ok=True)
        self._file = None
        return 0

    def receiveDataFile(self, src, dest):
        self._need_link()
        marker = self._disk / "open"
        if not (self._disk / src).exists() or (
            marker.exists() and marker.read_bytes() == src.encode()
        ):
            raise RuntimeError("Cannot open the file on the tracker")
        content = (self._disk / src).read_bytes()
        Path(dest).write_bytes(content[: len(content) // (1 + self._behaviour.cuts_transfer)])
        return len(content)

    def getCalibrationMessage(self):
        return f"calibration_result: {self._result}"

    def getCalibrationResult(self):
        return self._result

    def exitCalibration(self):
        self._leave = True

    def _keys(self):
        time.sleep(0.001)
        keys = [key.__key__ for key in _call("get_input_key") or []]
        if self._leave:
            raise RuntimeError("Calibration was ended")
        return keys

    def doTrackerSetup(self, width=None, height=None):
        self._need_link()
        self._mode, self._leave = EL_SETUP_MENU_MODE, False
        _call("setup_cal_display")
        while not self._behaviour.leaves_setup and ESC_KEY not in (keys := self._keys()):
            if ord("c") in keys:
                self._calibrate()
            elif ENTER_KEY in keys and self._mode == EL_IMAGE_MODE:
                self._mode = EL_SETUP_MENU_MODE
                _call("exit_image_display")
            elif ENTER_KEY in keys:
                self._mode = EL_IMAGE_MODE
                assert _call("setup_image_display", 192, 160) == 1
                _call("image_title", "LEFT eye")
                _call("set_image_palette", [0, 10, 200], [0, 20, 200], [0, 250, 200])
            if self._mode == EL_IMAGE_MODE:
                for line in range(1, 321):  # a blue top half on grey
                    _call("draw_image_line", 384, line, 320, [1 if line <= 160 else 2] * 384)
        _call("exit_cal_display")

    def _calibrate(self):
        self._mode = EL_CALIBRATE_MODE
        _call("setup_cal_display")
        *_, right, bottom = map(int, self._settings["screen_pixel_coords"].split())
        points = calibration_points(int(self._settings["calibration_type"][2:]), right, bottom)
        for number, point in enumerate(points, 1):
            _call("draw_cal_target", *point)
            if number == self._behaviour.stops_at_point:
                self._result, self._mode = 27, EL_SETUP_MENU_MODE
                self._behaviour.leaves_setup = True
                return
            _call("play_beep", CAL_TARG_BEEP)
            while ord(" ") not in self._keys():
                pass
            _call("erase_cal_target")
        failed = self._behaviour.failed_calibrations > 0
        self._behaviour.failed_calibrations -= 1
        self._result = -1 if failed else 0
        if self._behaviour.beeps:
            _call("play_beep", CAL_ERR_BEEP if failed else CAL_GOOD_BEEP)
        _call("clear_cal_display")
        while not failed and ENTER_KEY not in self._keys():
            pass
        self._write("commands.log", ["# calibration failed" if failed else "# calibration kept"])
        self._mode = EL_SETUP_MENU_MODE
