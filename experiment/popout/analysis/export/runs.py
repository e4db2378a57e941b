"""A session's BIDS runs: one for each gaze file, since only there is the tracker's clock whole."""

from dataclasses import dataclass, field
from typing import Any

from popout.sessions.event_log import Event
from popout.sessions.record import Record
from popout.sessions.trials import Trial


@dataclass(kw_only=True)
class Run:
    record: Record
    gaze_file: str
    sitting: Event  # the rig, screen and software
    tracker: dict[str, Any]
    trials: list[Trial]
    #: The calibrations and the opening validations under which its trials were shown, by ``n``.
    calibrations: dict[int, Event] = field(default_factory=dict)
    in_force: dict[int, Event] = field(default_factory=dict)
    #: Every validation and drift check made during the run.
    checks: list[Event] = field(default_factory=list)

    @property
    def number(self) -> int:
        return int(self.gaze_file.removesuffix(".tsv"))

    @property
    def task(self) -> str:
        """A gaze file holds at most one block, so it has one task."""
        return self.trials[0].task if self.trials else "setup"


def runs_of(record: Record) -> list[Run]:
    runs: list[Run] = []
    sitting: Event = {}
    tracker: dict[str, Any] = {}
    calibration = validation = None

    def begin(gaze_file: str) -> None:
        trials = [trial for trial in record.trials if trial.gaze_file == gaze_file]
        runs.append(
            Run(record=record, gaze_file=gaze_file, sitting=sitting, tracker=tracker, trials=trials)
        )

    for event in record.events:
        match event["event"]:
            case "started" | "resumed" if "rig" in event:
                sitting, tracker = event, event["tracker"]
                calibration = validation = None
            case "gaze_file":
                begin(event["file"])
            case "tracker_back":  # logged after the new gaze file
                tracker = runs[-1].tracker = event["tracker"]
            case "calibration" if event["completed"]:
                calibration, validation = event, None
            case "validation" | "drift_check":
                runs[-1].checks.append(event)
                if event.get("purpose") == "opening":
                    validation = event
            case "image_due":
                if calibration:
                    runs[-1].calibrations[calibration["n"]] = calibration
                if validation:
                    runs[-1].in_force[validation["n"]] = validation
    # A power cut can take the event that names the last gaze file, and leave the file.
    named = {run.gaze_file for run in runs}
    for path in record.gaze_files():
        if sitting and path.name not in named:
            begin(path.name)
    return runs
