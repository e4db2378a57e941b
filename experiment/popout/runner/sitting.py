"""One sitting: run a participant's due sessions on open devices, with one way to shut down."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from popout.errors import RecordError
from popout.runner.link import Link
from popout.runner.loop import Loop, Stopped
from popout.runner.ports import Display, Keyboard, Operator, Tracker, TrackerInfo
from popout.runner.session import Session
from popout.sessions.enrolment import Visit, software_versions
from popout.sessions.recorder import Recorder


@dataclass(kw_only=True)
class Sitting:
    visit: Visit
    display: Display
    keyboard: Keyboard
    tracker: Tracker
    info: TrackerInfo
    operator: Operator
    skip_calibration: bool = False
    durable: bool = True
    setup: dict[str, Any] = field(default_factory=dict)  # more facts for the record

    def run(self, sessions: Iterable[str]) -> str:
        """Return why the sitting ended: ``completed``, or the cause of a stop."""
        names = list(sessions)
        try:
            for name in names:
                self._run_session(name, last=name == names[-1])
        except Stopped as stop:
            return str(stop)
        return "completed"

    def _run_session(self, name: str, last: bool) -> None:
        visit, display = self.visit, self.display
        setup = {
            "rig": visit.rig.model_dump(mode="json"),
            "screen": {**asdict(display.screen), "scale": display.scale},
            "frame_us": round(display.frame_us),
            "tracker": asdict(self.info),
            "software": software_versions(),
            "monitor": None,
            "gamma_corrected": False,
            "checks": [],
            "changes": visit.changes,
            "sessions": [record.session for record in visit.participant.records()],
            "skip_calibration": self.skip_calibration,
            **self.setup,
        }
        now_us = display.flip()
        recorder = Recorder(visit.begin_session(name, setup), now_us, durable=self.durable, **setup)
        self.operator.notify(recorder.events[-1])
        loop, link, cause = None, None, "error"
        try:
            protocol = visit.protocol
            loop = Loop(
                display, self.keyboard, self.tracker, self.operator, recorder, protocol, now_us
            )
            for what in visit.overridden:
                loop.log("override", what=what, reason=visit.reason)
            link = Link(loop, self.info)
            Session(loop, link, visit.stimuli, visit.schedule[name], self.skip_calibration).run(
                last
            )
            cause = "completed"
        except Stopped as stop:
            cause = str(stop)
            raise
        finally:
            # After a fault, that fault is the news, not that the record can take no more.
            with suppress(*((RecordError, OSError) if cause == "error" else ())):
                try:
                    if link:
                        self.info = link.info
                        link.close()
                finally:
                    recorder.close(loop.now_us if loop else now_us, cause)
                    self.operator.notify(recorder.events[-1])
