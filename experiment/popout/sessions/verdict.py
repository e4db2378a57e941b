"""Whether a session is usable, in the figures to see before the participant leaves."""

from typing import NamedTuple

from popout.sessions.event_log import Event, last_event
from popout.sessions.record import Record
from popout.sessions.trials import Trial

DRIFT_OVERRIDE = "failed drift check"


class Verdict(NamedTuple):
    session: str
    completed: bool
    trials_done: int
    trials_planned: int
    interrupted: int
    skipped: int
    eye: str | None
    accuracy_deg: float | None  # the worst validation that trials were run on
    closing_accuracy_deg: float | None
    loss_share: float | None
    late_frames: int
    late_frame_share: float | None
    overrides: list[str]
    tracker_file: str  # none, saved, unconfirmed or missing
    problems: list[str]  # each makes the session doubtful

    @property
    def usable(self) -> bool:
        return self.completed and not self.problems

    @property
    def headline(self) -> str:
        name = "The training" if self.session == "training" else f"Session {self.session}"
        if not self.completed:
            return f"{name} is not finished. The same command continues it."
        return (
            f"{name} is usable." if self.usable else f"{name} is finished, but may not be usable."
        )

    def rows(self) -> list[tuple[str, str]]:
        """Return each figure's name and its value in words."""
        cut_short = f"{self.interrupted} interrupted, {self.skipped} skipped"
        accuracy = f"{_deg(self.accuracy_deg)}; at the end {_deg(self.closing_accuracy_deg)}"
        return [
            ("Trials", f"{self.trials_done} of {self.trials_planned} ({cut_short})"),
            ("Accuracy", f"{self.eye} eye, {accuracy}" if self.eye else "not measured"),
            ("Data loss", _percent(self.loss_share)),
            ("Late frames", f"{self.late_frames} ({_percent(self.late_frame_share)})"),
            ("Overrides", "; ".join(self.overrides) or "none"),
            ("Tracker's file", _TRACKER_FILE[self.tracker_file]),
        ]

    def text(self) -> str:
        lines = [f"  {name:<15} {value}" for name, value in self.rows()]
        return "\n".join([self.headline, *lines, *(f"  ! {problem}" for problem in self.problems)])


_TRACKER_FILE = {
    "none": "this tracker keeps none",
    "saved": "saved",
    "unconfirmed": "saved on the tracker's PC, which cannot confirm it: look there",
    "missing": "not saved yet: run `popout fetch`",
}


def _deg(value: float | None) -> str:
    return "not measured" if value is None else f"{value:.2f} deg"


def _percent(share: float | None) -> str:
    return "not measured" if share is None else f"{share:.1%}"


def read_verdict(record: Record) -> Verdict:
    """A record that was closed ends with its verdict, so only its last line is read."""
    record.header  # noqa: B018  (a newer format is refused)
    last = last_event(record.events_file)
    if last and last["event"] == "closed":
        return Verdict(**last["verdict"])
    return judge_session(record, record.trials)


def judge_session(record: Record, trials: list[Trial]) -> Verdict:
    ended = [trial for trial in trials if trial.frames and trial.shown_ms]
    shown_ms = sum(trial.shown_ms or 0 for trial in ended)
    lost_ms = sum((trial.shown_ms or 0) * (trial.loss_share or 0) for trial in ended)
    frames = sum(trial.frames or 0 for trial in ended)
    late_frames = sum(trial.late_frames or 0 for trial in ended)
    used, closing = _validations(record)
    eye = used[-1]["eye"] if used else None
    accuracies = [a for event in used if (a := _accuracy_deg(event, event["eye"])) is not None]
    outcomes = [trial.outcome for trial in trials]
    planned = sum(len(block["stimuli"]) for block in record.header["schedule"])
    verdict = Verdict(
        session=record.session,
        completed=record.completed,
        trials_done=len(trials),
        trials_planned=max(planned, len(trials)),  # training may repeat
        interrupted=outcomes.count("interrupted"),
        skipped=outcomes.count("skipped") + len(record.named("left_out")),
        eye=eye,
        accuracy_deg=max(accuracies, default=None),
        closing_accuracy_deg=_accuracy_deg(closing, eye) if closing else None,
        loss_share=lost_ms / shown_ms if shown_ms else None,
        late_frames=late_frames,
        late_frame_share=late_frames / frames if frames else None,
        overrides=[f"{e['what']}: {e['reason']}" for e in record.named("override")],
        tracker_file=_tracker_file(record),
        problems=[],
    )
    return verdict._replace(problems=_problems(verdict, record, used, closing))


def _validations(record: Record) -> tuple[list[Event], Event | None]:
    """Return the validations that at least one trial followed, and the closing one."""
    used: list[Event] = []
    latest = closing = None
    for event in record.named("validation", "image_due"):
        if event["event"] == "image_due":
            used += [latest] if latest else []
            latest = None
        elif event["purpose"] == "closing":
            closing = event
        else:
            latest = event
    return used or ([latest] if latest else []), closing


def _accuracy_deg(validation: Event, eye: str | None) -> float | None:
    accuracy_deg: float | None = validation[eye]["accuracy_deg"] if eye else None
    return accuracy_deg


def _tracker_file(record: Record) -> str:
    saved = record.named("tracker_file_saved")
    if record.unsaved_tracker_files:
        return "missing"
    if not saved:
        return "none"
    return "saved" if all(event["confirmed"] for event in saved) else "unconfirmed"


def _problems(
    verdict: Verdict, record: Record, used: list[Event], closing: Event | None
) -> list[str]:
    settings = record.header["settings"]
    limits, drift_deg = settings["usable"], settings["calibration"]["max_drift_deg"]
    unusable = verdict.interrupted + verdict.skipped
    closing_deg = verdict.closing_accuracy_deg
    found = {
        "Trials were run on a validation that failed.": (
            verdict.trials_done and not all(event["passed"] for event in used)
        ),
        "A drift check failed, and the session went on without a new calibration.": any(
            event["what"] == DRIFT_OVERRIDE for event in record.named("override")
        ),
        f"By the end, the error was above {drift_deg:g} deg or the eye was not seen.": (
            closing and (closing_deg is None or closing_deg > drift_deg)
        ),
        f"More than {limits['max_loss_share']:.0%} of the gaze is lost.": (
            (verdict.loss_share or 0) > limits["max_loss_share"]
        ),
        f"More than {limits['max_loss_share']:.0%} of the trials were cut short or skipped.": (
            unusable > limits["max_loss_share"] * verdict.trials_planned
        ),
        f"More than {limits['max_late_frame_share']:.0%} of the frames were late.": (
            (verdict.late_frame_share or 0) > limits["max_late_frame_share"]
        ),
    }
    return [problem for problem, applies in found.items() if applies]
