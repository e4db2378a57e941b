"""Write the record of one session as it happens. Nothing that was logged is ever rewritten."""

import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from popout.files import write_whole
from popout.sessions.event_log import Event, format_event
from popout.sessions.gaze_log import GazeWriter, last_sample
from popout.sessions.log_file import LogFile
from popout.sessions.record import Record
from popout.sessions.trials import Trial, format_trials, trials_from
from popout.sessions.verdict import judge_session


class Recorder:
    """Open a session whose ``session.json`` exists, log ``started`` or ``resumed``, and append.

    The caller holds the participant's lock. Without ``durable`` nothing is synced to the disk,
    which is enough for data that can be made again.
    """

    def __init__(self, folder: Path, host_us: int, *, durable: bool = True, **setup: Any) -> None:
        self.record = Record(folder)
        self.events = self.record.events
        self.trials = list(self.record.trials)
        self.gaze: GazeWriter | None = None
        self._durable = durable
        self._background = ThreadPoolExecutor(1)
        path = self.record.events_file
        earlier = path.read_bytes() if path.is_file() else b""
        self.record.require_its_events()
        self._crc32 = zlib.crc32(earlier, self.record.header_crc32)
        self._file = LogFile(path, "ab")
        try:
            if earlier and not earlier.endswith(b"\n"):
                self._append(b"\n")
            wall_time = datetime.now().astimezone().isoformat(timespec="seconds")
            self.log("resumed" if earlier else "started", host_us, wall_time=wall_time, **setup)
            write_table(self.record, self.trials)
        except BaseException:
            self._file.close()
            raise

    def log(self, event: str, host_us: int, /, **fields: Any) -> Event:
        number = self.events[-1]["n"] + 1 if self.events else 1
        entry = {"n": number, "event": event, "host_us": host_us, **fields, "crc32": self._crc32}
        self._append(format_event(entry))
        self.events.append(entry)
        return entry

    def _append(self, data: bytes) -> None:
        self._file.write(data)
        self._crc32 = zlib.crc32(data, self._crc32)

    def last_position(self) -> tuple[int, int]:
        """Return the last ``seq`` and ``frame`` that earlier sittings used, or zeros."""
        positions = (last_sample(path) for path in reversed(self.record.gaze_files()))
        seq, frame = next(filter(None, positions), (0, 0))
        return max([seq, *(trial.last_seq or 0 for trial in self.trials)]), frame

    def new_gaze_file(self, host_us: int) -> GazeWriter:
        next_seq = self.gaze.next_seq if self.gaze else self.last_position()[0] + 1
        self._close_gaze(host_us)
        self.record.gaze_folder.mkdir(exist_ok=True)
        used = [path.name for path in self.record.gaze_files()]
        used += [event["file"] for event in self.record.named("gaze_file")]
        number = max((int(name[:4]) for name in used), default=0) + 1
        self.gaze = GazeWriter(self.record.gaze_folder / f"{number:04}.tsv", next_seq)
        self.log("gaze_file", host_us, file=self.gaze.name)
        return self.gaze

    def sync_gaze(self) -> None:
        if self._durable and self.gaze:
            self.gaze.file.sync()

    def sync_events(self) -> None:
        if self._durable:
            self._file.sync()

    def sync_events_soon(self) -> None:
        """Sync without holding up the next flip. A failure shows at the next write."""
        if self._durable:
            self._background.submit(self._file.sync)

    def add_trial(self, told: list[Event]) -> Trial:
        """Add the row of a trial whose events have been logged."""
        (trial,) = trials_from(told)
        self.trials.append(trial)
        with (
            suppress(PermissionError),  # a spreadsheet has it open; `close` writes it again
            self.record.trials_file.open("a", encoding="utf-8", newline="") as table,
        ):
            table.write(format_trials([trial], header=False))
        return trial

    def close(self, host_us: int, cause: str) -> None:
        try:
            self._close_gaze(host_us)
            trials = trials_from(self.events)
            verdict = judge_session(self.record, trials)
            written = write_table(self.record, trials)
            self.log("closed", host_us, cause=cause, table=written, verdict=verdict._asdict())
            self.sync_events()
        finally:
            self._background.shutdown()
            self._file.close()

    def _close_gaze(self, host_us: int) -> None:
        if gaze := self.gaze:
            try:
                self.sync_gaze()
                ending = gaze.ending()
            finally:
                self.gaze = None
                gaze.file.close()
            self.log("gaze_closed", host_us, **ending)


def write_table(record: Record, trials: list[Trial]) -> bool:
    """Write ``trials.tsv`` afresh, and say False if another program holds it open."""
    try:
        write_whole(record.trials_file, format_trials(trials))
    except PermissionError:
        return False
    return True
