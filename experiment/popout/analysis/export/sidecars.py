"""The JSON files that describe a run. Only named facts go in, never an operator's words."""

from statistics import fmean
from typing import Any

from popout.analysis.export.runs import Run
from popout.gaze.detection import PRESETS
from popout.gaze.samples import Eye
from popout.sessions.event_log import Event

Json = dict[str, Any]

#: BIDS label and description of each task.
TASKS = {
    "free_viewing": ("freeviewing", "Look freely at each image for a fixed time."),
    "search": (
        "search",
        "Find the target and keep looking at it, or press a key if there is none.",
    ),
    "training": ("training", "Practice of the search task."),
    "setup": ("setup", "Gaze recorded with no image shown, such as in a validation."),
}
_FROM_ONSET = "Time from the image's onset to"
#: The columns of ``events.tsv`` in order, each with its description and unit.
EVENT_COLUMNS = {
    "onset": ("When the image appeared, from the run's first sample; n/a if a crash hid it.", "s"),
    "duration": ("How long the image was shown; n/a if a crash hid it.", "s"),
    "trial_type": ("free_viewing, search or training.", None),
    "stim_file": ("The image, shown pixel for pixel.", None),
    "response_time": (f"{_FROM_ONSET} the key or the completed dwell that ended a search.", "s"),
    "marked": ("Whether the operator marked the trial as doubtful.", None),
    "trial": ("The trial's number in its session.", None),
    "block": ("The block's name.", None),
    "stimulus": ("The image's ID in the study.", None),
    "type": ("The stimulus type of Berga et al. 2019, 1 to 15; 0 for a lab's own images.", None),
    "subtype": ("The variant of that type.", None),
    "level": ("The level of feature contrast.", None),
    "target_present": ("Whether the image has a target.", None),
    "outcome": ("viewed, found, absent_key, timed_out, skipped or interrupted.", None),
    "correct": ("Whether a search was answered rightly; n/a where no answer is wrong.", None),
    "blank_ms": ("How long the blank before the image lasted.", "ms"),
    "first_entry_ms": (f"{_FROM_ONSET} the first sample in the trigger box.", "ms"),
    "dwell_start_ms": (f"{_FROM_ONSET} the start of the dwell that ended the search.", "ms"),
    "late_frames": ("How many of the image's frames came late.", None),
    "loss_share": ("The share of the trial's gaze that was lost, from 0 to 1.", None),
    "eye": ("The eye that drove the search and that the derivatives use.", None),
    "origin_x_px": ("The image's left edge on the screen.", "pixel"),
    "origin_y_px": ("The image's top edge on the screen.", "pixel"),
    **{
        f"box_{side}_px": (f"The {side} edge of the trigger box on the screen.", "pixel")
        for side in ("left", "top", "right", "bottom")
    },
}


def events_sidecar(run: Run, simulated: bool) -> Json:
    rig, screen, software = (run.sitting[key] for key in ("rig", "screen", "software"))
    vision = run.record.participant.enrolment.get("vision")
    return _known(
        {
            **_task(run, simulated),
            "VisionCorrection": vision,
            "StimulusPresentation": _known(
                {
                    "ScreenDistance": _metres(rig["distance_mm"]),
                    "ScreenOrigin": ["top", "left"],
                    "ScreenResolution": [screen["width_px"], screen["height_px"]],
                    "ScreenSize": [_metres(rig["width_mm"]), _metres(rig["height_mm"])],
                    "ScreenRefreshRate": rig["refresh_hz"],
                    "HeadStabilization": rig["head_restraint"],
                    "OperatingSystem": software.get("system"),
                    "SoftwareName": "popout",
                    "SoftwareVersion": software["popout"],
                }
            ),
            "PixelsPerDegree": screen["px_per_deg"],
            **{name: _column(*about) for name, about in EVENT_COLUMNS.items()},
        }
    )


def physio_sidecar(run: Run, eye: Eye, simulated: bool) -> Json:
    tracker = run.tracker
    lost = "n/a where the tracker lost the eye."
    return _known(
        {
            **_task(run, simulated),
            "PhysioType": "eyetrack",
            "RecordedEye": eye,
            "SampleCoordinateSystem": "gaze-on-screen",
            "SamplingFrequency": tracker["sample_rate_hz"],
            "StartTime": 0,
            "ManufacturersModelName": tracker["model"],
            "SoftwareVersions": tracker["version"] or None,
            "Columns": ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"],
            "timestamp": _column(
                "The tracker's clock. It jitters, and skips where no sample came, such as in a "
                "calibration: take a sample's time from here, not from its row number.",
                "ms",
            ),
            "x_coordinate": _column(f"Gaze from the screen's left edge; {lost}", "pixel"),
            "y_coordinate": _column(f"Gaze down from the screen's top edge; {lost}", "pixel"),
            "pupil_size": _column(
                "Pupil diameter or area, as the tracker reports it.", tracker["pupil_unit"]
            ),
            **_calibration(run, eye),
        }
    )


def physioevents_sidecar(run: Run, detector: str, simulated: bool) -> Json:
    return {
        **_task(run, simulated),
        "Description": PRESETS[detector].description,
        "Columns": ["onset", "duration", "trial_type"],
        "OnsetSource": "timestamp",
        "onset": _column("The timestamp of the event's first sample.", "ms"),
        "duration": _column("From the first sample to one period after the last.", "s"),
        "trial_type": _column("fixation, saccade or blink.", None),
    }


def _task(run: Run, simulated: bool) -> Json:
    label, description = TASKS[run.task]
    blocks = {trial.block for trial in run.trials}
    texts = [block["text"] for block in run.record.header["schedule"] if block["name"] in blocks]
    return _known(
        {
            "TaskName": label,
            "TaskDescription": description,
            "Instructions": "\n".join(texts) or None,
            "SimulatedGaze": simulated,
        }
    )


def _calibration(run: Run, eye: Eye) -> Json:
    in_force = list(run.in_force.values())
    means_deg = [v[eye]["accuracy_deg"] for v in in_force if v[eye]["accuracy_deg"] is not None]
    errors_deg = [point[eye]["accuracy_deg"] for v in in_force for point in v["points"]]
    latest = run.calibrations[max(run.calibrations)]["details"] if run.calibrations else {}
    points_px = latest.get("points_px") or None
    checks = sorted((run.in_force | {check["n"]: check for check in run.checks}).items())
    return {
        "CalibrationCount": len(run.calibrations),
        "CalibrationPosition": points_px,
        "CalibrationUnit": "pixel" if points_px else None,
        "AverageCalibrationError": round(fmean(means_deg), 4) if means_deg else None,
        "MaximalCalibrationError": max((e for e in errors_deg if e is not None), default=None),
        "Validations": [
            _validation(check, eye, number in run.in_force)
            for number, check in checks
            if check["event"] == "validation"
        ],
        "DriftChecks": [
            {"error_deg": check["error_deg"], "passed": check["passed"]}
            for _, check in checks
            if check["event"] == "drift_check" and check["eye"] == eye
        ],
    }


def _validation(event: Event, eye: Eye, in_force: bool) -> Json:
    points = [{"target_px": point["target_px"], **point[eye]} for point in event["points"]]
    return {"purpose": event["purpose"], "in_force": in_force, **event[eye], "points": points}


def _column(description: str, unit: str | None) -> Json:
    return _known({"Description": description, "Units": unit})


def _metres(length_mm: float) -> float:
    return round(length_mm / 1000, 6)


def _known(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not None}
