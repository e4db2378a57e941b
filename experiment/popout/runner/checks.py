"""What is checked before a participant sits down. Every problem is reported, each with its fix."""

import os
import shutil
import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from popout.calibration.monitor import MonitorRecord, latest_record
from popout.calibration.targets import LENGTH_SHARE, compare
from popout.errors import PopoutError
from popout.runner.checks_timing import Watched, watch
from popout.runner.ports import Display, Tracker, TrackerInfo
from popout.settings.rig import Rig
from popout.stimuli.checking import faults, repair_advice
from popout.stimuli.fit import fit_problem
from popout.stimuli.manifest import StimulusSet
from popout.study import StudyFolder

# Every limit here is our choice.
MAX_RECORD_DAYS = 30
SPARE_MB, BYTES_PER_SAMPLE, VISIT_S = 200, 150, 5400  # our log and the tracker's own file
REFRESH_SHARE, MAX_LATE_SHARE = 0.02, 0.02
RATE_SHARE, MAX_MISSING_SHARE, MIN_FLOWING_SHARE = 0.05, 0.05, 0.6
MAX_DRAIN_FRAMES = 0.25
_LINE_WIDTH = 100


class Finding(NamedTuple):
    name: str
    passed: bool
    detail: str
    fix: str  # empty when it passed


def _finding(name: str, passed: bool, detail: str, fix: str) -> Finding:
    return Finding(name, bool(passed), detail, "" if passed else fix)


def failure(name: str, message: str | Exception) -> Finding:
    """Make a row of an error, whose first sentence is the fault and whose rest is the fix."""
    detail, _, fix = " ".join(str(message).split()).partition(". ")
    return Finding(name, False, detail.removesuffix("."), fix)


def check_study(study: StudyFolder, rig: Rig, stimuli: StimulusSet | None) -> list[Finding]:
    """Check all that needs no device. Without ``stimuli``, their rows are left out."""
    findings = [_files(stimuli)] if stimuli else []
    if not rig.simulated:
        if stimuli:
            findings += [_fit(rig, stimuli), _stimulus_scale(rig, stimuli)]
        try:
            record = latest_record(study, rig)
            findings.append(_monitor(rig, record))
        except PopoutError as error:
            record = None
            findings.append(failure("Monitor record", error))
        findings += _geometry(rig, record)
    return [*findings, _disk(study, rig)]


def _files(stimuli: StimulusSet) -> Finding:
    problems = faults(stimuli)
    more = f", and {len(problems) - 3} more" if len(problems) > 3 else ""
    return _finding(
        "Stimuli",
        not problems,
        ", ".join(problems[:3]) + more or f"{len(stimuli.entries)} images, complete and unchanged",
        repair_advice(stimuli),
    )


def _fit(rig: Rig, stimuli: StimulusSet) -> Finding:
    if problem := fit_problem(stimuli.size_px, stimuli.px_per_deg, rig):
        return failure("Stimulus size", problem)
    detail = f"{_size(stimuli.size_px)} fits on {_size((rig.width_px, rig.height_px))}"
    return Finding("Stimulus size", True, detail, "")


def _stimulus_scale(rig: Rig, stimuli: StimulusSet) -> Finding:
    drawn = max(
        (e.px_per_deg for e in stimuli.entries.values()), key=lambda v: abs(v - rig.px_per_deg)
    )
    return _finding(
        "Stimulus scale",
        abs(drawn / rig.px_per_deg - 1) < 0.001,
        f"drawn for {drawn:g} px/deg; the rig says {rig.px_per_deg:g}",
        f"Run `popout stimuli generate --rig {rig.name}`, or correct px_per_deg in {_file(rig)}.",
    )


def _monitor(rig: Rig, record: MonitorRecord | None) -> Finding:
    fix = f"Run `popout monitor --rig {rig.name}`."
    if record is None:
        return Finding("Monitor record", False, "this rig's monitor was never measured", fix)
    if record.age_days < -1:
        detail = f"it is dated {record.measured_at:%Y-%m-%d}, in the future"
        fix = "Set this PC's clock. If it is right, move that record out of calibration/monitor."
        return Finding("Monitor record", False, detail, fix)
    off = [row.name.lower() for row in compare(record, rig) if row.on_target is False]
    detail = (
        f"{max(0, int(record.age_days))} days old (limit {MAX_RECORD_DAYS}); "
        f"{record.white_cd_m2:.0f} cd/m2, gamma {record.grey.gamma:.2f}"
        f"{', corrected to 2.2' if rig.correct_gamma else ''}"
        f"{'; off target: ' if off else ''}{', '.join(off)}"
    )
    return _finding("Monitor record", record.age_days < MAX_RECORD_DAYS, detail, fix)


