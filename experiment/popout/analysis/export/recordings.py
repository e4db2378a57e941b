"""The files of one run: samples and detected events for each eye, and the trials."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from popout.analysis.events import ordered_samples, recorded_events, trial_windows
from popout.analysis.export import sidecars
from popout.analysis.export.runs import Run, runs_of
from popout.gaze.samples import EYES
from popout.sessions.record import Record
from popout.tables import MISSING, format_rows

_ROWS_AT_ONCE = 100_000


def write_session(
    record: Record,
    root: Path,
    label: str,
    stim_files: dict[str, str],
    detector: str,
    simulated: bool,
) -> None:
    """Write every run that has samples or trials."""
    subject, session = f"sub-{label}", f"ses-{record.session}"
    folder = root / subject / session / "beh"
    onsets_us = {window.trial.trial: window.onset_us for window in trial_windows(record)}
    for run in runs_of(record):
        samples = ordered_samples(record, run.gaze_file)
        time_us = samples["tracker_us"]
        if not len(time_us) and not run.trials:
            continue
        folder.mkdir(parents=True, exist_ok=True)
        stem = (
            folder / f"{subject}_{session}_task-{sidecars.TASKS[run.task][0]}_run-{run.number:02}"
        )
        start_us = int(time_us[0]) if len(time_us) else run.trials[0].onset_tracker_us or 0
        rows = [list(sidecars.EVENT_COLUMNS), *_trial_rows(run, start_us, onsets_us, stim_files)]
        write_text(Path(f"{stem}_events.tsv"), format_rows(rows, "\t"))
        write_sidecar(Path(f"{stem}_events.json"), sidecars.events_sidecar(run, simulated))
        if len(time_us):
            _write_eyes(run, samples, stem, detector, simulated)


def write_text(path: Path, text: str) -> None:
    """Nothing is synced file by file: a dataset is moved into place only when it is whole."""
    path.write_bytes(text.encode())


def write_sidecar(path: Path, content: sidecars.Json) -> None:
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def _trial_rows(
    run: Run, start_us: int, onsets_us: dict[int, int], stim_files: dict[str, str]
) -> Iterator[list[Any]]:
    marked = {event["trial"] for event in run.record.named("mark")}
    for trial in run.trials:
        onset_us = onsets_us.get(trial.trial, trial.onset_tracker_us)
        response_ms = trial.dwell_end_ms if trial.outcome == "found" else trial.key_ms
        cells = trial._asdict() | {
            "onset": None if onset_us is None else (onset_us - start_us) / 1e6,
            "duration": _seconds(trial.shown_ms),
            "trial_type": trial.task,
            "stim_file": stim_files[trial.stimulus],
            "response_time": _seconds(response_ms),
            "marked": trial.trial in marked,
        }
        yield [None if cells[name] == "" else cells[name] for name in sidecars.EVENT_COLUMNS]


def _seconds(time_ms: float | None) -> float | None:
    return None if time_ms is None else round(time_ms / 1000, 6)


def _write_eyes(
    run: Run, samples: dict[str, NDArray[Any]], stem: Path, detector: str, simulated: bool
) -> None:
    time_us = samples["tracker_us"]
    timestamps = _milliseconds(time_us)
    signals = {eye: [samples[f"{eye}_{key}"] for key in ("x_px", "y_px", "pupil")] for eye in EYES}
    seen = [eye for eye in EYES if not all(np.isnan(column).all() for column in signals[eye])]
    px_per_deg = run.sitting["screen"]["px_per_deg"]
    for eye in seen or EYES:
        name = f"{stem}_recording-eye{EYES.index(eye) + 1}_physio"
        _write_rows(Path(f"{name}.tsv.gz"), [timestamps, *signals[eye]])
        write_sidecar(Path(f"{name}.json"), sidecars.physio_sidecar(run, eye, simulated))
        x_px, y_px, _ = signals[eye]
        kind, first, last = recorded_events(time_us, x_px, y_px, px_per_deg, detector)
        if len(kind):
            period_s = 1 / run.tracker["sample_rate_hz"]
            duration_s = ((time_us[last] - time_us[first]) / 1e6 + period_s).round(6)
            _write_rows(Path(f"{name}events.tsv.gz"), [timestamps.take(first), duration_s, kind])
            about = sidecars.physioevents_sidecar(run, detector, simulated)
            write_sidecar(Path(f"{name}events.json"), about)


def _milliseconds(time_us: NDArray[Any]) -> pa.Array:
    """Move the decimal point in the text, so that no time is rounded or given an exponent."""
    return pa.array(time_us).cast(pa.decimal128(19, 0)).view(pa.decimal128(19, 3)).cast(pa.string())


def _write_rows(path: Path, columns: list[Any]) -> None:
    """Write a table with no header, as BIDS wants it. The same data give the same bytes."""
    with (
        path.open("xb") as file,
        gzip.GzipFile(filename="", fileobj=file, mode="wb", compresslevel=1, mtime=0) as packed,
    ):
        for first in range(0, len(columns[0]), _ROWS_AT_ONCE):
            parts = (column[first : first + _ROWS_AT_ONCE] for column in columns)
            cells = [pa.array(part, from_pandas=True).cast(pa.string()) for part in parts]
            lines = compute.binary_join_element_wise(
                *cells, "\t", null_handling="replace", null_replacement=MISSING
            )
            together = pa.ListArray.from_arrays([0, len(lines)], lines)
            packed.write(compute.binary_join(together, "\n")[0].as_buffer())
            packed.write(b"\n")
