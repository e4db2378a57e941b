"""Follow a running participant by reading their record as it grows."""

import time
from collections import deque
from typing import Any

from popout.console.pace import Pace
from popout.console.playback import outline
from popout.console.tails import GazeTail, Tail
from popout.gaze.dwell import Dwell, DwellRule
from popout.sessions.event_log import Event, parse_event
from popout.sessions.participant import Participant
from popout.sessions.record import Record
from popout.sessions.trials import Trial, trials_from
from popout.study import SESSIONS

_SILENT_S = 1.0
_TOLD = ("alert", "tracker_lost", "tracker_back", "drift_check", "mark", "note", "override")


class LiveSession:
    """The present state of one session, from its events and its newest gaze."""

    def __init__(self, record: Record) -> None:
        self.record, self.closed = record, False
        self._events = Tail(record.events_file)
        self._pace = Pace(record.header["schedule"], record.protocol.timing)
        self._latest: dict[str, Event] = {}  # the newest event of each name in this sitting
        self.prompt: Event | None = None
        self._phase = "starting"
        self._told: list[Event] = []  # the events of the newest trial
        self._trial: Trial | None = None
        self._messages: deque[Event] = deque(maxlen=40)
        self._late_frames = self._fed_seq = self._host_us = 0
        self._gaze: GazeTail | None = None
        self._gaze_heard = time.monotonic()
        self._dwell: Dwell | None = None

    def advance(self) -> None:
        for event in map(parse_event, self._events.read().splitlines()):
            if event:
                self._take(event)
        if self._gaze:
            before_us = self._gaze.host_us
            self._gaze.advance()
            if self._gaze.host_us != before_us:
                self._gaze_heard = time.monotonic()
            if self._dwell and self._trial and self._phase == "image":
                points, self._fed_seq = self._gaze.points(self._trial.eye, self._fed_seq)
                self._dwell.feed(points)

    def _take(self, event: Event) -> None:
        name = event["event"]
        match name:
            case "started" | "resumed":
                self._latest, self.prompt, self._gaze = {"started": event}, None, None
                self._phase, self.closed = "starting", False
                self._messages.clear()
            case "gaze_file":
                self._gaze = GazeTail(self.record.gaze_folder / event["file"])
            case "screen":
                self._phase = event["name"]
            case "blank" | "paused":
                self._phase = name
            case "calibration":
                self._latest.pop("validation", None)  # it was of the calibration before
            case "image_due" | "onset" | "trial_end":
                self._take_trial(event)
            case "left_out":
                self._pace.count(event["stimulus"])
            case "prompt" | "answer":
                self.prompt = event if name == "prompt" else None
            case "late_frame":
                self._late_frames += 1
            case "closed":
                self.closed, self.prompt = True, None
        self._latest[name], self._host_us = event, event["host_us"]
        if name in _TOLD:
            self._messages.appendleft(event)

    def _take_trial(self, event: Event) -> None:
        self._told = [event] if event["event"] == "image_due" else [*self._told, event]
        self._trial = trial = trials_from(self._told)[-1]
        self._dwell = None
        if event["event"] == "onset":
            self._phase, self._fed_seq = "image", trial.first_seq - 1
            if (box_px := trial.trigger_box_px) and trial.onset_tracker_us is not None:
                rule = DwellRule.of(self.record.protocol.dwell)
                self._dwell = Dwell(box_px, rule, trial.sample_period_us, trial.onset_tracker_us)
        else:
            self._phase = "blank"
            self._pace.count(trial.stimulus, trial.shown_ms)

    def view(self) -> dict[str, Any]:
        latest, trial = self._latest, self._trial
        gaze = self._gaze if time.monotonic() - self._gaze_heard < _SILENT_S else None
        now_us = max(self._host_us, (self._gaze and self._gaze.host_us) or 0)
        showing = self._phase == "image"
        return {
            "session": self.record.session,
            "screen": latest.get("started", self.record.header).get("screen"),
            "calibrated": not latest.get("started", {}).get("skip_calibration"),
            "phase": self._phase,
            "block": latest.get("block"),
            "trial": outline(trial) if trial else None,
            "next_stimulus": latest.get("blank", {}).get("stimulus"),
            "shown_s": (now_us - latest["onset"]["host_us"]) / 1e6 if showing else None,
            "dwell": self._dwell.progress if self._dwell and showing else None,
            "eye": latest.get("eye", {}).get("eye") or (trial and trial.eye),
            "trails": gaze.trails() if gaze else None,
            "seen": gaze.seen_shares() if gaze else None,
            "gaze_host_us": gaze.host_us if gaze else None,
            "late_frames": self._late_frames,
            "prompt": self.prompt,
            "validation": _summary(latest["validation"]) if "validation" in latest else None,
            "messages": [e | {"age_s": (now_us - e["host_us"]) // 10**6} for e in self._messages],
            **self._pace.view(),
        }


def _summary(validation: Event) -> dict[str, Any]:
    eye = validation["eye"]
    accuracy_deg = validation[eye]["accuracy_deg"] if eye else None
    return {"n": validation["n"], "passed": validation["passed"], "accuracy_deg": accuracy_deg}


class Follower:
    """One process runs a participant's sessions in turn, so this follows whichever log grows."""

    def __init__(self, person: Participant, since_ns: int = 0) -> None:
        """A log last written before ``since_ns`` is of an earlier sitting, maybe a crashed one."""
        self.person = person
        self._records = [Record(person.session_folder(session)) for session in SESSIONS]
        self._sizes: dict[str, int] = {}
        self._session: LiveSession | None = None
        self.previous: Record | None = None  # the session that ended while we watched
        written = []
        for record in self._records:
            if record.events_file.is_file():
                status = record.events_file.stat()
                self._sizes[record.session] = status.st_size
                written += [(status.st_mtime_ns, record)] if status.st_mtime_ns > since_ns else []
        if written:
            self._session = LiveSession(max(written, key=lambda pair: pair[0])[1])

    def advance(self) -> LiveSession | None:
        """Return the open session, or None before it begins and after it closes."""
        for record in self._records:
            size = record.events_file.stat().st_size if record.events_file.is_file() else 0
            if size > self._sizes.get(record.session, 0):
                if not self._session or self._session.record != record:
                    self._end_session()
                    self._session = LiveSession(record)
                self._sizes[record.session] = size
        if not self._session:
            return None
        self._session.advance()
        return None if self._session.closed else self._session

    def _end_session(self) -> None:
        if self._session:
            self.previous = Record(self._session.record.folder)
