"""A study's recordings as tables. docs/analysis.md describes every column."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from popout.analysis.events import EVENT_TYPES, Columns, trial_events, trial_samples, trial_windows
from popout.analysis.images import Image, images_of
from popout.analysis.measures import measure_fixations, measure_trials
from popout.analysis.pool import other_trees, pooled_records
from popout.analysis.trial_table import trial_rows, trial_table
from popout.errors import InputError, SetupError
from popout.gaze.detection import PRESETS
from popout.sessions.gaze_log import COLUMNS
from popout.sessions.record import Record
from popout.stimuli.manifest import StimulusSet
from popout.study import TREES, StudyFolder

_OF_TRIAL = ["participant", "session", "trial", "stimulus", "image", "task", "type", "completed"]
_TIMES = ["start_ms", "duration_ms", "before_onset", "past_end"]
_OF_KIND = {
    "fixation": ["x_px", "y_px", "pupil", "saccade_deg"],
    "saccade": ["amplitude_deg"],
    "blink": [],
}
_SAMPLE_COLUMNS = ["participant", "session", "trial", "time_ms", "x_px", "y_px", "pupil", *COLUMNS]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Study:
    """Sessions 1 and 2 of everyone in one tree; the training is kept apart, in ``training``.

    Positions are in image pixels and times in ms from the image's onset. Participant, session
    and trial together name a trial.
    """

    folder: StudyFolder
    data: str
    detector: str
    records: list[Record]  # the training's too
    images: dict[str, Image]  # by the ``image`` column
    trials: pd.DataFrame
    training: pd.DataFrame
    fixations: pd.DataFrame
    saccades: pd.DataFrame
    blinks: pd.DataFrame

    @property
    def simulated(self) -> bool:
        return self.data == "simulated" or any(r.header["simulated"] for r in self.records)

    @cached_property
    def samples(self) -> pd.DataFrame:
        """All gaze at once, read on first use. For a large study, use ``iter_samples``."""
        parts = list(self.iter_samples())
        return (
            pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=_SAMPLE_COLUMNS)
        )

    def iter_samples(self) -> Iterator[pd.DataFrame]:
        """Yield ``samples`` one gaze file at a time."""
        for record in (record for record in self.records if record.session != "training"):
            windows = trial_windows(record)
            whose = {"participant": record.participant.id, "session": record.session}
            for path in record.gaze_files():
                columns = trial_samples(record, path.name, windows)
                if len(columns["trial"]):
                    yield pd.DataFrame(whose | columns).astype({"trial": "Int64"})

    def __repr__(self) -> str:
        people = len({record.participant.id for record in self.records})
        return (
            f"<Study of {self.data} data: {people} participants, {len(self.trials)} trials, "
            f"{len(self.fixations)} fixations>"
        )


def load_study(path: Path | str, data: str = "recorded", detector: str = "adaptive") -> Study:
    """Read a study folder's recordings, detect their events, and work out the paper's measures.

    ``data`` is ``recorded``, ``pilot`` or ``simulated``; ``detector`` is ``adaptive`` or
    ``berga2019``. Nothing is written.
    """
    for name, value, choices in (("data", data, TREES), ("detector", detector, PRESETS)):
        if value not in choices:
            raise InputError(f"{name} cannot be {value!r}. Choose from: {', '.join(choices)}.")
    folder = StudyFolder.open(path)
    if not (records := pooled_records(folder, data)):
        fix = other_trees(folder, data) or "Record with `popout run`, or try `popout dry-run`."
        raise SetupError(f"There are no recordings in {folder.tree(data)}. {fix}")
    set_ids = sorted({record.header["stimulus_set"] for record in records})
    known = images_of(StimulusSet.find(folder, set_id) for set_id in set_ids)

    rows, training_rows, found = [], [], []  # type: ignore[var-annotated]
    for record in tqdm(records, "Reading gaze", unit="session", disable=None, delay=1, leave=False):
        windows = trial_windows(record)
        if record.session == "training":
            training_rows += trial_rows(record, windows, known)
            continue
        for columns in trial_events(record, windows, detector):
            found.append(columns | {"row": columns["row"] + len(rows)})
        rows += trial_rows(record, windows, known)

    trials = trial_table(rows)
    shown = set(trials["image"])
    images = {image.name: image for image in known.values() if image.name in shown}
    fixations, saccades, blinks = _event_tables(found, trials)
    fixations, areas_px = measure_fixations(fixations, trials, images)
    trials["mask_px"] = trials["image"].map(areas_px).astype("int64")
    return Study(
        folder=folder,
        data=data,
        detector=detector,
        records=records,
        images=images,
        trials=measure_trials(trials, fixations, saccades, blinks),
        training=trial_table(training_rows),
        fixations=fixations.drop(columns="row"),
        saccades=saccades.drop(columns="row"),
        blinks=blinks.drop(columns="row"),
    )


def _event_tables(found: list[Columns], trials: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield the fixations, the saccades and the blinks."""
    events = {
        name: np.concatenate([np.empty(0, dtype), *(part[name] for part in found)])
        for name, dtype in EVENT_TYPES.items()
    }
    for kind, own in _OF_KIND.items():
        chosen = events["kind"] == kind
        table = trials[_OF_TRIAL].take(events["row"][chosen]).reset_index(drop=True)
        yield table.assign(**{name: events[name][chosen] for name in ["row", *_TIMES, *own]})
