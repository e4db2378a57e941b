"""The tracker's measured error in each session, beside the margin that has to absorb it."""

from statistics import fmean
from typing import NamedTuple

from popout.calibration.validation import PointResult, Validation
from popout.sessions.event_log import Event
from popout.tuning.pilot import Session

ATTAINABLE_DEG = 0.5  # a new calibration cannot be expected to do much better


class Accuracy(NamedTuple):
    """Of the eye that drove the dwell. Each measure is None where it was not validated."""

    participant: str
    session: str
    margin_deg: float
    opening_error_deg: float | None  # the worst validation that was followed by trials
    closing_error_deg: float | None
    offset_deg: float | None  # the part of the error that is the same at every point
    within_margin_share: float | None  # of the validation points
    recalibrate: bool


def accuracy_of(session: Session) -> Accuracy:
    protocol = session.record.protocol
    margin_deg, deg = protocol.dwell.aoi_margin_deg, session.stimuli.px_per_deg
    opening, closing = (
        [_errors_deg(event, eye, deg) for event, eye in used] for used in _validations(session)
    )
    unseen = not all(opening)
    opening, closing = list(filter(None, opening)), list(filter(None, closing))
    worst = max(opening + closing, key=_mean_deg, default=None)
    sizes_deg = [abs(error) for errors in opening + closing for error in errors]
    limit_deg = min(protocol.calibration.max_mean_error_deg, max(margin_deg, ATTAINABLE_DEG))
    return Accuracy(
        session.participant,
        session.record.session,
        margin_deg,
        max(map(_mean_deg, opening), default=None),
        max(map(_mean_deg, closing), default=None),
        round(abs(sum(worst)) / len(worst), 2) if worst else None,
        round(fmean(size <= margin_deg for size in sizes_deg), 2) if worst else None,
        unseen or bool(worst and _mean_deg(worst) > limit_deg),
    )


def _validations(session: Session) -> tuple[list[tuple[Event, str]], list[tuple[Event, str]]]:
    """Return the validations in force during trials, and the closing ones, each with the eye."""
    opening: dict[int, tuple[Event, str]] = {}
    closing, latest, eye = [], None, None
    earlier = [r for r in session.record.participant.records() if r.session == "training"]
    for record in (*earlier[: session.record.session == "1"], session.record):
        eyes = {trial.trial: trial.eye for trial in record.trials}
        for event in record.named("validation", "image_due"):
            if event.get("purpose") == "opening":
                latest = event
            elif record is not session.record:
                continue
            elif event["event"] == "image_due":
                eye = eyes[event["trial"]]
                if latest:
                    opening[id(latest)] = latest, eye
            elif eye:
                closing.append((event, eye))
    return list(opening.values()), closing


def _errors_deg(event: Event, eye: str, px_per_deg: float) -> list[complex]:
    def error_px(point: PointResult) -> complex | None:
        seen = point.eyes["left" if eye == "left" else "right"]
        if seen.gaze_x_px is None or seen.gaze_y_px is None:
            return None
        return complex(seen.gaze_x_px, seen.gaze_y_px) - complex(*point.target_px)

    errors_px = map(error_px, Validation.from_event(event).points)
    return [error / px_per_deg for error in errors_px if error is not None]


def _mean_deg(errors_deg: list[complex]) -> float:
    return round(fmean(map(abs, errors_deg)), 2)
