"""Check that a record is whole, unchanged and consistent, and replay its decisions."""

import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from popout.errors import PopoutError
from popout.gaze.dwell import GazePoint
from popout.gaze.search import Search
from popout.sessions.event_log import parse_event
from popout.sessions.gaze_log import Seal, parse_gaze
from popout.sessions.record import Record
from popout.sessions.replay import seen_points
from popout.sessions.trials import Trial, format_trials, is_correct
from popout.stimuli.manifest import StimulusSet


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what a crash may leave, and does no harm
    replayed: int = 0


def verify_record(record: Record, stimuli: StimulusSet) -> Findings:
    found = Findings()
    try:
        found.notes += [f"events.jsonl, line {n} is unfinished." for n in record.log.torn_lines]
        record.require_its_events()
        found.problems += _check_header(record, stimuli)
        found.problems += _check_events(record)
        found.problems += _check_chain(record)
        _check_table(record, found)
        _check_gaze(record, stimuli, found)
    except PopoutError as error:
        found.problems.append(str(error))
    except (KeyError, TypeError, ValueError, IndexError) as error:
        found.problems.append(f"A field is missing or changed: {type(error).__name__}: {error}")
    if not found.problems:
        unsaved = record.unsaved_tracker_files
        found.notes += [f"The tracker's file {name} is not saved: run fetch." for name in unsaved]
    return found


def _check_header(record: Record, stimuli: StimulusSet) -> Iterator[str]:
    header, person = record.header, record.participant
    saved = person.enrolment
    for name, here, expected in (
        ("participant", header["participant"], person.id),
        ("session", header["session"], record.session),
        ("data", header["data"], person.data),
        ("settings", header["settings"], saved["protocol"]),
        ("schedule", header["schedule"], saved["schedule"][record.session]),
        ("stimulus_set", header["stimulus_set"], stimuli.id),
    ):
        if here != expected:
            yield f"session.json does not agree with its folder or participant.json on {name}."
    for key, digest in header["stimulus_hashes"].items():
        if stimuli.entries[key].image_sha256 != digest:
            yield f"The hash of {key} is not that of the stimulus set."


def _check_events(record: Record) -> Iterator[str]:
    for expected, event in enumerate(record.events, start=1):
        if event["n"] != expected:
            yield f"events.jsonl has event {event['n']} where {expected} belongs."
            break
    blocks = record.header["schedule"]
    planned = [(block["name"], key, block["task"]) for block in blocks for key in block["stimuli"]]
    left_out = {event["stimulus"] for event in record.named("left_out")}
    expected_order = [step for step in planned if step[1] not in left_out]
    shown = [(trial.block, trial.stimulus, trial.task) for trial in record.trials]
    if record.session == "training":
        expected_order *= len(shown) // len(planned) + 1
    elif record.completed and len(shown) < len(expected_order):
        yield f"The session is complete, but {expected_order[len(shown)][1]} was never shown."
    if shown != expected_order[: len(shown)]:
        yield "The images were not shown once each in the saved order."
    for name, number in Counter(e["trial"] for e in record.named("trial_end")).items():
        if number > 1:
            yield f"Trial {name} ends more than once."
    for event in record.named("tracker_file_saved"):
        if event["confirmed"] and not (record.vendor_folder / event["location"]).is_file():
            yield f"vendor/{event['location']} is missing."


def _check_chain(record: Record) -> Iterator[str]:
    """Each event holds the checksum of ``session.json`` and of every byte before itself."""
    crc32 = record.header_crc32
    data = record.events_file.read_bytes() if record.events_file.is_file() else b""
    for number, line in enumerate(data.split(b"\n")):
        if (event := parse_event(line)) and event["crc32"] != crc32:
            changed = f"events.jsonl, line {number}" if number else "session.json"
            yield f"{changed} has changed since it was recorded."
            return
        crc32 = zlib.crc32(line + b"\n", crc32)


