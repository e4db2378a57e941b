"""Read the record of one session."""

import json
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from popout.errors import RecordError
from popout.gaze.clock import ClockPair, fit_line
from popout.sessions.event_log import Event, Events, read_events
from popout.sessions.gaze_log import Gaze, read_gaze
from popout.sessions.participant import Participant, read_header
from popout.sessions.trials import Trial, trials_from

if TYPE_CHECKING:
    from popout.settings.protocol import Protocol


@dataclass(frozen=True)
class Record:
    """Each part is read once, when it is first asked for. Make a new one to see more."""

    folder: Path

    @property
    def session(self) -> str:
        return self.folder.name.removeprefix("ses-")

    @property
    def participant(self) -> Participant:
        return Participant(self.folder.parent)

    @property
    def header_file(self) -> Path:
        return self.folder / "session.json"

    @property
    def events_file(self) -> Path:
        return self.folder / "events.jsonl"

    @property
    def trials_file(self) -> Path:
        return self.folder / "trials.tsv"

    @property
    def gaze_folder(self) -> Path:
        return self.folder / "gaze"

    @property
    def vendor_folder(self) -> Path:
        return self.folder / "vendor"

    @property
    def exists(self) -> bool:
        return self.header_file.is_file() or self.events_file.is_file()

    @cached_property
    def header(self) -> dict[str, Any]:
        return read_header(self.header_file)

    @property
    def header_crc32(self) -> int:
        """Where the events' running checksum starts."""
        return zlib.crc32(json.dumps(self.header, sort_keys=True).encode())

    @cached_property
    def protocol(self) -> "Protocol":
        from popout.settings.protocol import Protocol

        return Protocol.model_validate(self.header["settings"])

    @cached_property
    def log(self) -> Events:
        self.header  # noqa: B018  (a newer format is refused before anything is made of it)
        return read_events(self.events_file)

    @property
    def events(self) -> list[Event]:
        return self.log.events

    def named(self, *names: str) -> list[Event]:
        return [event for event in self.events if event["event"] in names]

    @cached_property
    def trials(self) -> list[Trial]:
        try:
            return trials_from(self.events)
        except (KeyError, TypeError):
            raise RecordError(f"{self.events_file} is damaged: a trial is incomplete.") from None

    @property
    def completed(self) -> bool:
        return bool(self.named("completed"))

    @property
    def runs(self) -> list[Event]:
        """The ``started`` or ``resumed`` event of each sitting, with its rig and screen."""
        return [event for event in self.named("started", "resumed") if "rig" in event]

    @property
    def unsaved_tracker_files(self) -> list[str]:
        saved = {event["name"] for event in self.named("tracker_file_saved")}
        return [e["name"] for e in self.named("tracker_file_begun") if e["name"] not in saved]

    def require_its_events(self) -> None:
        """A crash can leave one row and one gaze file untold. More means that events are gone."""
        rows = self.trials_file.read_bytes().count(b"\n") - 1 if self.trials_file.is_file() else 0
        untold = len(self.gaze_files()) - len(self.named("gaze_file"))
        if rows > len(self.trials) + 1 or untold > max(len(self.runs), 1):
            raise RecordError(
                f"{self.events_file} is missing, or shorter than the other files of its session. "
                "Restore it from a backup."
            )

    def gaze_files(self) -> list[Path]:
        return sorted(self.gaze_folder.glob("[0-9][0-9][0-9][0-9].tsv"))

    def gaze(self, name: str) -> Gaze:
        path = self.gaze_folder / name
        if not path.is_file():
            raise RecordError(f"{path} is missing. Restore it from a backup.")
        return read_gaze(path)

    def refitted_onsets_us(self) -> dict[int, int]:
        """Place each trial's onset on the tracker's clock again, with the later pairs too."""
        stretches: list[tuple[list[ClockPair], list[tuple[Event, float]]]] = []
        latency_us = 0.0
        for event in self.named("started", "resumed", "clock", "onset"):
            if "rig" in event:
                latency_us = event["rig"]["link_latency_ms"] * 1000
            elif event["event"] == "clock":
                stretches += [([], [])] if event["fresh"] else []
                stretches[-1][0].append(ClockPair(event["tracker_us"], event["host_us"]))
            elif event["event"] == "onset":
                stretches[-1][1].append((event, latency_us))
        onsets_us = {}
        for pairs, onsets in stretches:
            line = fit_line(pairs)
            for event, latency_us in onsets:
                refitted_us = line.tracker_us(event["host_us"] + latency_us)
                # With no drift term the line holds only near its pairs, as the live one did.
                onsets_us[event["trial"]] = (
                    refitted_us if line.drift_ppm else event["onset_tracker_us"]
                )
        return onsets_us
