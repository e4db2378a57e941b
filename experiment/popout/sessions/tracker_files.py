"""Which of a record's unsaved files its tracker can still have."""

from datetime import datetime

from popout.errors import RecordError
from popout.sessions.record import Record


def fetchable_files(record: Record) -> list[str]:
    """Leave out an IDF that a later recording has replaced.

    iView X has one buffer. Saving it under the old name would give this participant another's gaze.
    """
    unsaved = record.unsaved_tracker_files
    idfs = {name: start_s for name, start_s in _idf_starts_s(record).items() if name in unsaved}
    return [name for name in unsaved if name not in idfs or not _replaced(record, idfs[name])]


def _replaced(record: Record, start_s: float) -> bool:
    for path in record.folder.parents[2].glob("*/sub-*/ses-*/events.jsonl"):
        try:
            if path.stat().st_mtime >= start_s - 2:  # some disks keep time in steps of 2 s
                starts_s = _idf_starts_s(Record(path.parent)).values()
                if any(other_s > start_s for other_s in starts_s):
                    return True
        except RecordError:  # written since, and we cannot tell what it did
            return True
    return False


def _idf_starts_s(record: Record) -> dict[str, float]:
    """Return when each IDF was begun, in seconds since 1970."""
    starts_s, zero_s = {}, 0.0
    for event in record.named("started", "resumed", "tracker_file_begun"):
        host_s = event["host_us"] / 1e6
        if "wall_time" in event:
            zero_s = datetime.fromisoformat(event["wall_time"]).timestamp() - host_s
        elif event["name"].endswith(".idf"):
            starts_s[event["name"]] = zero_s + host_s
    return starts_s