def _geometry(rig: Rig, record: MonitorRecord | None) -> list[Finding]:
    """Judge the lengths in the rig's file, and the ruler's too where they differ."""
    sources = {"the rig's lengths": rig}
    if record and (ruled := record.with_ruler(rig)) != rig:
        sources["the ruler's lengths"] = ruled

    def scale_error(source: str) -> float:
        return abs(rig.px_per_deg / sources[source].measured_px_per_deg - 1)

    def stretch(source: str) -> float:
        sized = sources[source]
        return abs(sized.width_mm / rig.width_px / (sized.height_mm / rig.height_px) - 1)

    by_scale, by_shape = max(sources, key=scale_error), max(sources, key=stretch)
    scaled, shaped = sources[by_scale], sources[by_shape]
    right_mm = scaled.distance_mm * rig.px_per_deg / scaled.measured_px_per_deg
    return [
        _finding(
            "Pixels per degree",
            scale_error(by_scale) <= LENGTH_SHARE,
            f"{by_scale} give {scaled.measured_px_per_deg:.1f}, {scale_error(by_scale):.1%} from "
            f"px_per_deg {rig.px_per_deg:g} (limit {LENGTH_SHARE:.0%})",
            f"Seat the participant at {right_mm:.0f} mm, or set px_per_deg: "
            f"{scaled.measured_px_per_deg:.1f} and make the stimuli again. Put the true lengths "
            f"in {_file(rig)} and give them to `popout monitor`.",
        ),
        _finding(
            "Square pixels",
            stretch(by_shape) <= LENGTH_SHARE,
            f"by {by_shape}, a pixel is {shaped.width_mm / rig.width_px:.3f} x "
            f"{shaped.height_mm / rig.height_px:.3f} mm",
            "Run the monitor at its native resolution. Measure the picture without its frame, "
            f"and correct the sizes in {_file(rig)}.",
        ),
    ]


def _disk(study: StudyFolder, rig: Rig) -> Finding:
    folder = study.protocol_file.parent
    if not os.access(folder, os.W_OK):
        return Finding("Disk", False, f"{folder} is read-only", "Allow this user to write there.")
    free_mb = shutil.disk_usage(folder).free / 1e6
    needed_mb = SPARE_MB + rig.sample_rate_hz * VISIT_S * BYTES_PER_SAMPLE / 1e6
    return _finding(
        "Disk",
        free_mb >= needed_mb,
        f"{free_mb / 1000:.1f} GB free; allow {needed_mb / 1000:.1f} GB for a participant",
        f"Free some space on the disk that holds {study.root}.",
    )


def check_devices(
    rig: Rig,
    display: Display | None,
    tracker: Tracker | None,
    info: TrackerInfo | None,
    seconds: float = 3,
) -> list[Finding]:
    """Flip and drain as a trial does. The tracker is connected, and is left stopped.

    The rows of a device that is None are left out.
    """
    watched = watch(rig, display, tracker, seconds)
    findings = []
    if display:
        findings.append(_window(rig, display))
        if not rig.simulated:
            findings += _refresh(rig, watched)
    if info:
        findings.append(_tracker(rig, info))
    if watched.error:
        findings.append(failure("Samples", watched.error))
    elif tracker:
        findings += _samples(rig, watched)
    return findings


def _window(rig: Rig, display: Display) -> Finding:
    sizes = ", ".join(f"{name} {_size(size)}" for name, size in display.sizes_px.items())
    if rig.simulated:
        return Finding("Window", True, f"{sizes}; images at {display.scale:.0%}", "")
    wanted = rig.width_px, rig.height_px
    return _finding(
        "Window",
        all(tuple(size) == wanted for size in display.sizes_px.values()),
        f"screen {rig.screen_index}: {sizes}; the rig says {_size(wanted)}",
        "Set the desktop to the rig's resolution and its scaling to 100%. If the window opened "
        f"on the wrong screen, change screen_index in {_file(rig)}.",
    )


