"""Save a tracker's file that a session left behind, and say so in that session's record."""

from popout.errors import RecordError
from popout.runner.ports import SavedFile, Tracker, host_us
from popout.sessions.record import Record
from popout.sessions.recorder import Recorder
from popout.sessions.tracker_files import fetchable_files
from popout.study import StudyFolder


def fetch_file(record: Record, name: str, tracker: Tracker) -> SavedFile:
    """The tracker is connected, and nothing else writes the record."""
    saved = tracker.save_file(name, record.vendor_folder)
    recorder = Recorder(record.folder, host_us(), purpose="fetch")
    try:
        recorder.log("tracker_file_saved", host_us(), name=name, **saved._asdict())
    finally:
        recorder.close(host_us(), "fetch")
    return saved


def left_behind(study: StudyFolder, tracker_name: str) -> list[tuple[Record, str]]:
    """Return the unsaved files of the latest session, which the next recording may erase."""
    logs = [
        path
        for data in ("recorded", "pilot")
        for path in study.tree(data).glob("sub-*/ses-*/events.jsonl")
    ]
    if not logs:
        return []
    record = Record(max(logs, key=lambda path: path.stat().st_mtime).parent)
    try:
        same = record.runs and record.runs[-1]["rig"]["tracker"] == tracker_name
        return [(record, name) for name in fetchable_files(record)] if same else []
    except RecordError:  # another's damaged record must not keep this participant waiting
        return []