def _check_table(record: Record, found: Findings) -> None:
    """After a crash the table may lag the events, or be one row ahead of a torn one."""
    path, trials = record.trials_file, record.trials
    table = path.read_bytes() if path.is_file() else b""
    expected = format_trials(trials).encode()
    if table == expected:
        return
    last = record.events[-1] if record.events else {}
    finished = last.get("event") == "closed" and last["table"] and table.endswith(b"\n")
    unended = trials and trials[-1].shown_ms is None
    without_last = format_trials(trials[:-1]).encode()
    ahead = unended and table.startswith(without_last) and table.count(b"\n") <= len(trials) + 1
    if not finished and (expected.startswith(table) or ahead):
        found.notes.append("trials.tsv is not up to date. `verify --rebuild-tables` mends it.")
        return
    pairs = zip(table.split(b"\n"), expected.split(b"\n"), strict=False)
    line = next((n for n, (ours, theirs) in enumerate(pairs, 1) if ours != theirs), 1)
    found.problems.append(
        f"trials.tsv, line {line} differs from the events, which `verify --rebuild-tables` "
        "writes it from."
    )


def _check_gaze(record: Record, stimuli: StimulusSet, found: Findings) -> None:
    present = {path.name for path in record.gaze_files()}
    missing = {event["file"] for event in record.named("gaze_file")} - present
    found.problems += [f"gaze/{name} is missing." for name in sorted(missing)]
    seals = [Seal(*event["seal"]) for event in record.named("trial_end", "gaze_closed")]
    endings = {e["seal"][0]: (e["seal"][1], e["last_line"]) for e in record.named("gaze_closed")}
    keys_us = {e["host_us"] for e in record.named("key") if e["key"] == record.protocol.keys.absent}
    for path in record.gaze_files():
        data = path.read_bytes()
        sealed = _seals_hold(data, [seal for seal in seals if seal.file == path.name])
        size, last_line = endings.get(path.name, (0, None))
        if not (sealed and (last_line is None or last_line.encode().startswith(data[size:]))):
            found.problems.append(f"gaze/{path.name} has changed since it was recorded.")
        gaze = parse_gaze(data, path)
        found.notes += [f"The last line of gaze/{path.name} is unfinished."] * gaze.torn
        if (gaze.columns["seq"][1:] - gaze.columns["seq"][:-1] != 1).any():
            found.problems.append(f"gaze/{path.name} lacks samples, or has them out of order.")
        for trial in record.trials:
            if trial.gaze_file == path.name and trial.last_seq is not None:
                points = seen_points(trial, gaze) if trial.searched else []
                problems = _replay(trial, points, record, stimuli, keys_us)
                found.problems += [f"Trial {trial.trial}: {problem}" for problem in problems]
                found.replayed += trial.searched


def _seals_hold(data: bytes, seals: list[Seal]) -> bool:
    size = crc32 = 0
    for seal in seals:
        crc32, size = zlib.crc32(memoryview(data)[size : seal.size], crc32), seal.size
        if crc32 != seal.crc32:
            return False
    return True


def _replay(
    trial: Trial, points: list[GazePoint], record: Record, stimuli: StimulusSet, keys_us: set[int]
) -> Iterator[str]:
    protocol, entry = record.protocol, stimuli.entries[trial.stimulus]
    box = entry.trigger_box(protocol.dwell.aoi_margin_deg) if trial.searched else None
    box = box.moved(trial.origin_x_px, trial.origin_y_px) if box else None
    expected: dict[str, Any] = {"trigger_box_px": box, "image_sha256": entry.image_sha256}
    triggered = False
    if box:
        onset_us = trial.onset_tracker_us or 0
        search = Search(box, protocol, entry.px_per_deg, trial.sample_period_us, onset_us)
        triggered = search.feed(points)
        expected |= search.findings(gave_up=trial.outcome == "absent_key")
    if trial.searched:
        expected["correct"] = is_correct(trial.outcome, bool(box), entry.discriminable)
    for name, value in expected.items():
        if getattr(trial, name) != value:
            yield f"{name} is {getattr(trial, name)} in the record, but {value} on replay."
    key_us = (trial.onset_host_us or 0) + round((trial.key_ms or 0) * 1000)
    if trial.key_ms is not None and key_us not in keys_us:
        yield "no press of the key was logged at its time."
    if triggered or trial.key_ms is not None:
        possible = ["found" if triggered else "absent_key"]
    else:
        limit_ms = (
            protocol.timing.search_limit_ms if trial.searched else protocol.timing.free_viewing_ms
        )
        # The flip nearest the deadline may come a frame early, and slow frames are long.
        over = limit_ms and (trial.shown_ms or 0) * (1 + 2 / (trial.frames or 1)) >= limit_ms
        possible = ["timed_out" if trial.searched else "viewed"] * bool(over)
        possible += ["skipped", "interrupted"]
    if trial.outcome not in possible:
        yield f"the outcome is {trial.outcome} in the record, but {possible[0]} on replay."
