"""A methods paragraph from the records, with the reporting items of Dunn et al. 2023."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import pandas as pd

from popout.analysis.bootstrap import RESAMPLES
from popout.analysis.measures import NEAR_START_DEG, SLOW_SD
from popout.analysis.page import number_text
from popout.analysis.study import Study
from popout.gaze.detection import PRESETS

_TECHNOLOGY = {
    "smi": "video-based",
    "eyelink": "video-based",
    "observer": "a simulation, with no camera",
    "mouse": "a mouse pointer in place of gaze",
}
_CORRECTION = {"none": "no correction", "contacts": "contact lenses", "other": "another correction"}


def methods_paragraph(study: Study, quality: pd.DataFrame) -> str:
    """Square brackets hold Dunn's item numbers, and what the records cannot tell."""
    measured = quality[quality["session"] != "training"]
    parts = _people(study), _apparatus(study), _procedure(study), _quality(measured), _steps(study)
    return " ".join(parts)


def _either(values: Iterable[Any], missing: str = "this") -> str:
    """Join the different values; where none was recorded, ask the author for it."""
    unknown = None, "", "not stated"
    texts = (f"[state {missing}]" if value in unknown else number_text(value) for value in values)
    return " or ".join(dict.fromkeys(texts)) or f"[state {missing}]"


def _people(study: Study) -> str:
    people = dict.fromkeys(record.participant for record in study.records)
    count = f"{len(people)} participant{'' if len(people) == 1 else 's'}"
    if study.simulated:
        return f"These data are simulated, for {count}: no eye was tracked."
    visions = Counter(person.enrolment["vision"] or "correction not recorded" for person in people)
    worn = ", ".join(f"{_CORRECTION.get(vision, vision)}: {n}" for vision, n in visions.items())
    return f"{count} took part ({worn}) [state ages, recruitment and ethical approval]."


def _apparatus(study: Study) -> str:
    runs = [run for record in study.records for run in record.runs]
    rigs, trackers = [run["rig"] for run in runs], [run["tracker"] for run in runs]
    monitors = [run["monitor"] or {} for run in runs]

    def rig(key: str) -> str:
        return _either((one[key] for one in rigs), "the " + key.replace("_", " "))

    def tracker(key: str) -> str:
        return _either((one[key] for one in trackers), f"the tracker's {key}")

    def grey(key: str, missing: str) -> str:
        return _either((one.get("grey", {}).get(key) for one in monitors), missing)

    technology = _either((_TECHNOLOGY.get(one["tracker"]) for one in rigs), "the technology")
    latency = _either((one["link_latency_ms"] or None for one in rigs), "the latency")
    return (
        f"Gaze was recorded with: {tracker('model')} [A1], version {tracker('version')}, through "
        f"popout {_either(run['software']['popout'] for run in runs)} [A2]. The technology was "
        f"{technology} [A3], at {tracker('sample_rate_hz')} Hz [A4]. Head restraint: "
        f"{rig('head_restraint')} [A5]. Gaze position in screen pixels and pupil size (unit: "
        f"{tracker('pupil_unit')}) were logged for each eye that the tracker gave [A7]. The "
        f"screen, of {rig('width_px')} by {rig('height_px')} px and {rig('width_mm')} by "
        f"{rig('height_mm')} mm, ran at {rig('refresh_hz')} Hz, {rig('distance_mm')} mm from the "
        f"eyes [C1], with {rig('px_per_deg')} px taken as 1 deg. Its white was "
        f"{grey('peak_cd_m2', 'the luminance')} cd/m², its own gamma {grey('gamma', 'the gamma')}"
        f"{' (corrected to 2.2)' if any(run.get('gamma_corrected') for run in runs) else ''}, and "
        f"the room's light {_either((m.get('room_lx') for m in monitors), 'the illuminance')} lx "
        f"[A8]. The latency from the eye to the display computer was {latency} ms [B1]."
    )


def _procedure(study: Study) -> str:
    protocols = [record.protocol for record in study.records]
    tasks = set(study.trials["task"])
    text = f"A blank of {_either(p.timing.blank_ms for p in protocols)} ms came before each image"
    text += ", then a fixation cue." if any(p.fixation_cue.enabled for p in protocols) else "."
    if "free_viewing" in tasks:
        text += f" Free viewing lasted {_either(p.timing.free_viewing_ms for p in protocols)} ms."
    if "search" in tasks:
        limits = (p.timing.search_limit_ms for p in protocols)
        text += (
            f" A search ended with a key, or when gaze had stayed for "
            f"{_either(p.dwell.dwell_ms for p in protocols)} ms within "
            f"{_either(p.dwell.aoi_margin_deg for p in protocols)} deg of the target's box, with "
            f"{_either(f'a limit of {ms} ms' if ms else 'no time limit' for ms in limits)}."
        )
    points = [len(e["points"]) for record in study.records for e in record.named("validation")]
    if not points:
        return f"{text} The tracker was neither calibrated nor validated [A9]."
    limit_deg = _either(p.calibration.max_mean_error_deg for p in protocols)
    return (
        f"{text} The tracker's own calibration [state its number of points] was validated on "
        f"{_either(points)} points, against a limit of {limit_deg} deg for the mean error [A9]."
    )


def _quality(sessions: pd.DataFrame) -> str:
    def spread(column: str, unit: str, scale: int = 1) -> str:
        values = sessions[column].dropna().astype(float) * scale
        if values.empty:
            return "not measured"
        mean, least, most = (number_text(v) for v in (values.mean(), values.min(), values.max()))
        return f"{mean} {unit} (range {least} to {most})"

    eyes = ", ".join(f"{eye} in {n}" for eye, n in sessions["eye"].value_counts().items())
    which = f"The eye with the smaller validation error was analysed ({eyes} of the sessions)"
    return (
        f"{which if eyes else '[State which eye was analysed]'} [A6]. Over sessions, mean accuracy "
        f"was {spread('accuracy_deg', 'deg')} at the start and "
        f"{spread('closing_accuracy_deg', 'deg')} at the end, and precision (RMS from sample to "
        f"sample) was {spread('precision_rms_deg', 'deg')} [A10]. Data loss during the images "
        f"was {spread('loss_share', '%', 100)} [A12]."
    )


def _steps(study: Study) -> str:
    trials = study.trials
    timed = trials[trials["completed"] & trials["localisation_ms"].notna()]
    return (
        f"{PRESETS[study.detector].description} Density maps were fixations blurred by a Gaussian "
        f"with a sigma of 1 deg. Of {len(trials)} trials, {(~trials['completed']).sum()} were "
        f"skipped or interrupted and left out. Of {len(timed)} localisation times, "
        f"{timed['excluded'].sum()} were excluded: those more than {SLOW_SD} SD above their "
        f"type's mean, and those of trials that began on the target or, in free viewing, within "
        f"{NEAR_START_DEG} deg of it [A11]. Confidence intervals are Student's t times the "
        f"standard error of {RESAMPLES} bootstrap resamples of participants."
    )
