"""The tracker's side of a session: its stream, its own file, and getting it back when lost."""

from contextlib import suppress
from dataclasses import asdict

from popout.errors import RecordError, TrackerError
from popout.gaze.clock import ClockFit
from popout.runner.loop import Loop
from popout.runner.ports import SavedFile, TrackerInfo
from popout.runner.screens import ask, text_scene
from popout.sessions.tracker_files import fetchable_files


class Link:
    def __init__(self, loop: Loop, info: TrackerInfo) -> None:
        self.info = info
        self._loop = loop
        self._file: str | None = None

    def open(self) -> None:
        loop, record = self._loop, self._loop.recorder.record
        for name in fetchable_files(record):  # left by a lost link; a new file may erase it
            self._save_file(name)
        self._file = loop.tracker.begin_file(f"{record.folder.parent.name}_{record.folder.name}")
        if self._file:
            loop.log("tracker_file_begun", name=self._file)
        self.start()

    def start(self) -> None:
        self._loop.tracker.start()
        self._loop.tick()  # silence counts from this flip
        self._loop.streaming = True

    def stop(self) -> None:
        loop = self._loop
        if loop.streaming:
            loop.streaming = False
            loop.tracker.stop()
            loop.drain_samples()

    def recover(self, error: TrackerError) -> None:
        """Pause until the operator has the tracker back. Its clock may have restarted."""
        loop = self._loop
        while True:
            loop.streaming = False
            loop.log("tracker_lost", text=str(error))
            text = f"{loop.protocol.texts.paused}\n\n{error}"
            ask(loop, "tracker", text, {"resume": "Reconnect"})
            loop.present(text_scene(loop.protocol, loop.protocol.texts.paused))
            try:
                self.info = loop.tracker.connect()
                loop.clock = ClockFit(loop.tracker.rig.link_latency_ms)
                loop.gaze = loop.recorder.new_gaze_file(loop.now_us)
                self.open()
            except TrackerError as again:
                error = again
            else:
                loop.log("tracker_back", tracker=asdict(self.info))
                return

    def close(self) -> None:
        """Save the tracker's file even if our own record can take nothing more."""
        try:
            with suppress(TrackerError, RecordError):
                self.stop()
        finally:
            if self._file:
                self._save_file(self._file)

    def _save_file(self, name: str) -> None:
        loop, self._file = self._loop, None
        try:
            saved: SavedFile = loop.tracker.save_file(name, loop.recorder.record.vendor_folder)
        except (TrackerError, OSError) as error:
            text = f"The tracker's file {name} is not saved: {error} Run `popout fetch` later."
            loop.log("alert", kind="tracker_file", text=text)
        else:
            loop.log("tracker_file_saved", name=name, **saved._asdict())
