"""The tracker that the runner talks to."""

import re
import secrets
from collections.abc import Callable
from datetime import datetime
from pathlib import Path, PureWindowsPath

from popout.devices.markers import LONGEST_LINE, as_lines, escaped, target_edges, trial_variables
from popout.devices.smi.calibration import calibrate
from popout.devices.smi.datagrams import GAZE_TOKENS
from popout.devices.smi.link import Link
from popout.devices.smi.options import SmiOptions
from popout.devices.smi.timeline import Timeline
from popout.errors import TrackerError
from popout.gaze.clock import ClockPair
from popout.gaze.samples import Sample
from popout.geometry import Screen
from popout.runner.ports import NativeCalibration, SavedFile, Stage, Tracker, TrackerInfo, host_us
from popout.runner.scene import Shown
from popout.settings.rig import Rig

_OPTIONAL_REPLY_S = 0.75
_SAVE_TIMEOUT_S = 60
_CLOCK_S = 0.09
_PICTURE_DOT = re.compile(r"\.(?=png|jpe?g|bmp|avi)", re.IGNORECASE)


class SmiTracker(Tracker):
    def __init__(self, rig: Rig, screen: Screen, trace: Callable[[str], None] | None = None):
        super().__init__(rig, screen, trace)
        self.options = rig.tracker_options(SmiOptions)
        self._open_link: Link | None = None
        self._timeline = Timeline(rig.sample_rate_hz)
        self._time_token: str | None = None  # kept once it has worked, as it fixes the unit
        self._file: str | None = None

    @property
    def _link(self) -> Link:
        if not self._open_link:
            raise TrackerError("iView X is not connected.")
        return self._open_link

    def connect(self) -> TrackerInfo:
        self.close()
        link = self._open_link = Link(self.options, self.trace)
        try:
            self._expect_answer(self.options.reply_timeout_s)
        except TrackerError:
            self.close()
            raise
        link.tell("ET_EST")
        rate = link.ask("ET_SRT", _OPTIONAL_REPLY_S, lambda reply: reply.numbers(1))
        reported_hz = float(rate.text) if rate and float(rate.text) >= 1 else None
        device = link.ask("ET_INF dev", _OPTIONAL_REPLY_S, lambda reply: reply.text != "dev")
        version = link.ask("ET_INF ver", _OPTIONAL_REPLY_S, lambda reply: reply.text != "ver")
        area = link.ask(f"ET_CSZ {self.screen.width_px} {self.screen.height_px}", _OPTIONAL_REPLY_S)
        size = area.numbers(2) if area else None
        self._timeline = Timeline(reported_hz or self.rig.sample_rate_hz)
        return TrackerInfo(
            model=f"SMI {device.text if device else 'iView X'}",
            sample_rate_hz=reported_hz or self.rig.sample_rate_hz,
            version=version.text if version else "",
            screen_px=(int(size[0]), int(size[1])) if size else None,
            details={"reported_rate_hz": reported_hz, "receive_buffer_bytes": link.buffer_bytes},
        )

    def close(self) -> None:
        if self._open_link:
            self._open_link.close()
        self._open_link = self._time_token = self._file = None

    def calibrate(self, stage: Stage) -> NativeCalibration:
        return calibrate(self._link, stage, self.screen, self.options)

    def begin_file(self, label: str) -> str:
        self._link.tell("ET_STP", "ET_CLR")
        stem = re.sub(r"[^A-Za-z0-9_-]", "_", label)[:80]
        self._file = f"{stem}_{datetime.now():%Y%m%d-%H%M%S}_{secrets.token_hex(3)}.idf"
        return self._file

    def save_file(self, name: str, folder: Path) -> SavedFile:
        """Have iView X write its one buffer to its own disk. It never says whether it could."""
        if not name.endswith(".idf"):
            raise TrackerError(f"{name} is not a file of iView X. Use the rig that recorded it.")
        path = PureWindowsPath(self.options.save_folder, name)
        self._expect_answer(self.options.reply_timeout_s)
        self._link.tell("ET_STP", f'ET_SAV "{path}"')
        self._expect_answer(_SAVE_TIMEOUT_S)  # commands queue, so the answer follows the save
        self._file = None
        return SavedFile(str(path), confirmed=False)

    def start(self) -> None:
        link, timeline = self._link, self._timeline
        link.tell("ET_EST", *(["ET_REC"] if self._file else []))
        before = len(timeline.accepted)
        tokens = [self._time_token] * 3 if self._time_token else ["%TU", "%TU", "%TU", "%TS"]
        for token in tokens:
            link.tell(f'ET_FRM "{token} {GAZE_TOKENS}"')
            link.timeline = timeline
            link.send("ET_STR")
            if link.wait(self.options.reply_timeout_s / 3, lambda: len(timeline.accepted) > before):
                self._time_token = token
                return
        raise TrackerError(
            "iView X sends no samples that popout can read. Check that it is tracking, "
            "and tick Stream Data under Setup > Hardware > Communication."
        )

    def stop(self) -> None:
        self._link.tell("ET_STP", "ET_EST")
        self._link.ask("ET_PNG", _OPTIONAL_REPLY_S)  # the answer comes after the last sample
        self._timeline.flush()

    def drain(self) -> list[Sample]:
        timeline = self._timeline
        if timeline.went_back and not timeline.accepted:
            raise TrackerError(
                "The clock of iView X went back, so it has been restarted. Calibrate again."
            )
        self._link.receive()
        samples, timeline.accepted = timeline.accepted, []
        return samples

    def read_clock(self) -> ClockPair | None:
        """iView X cannot be asked the time, so watch samples arrive. ``drain`` still gets them."""
        self._link.receive()
        since_us = host_us()
        self._link.wait(_CLOCK_S)
        return self._timeline.tightest_pair(since_us)

    def message(self, text: str) -> None:
        self._remark(escaped(text))

    def begin_trial(self, shown: Shown) -> None:
        self._remark(f"TRIALID {shown.trial}")
        for name, value in trial_variables(shown).items():
            self._remark(f"TRIAL_VAR {name} {value}")
        if edges := target_edges(shown):
            self._remark(f"TARGET_AREA {edges}")

    def mark_onset(self, shown: Shown, onset_host_us: int) -> None:
        self._split_trial(escaped(shown.path.name)[-LONGEST_LINE:])

    def end_trial(self, shown: Shown, outcome: str, offset_host_us: int) -> None:
        self._remark(f"TRIAL_RESULT {outcome}")
        self._split_trial("blank.png")

    def _split_trial(self, picture: str) -> None:
        """BeGaze starts a trial at a bare picture name, the IDF Converter at a new number."""
        self._link.send("ET_INC")
        self._link.send(f'ET_REM "{picture}"')

    def _remark(self, escaped_text: str) -> None:
        """Write a remark that BeGaze cannot take for a picture."""
        for line in as_lines(_PICTURE_DOT.sub(r"\\x2e", escaped_text)):
            self._link.send(f'ET_REM "{line}"')

    def _expect_answer(self, timeout_s: float) -> None:
        link = self._link
        if link.ask("ET_PNG", timeout_s):
            return
        own_host, own_port = link.own_address
        hint = f" Data came from {link.stranger}: is that its address?" if link.stranger else ""
        raise TrackerError(
            f"iView X does not answer at {self.options.address}, port {self.options.command_port}. "
            "Start it. Under Setup > Hardware > Communication choose Ethernet, tick Accept Remote "
            f"Commands and Stream Data, and have it send to {own_host}, port {own_port}. Check the "
            f"cable, the firewall and the options in calibration/{self.rig.name}.yaml.{hint}"
        )
