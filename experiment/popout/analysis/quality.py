"""Data quality for each session, and who should be looked at."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from popout.analysis.study import Study
from popout.sessions.record import Record
from popout.sessions.verdict import Verdict, read_verdict

#: Our choices: a session is named when more of its trials than this are of a doubtful kind.
DOUBTFUL_SHARE, WRONG_SHARE = 0.05, 0.5


def session_quality(study: Study) -> pd.DataFrame:
    """Return a row for each session that was begun, the training too."""
    trials_of = dict(iter(study.trials.groupby(["participant", "session"])))
    trials_of |= dict(iter(study.training.groupby(["participant", "session"])))
    return pd.DataFrame(
        _row(record, trials_of.get((record.participant.id, record.session), study.trials[:0]))
        for record in study.records
    )


def duration_errors_ms(record: Record) -> Iterator[tuple[str, float]]:
    """Yield how much longer than asked each blank and each whole free-viewing image lasted."""
    timing = record.protocol.timing
    for trial in record.trials:
        if trial.blank_ms is not None:
            yield "blank", trial.blank_ms - timing.blank_ms
        if trial.outcome == "viewed" and trial.shown_ms is not None:
            yield "free viewing", trial.shown_ms - timing.free_viewing_ms


def _row(record: Record, trials: pd.DataFrame) -> dict[str, Any]:
    verdict = read_verdict(record)
    opening = [e for e in record.named("validation") if e["purpose"] == "opening"]
    validated = opening[-1][verdict.eye] if opening and verdict.eye else {}
    viewed_ms = trials["shown_ms"][trials["outcome"] == "viewed"]
    answers = trials["correct"].dropna()
    unseen = trials["completed"] & (trials["fixations"] == 0) if "fixations" in trials else []
    row = {
        "participant": record.participant.id,
        "session": record.session,
        "finished": verdict.completed,
        "trials": verdict.trials_done,
        "trials_planned": verdict.trials_planned,
        "interrupted": verdict.interrupted,
        "skipped": verdict.skipped,
        "eye": verdict.eye,
        "accuracy_deg": verdict.accuracy_deg,
        "closing_accuracy_deg": verdict.closing_accuracy_deg,
        "precision_rms_deg": validated.get("precision_rms_deg"),
        "precision_sd_deg": validated.get("precision_sd_deg"),
        "loss_share": verdict.loss_share,
        "late_frames": verdict.late_frames,
        "late_frame_share": verdict.late_frame_share,
        "blank_min_ms": trials["blank_ms"].min(),
        "blank_max_ms": trials["blank_ms"].max(),
        "viewing_min_ms": viewed_ms.min(),
        "viewing_max_ms": viewed_ms.max(),
        "correct_share": answers.mean() if len(answers) else None,
        "no_fixation": sum(unseen),
        "near_misses": int(trials["near_miss"].sum()),
        "marked": int(trials["marked"].sum()),
        "overrides": "; ".join(verdict.overrides) or None,
    }
    return row | {"concerns": " ".join(_concerns(record, verdict, row)) or None}


def _concerns(record: Record, verdict: Verdict, row: dict[str, Any]) -> list[str]:
    many = DOUBTFUL_SHARE * verdict.trials_done
    frame_ms = max((1000 / run["rig"]["refresh_hz"] for run in record.runs), default=0)
    mistimed = sum(abs(error_ms) > frame_ms for _, error_ms in duration_errors_ms(record))
    mostly_wrong = row["correct_share"] is not None and row["correct_share"] < 1 - WRONG_SHARE
    found = {
        f"Not finished: {verdict.trials_done} of {verdict.trials_planned} trials.": (
            not verdict.completed
        ),
        "Accuracy was not measured.": verdict.trials_done and verdict.accuracy_deg is None,
        f"Overridden: {row['overrides']}.": verdict.overrides,
        f"Trials with no fixation: {row['no_fixation']}.": row["no_fixation"] > many,
        f"Near misses, which suggest an offset: {row['near_misses']}.": row["near_misses"] > many,
        f"Durations more than a frame out: {mistimed}.": mistimed > many,
        f"Trials marked by the operator: {row['marked']}.": row["marked"],
        "Most answers were wrong.": mostly_wrong,
        "The tracker's own file is not saved.": verdict.tracker_file == "missing",
    }
    return [*verdict.problems, *(concern for concern, applies in found.items() if applies)]


def study_concerns(study: Study) -> Iterator[str]:
    """Say what is still to be recorded, and what differs between the recordings that are pooled."""
    begun = {(record.participant.id, record.session) for record in study.records}
    for person in dict.fromkeys(record.participant for record in study.records):
        if due := [name for name in person.enrolment["schedule"] if (person.id, name) not in begun]:
            yield f"sub-{person.id} has not begun session {' or '.join(due)}."
    headers = [record.header for record in study.records]
    facts = {
        "stimulus sets": [header["stimulus_set"] for header in headers],
        "rigs": [run["rig"]["name"] for record in study.records for run in record.runs],
        **{
            f"{group} settings": [repr(header["settings"][group]) for header in headers]
            for group in ("timing", "dwell", "fixation_cue")
        },
    }
    for name, values in facts.items():
        if len(set(values)) > 1:
            yield f"The recordings pool {len(set(values))} different {name}."