def _refresh(rig: Rig, watched: Watched) -> list[Finding]:
    late, frames = watched.late_frames(rig.refresh_hz), len(watched.frame_us)
    return [
        _finding(
            "Refresh rate",
            abs(watched.refresh_hz / rig.refresh_hz - 1) <= REFRESH_SHARE,
            f"{watched.refresh_hz:.2f} Hz measured; the rig says {rig.refresh_hz:g}",
            "Switch vertical sync on and variable refresh off in the graphics driver. Then change "
            f"the display mode, or correct refresh_hz in {_file(rig)}.",
        ),
        _finding(
            "Late frames",
            late <= MAX_LATE_SHARE * frames,
            f"{late} of {frames}; the longest frame took {watched.frame_us.max() / 1000:.1f} ms",
            "Close other programs, switch off power saving, and do not mirror the screens.",
        ),
    ]


def _tracker(rig: Rig, info: TrackerInfo) -> Finding:
    detail = f"{info.model} {info.version}".strip() + f", {info.sample_rate_hz:g} Hz"
    notes = ""
    if granted := info.details.get("receive_buffer_bytes"):
        notes += f"; receive buffer {granted / 2**20:.1f} MB"
    if refused := info.details.get("refused_commands"):
        notes += f"; it keeps its own setting for the refused `{'`, `'.join(refused)}`"
    if rig.simulated or info.screen_px is None:
        return Finding("Tracker", True, detail + notes, "")
    wanted = rig.width_px, rig.height_px
    return _finding(
        "Tracker",
        tuple(info.screen_px) == wanted,
        f"{detail}, for a screen of {_size(info.screen_px)}; the rig says {_size(wanted)}{notes}",
        "Give the tracker's software the same screen size as the rig.",
    )


def _samples(rig: Rig, watched: Watched) -> list[Finding]:
    count, link_fix = len(watched.sample_us), "Check the cable, and the firewall of this PC."
    if count < 2:
        detail = f"{count} arrived in {watched.seconds:.1f} s"
        return [Finding("Samples", False, detail, f"Let the tracker stream. {link_fix}")]
    if rig.simulated:
        return [Finding("Samples", True, f"{count} in {watched.seconds:.1f} s", "")]
    flowing_share = watched.sampled_s / watched.seconds
    usual_ms, worst_ms = watched.drain_ms
    return [
        _finding(
            "Sample rate",
            abs(watched.sample_rate_hz / rig.sample_rate_hz - 1) <= RATE_SHARE,
            f"{watched.sample_rate_hz:.1f} Hz measured; the rig says {rig.sample_rate_hz:g}",
            f"Set the rate in the tracker's software, or correct sample_rate_hz in {_file(rig)}.",
        ),
        _finding(
            "Samples",
            watched.missing_share <= MAX_MISSING_SHARE and flowing_share >= MIN_FLOWING_SHARE,
            f"{count} cover {watched.sampled_s:.1f} s of {watched.seconds:.1f} s, with "
            f"{watched.missing_share:.1%} missing; eyes seen: {watched.eyes_seen or 'none'}",
            f"{link_fix} Use a direct, wired link.",
        ),
        _finding(
            "Cost of draining",
            usual_ms <= MAX_DRAIN_FRAMES * 1000 / rig.refresh_hz,
            f"under {usual_ms:.2f} ms in nine frames of ten, {worst_ms:.2f} ms at most; "
            f"a frame is {1000 / rig.refresh_hz:.1f} ms",
            "Close other programs, or lower the sample rate.",
        ),
    ]


def _size(size_px: Sequence[int]) -> str:
    return f"{size_px[0]} x {size_px[1]}"


def _file(rig: Rig) -> str:
    return f"calibration/{rig.name}.yaml"


def format_table(rows: Sequence[tuple[str, str, str, str]]) -> str:
    """Lay out rows of verdict, name, detail and fix; a fix goes under its detail."""
    verdicts, names = (max((len(row[i]) for row in rows), default=0) for i in (0, 1))
    lines = []
    for verdict, name, detail, fix in rows:
        start = f"{verdict:<{verdicts}}  {name:<{names}}  "
        for text in filter(None, (detail, fix and f"Fix: {fix}")):
            indent = " " * len(start)
            lines += textwrap.wrap(
                text,
                _LINE_WIDTH,
                initial_indent=start,
                subsequent_indent=indent,
                break_long_words=False,
                break_on_hyphens=False,
            )
            start = indent
    return "\n".join(lines)


def format_findings(findings: Iterable[Finding]) -> str:
    return format_table(
        [("pass" if f.passed else "FAIL", f.name, f.detail, f.fix) for f in findings]
    )
