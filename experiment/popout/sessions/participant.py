"""A participant: what was fixed when they first came, saved as ``participant.json``."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from popout.errors import InputError, RecordError
from popout.sessions.ids import known_ids, spelling
from popout.study import SESSIONS, StudyFolder

if TYPE_CHECKING:
    from popout.sessions.record import Record
    from popout.sessions.schedule import Schedule
    from popout.settings.protocol import Protocol

FORMAT_VERSION = 1
ENROLMENT = "participant.json"
_ENROLMENT_KEYS = {"data", "protocol", "rig", "overrides", "stimulus_set", "schedule"}
VISION = ("none", "glasses", "contacts", "other")


def read_header(path: Path) -> dict[str, Any]:
    """Read ``participant.json`` or ``session.json``, unless a newer popout wrote it."""
    try:
        header: dict[str, Any] = json.loads(path.read_bytes())
        newer = header["format_version"] > FORMAT_VERSION
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise RecordError(f"Cannot read {path}: {error}. Restore it from a backup.") from None
    if newer:
        raise RecordError(
            f"{path} has format version {header['format_version']}, but this popout reads up to "
            f"version {FORMAT_VERSION}. Install a newer popout."
        )
    return header


@dataclass(frozen=True)
class Participant:
    folder: Path

    @classmethod
    def at(cls, study: StudyFolder, data: str, name: str) -> "Participant":
        return cls(study.tree(data) / f"sub-{name}")

    @classmethod
    def find(cls, study: StudyFolder, data: str, typed: str) -> "Participant":
        """Return a known participant, whatever the case of the ID."""
        person = cls.at(study, data, spelling(study, data, typed))
        if not person.folder.is_dir():
            raise InputError(f"{person.id} has withdrawn.")
        return person

    @property
    def id(self) -> str:
        return self.folder.name.removeprefix("sub-")

    @property
    def data(self) -> str:
        return self.folder.parent.name

    @property
    def lock_name(self) -> str:
        return f"run-{self.data}-{self.id.lower()}"

    @property
    def enrolled(self) -> bool:
        return (self.folder / ENROLMENT).is_file()

    @cached_property
    def enrolment(self) -> dict[str, Any]:
        header = read_header(self.folder / ENROLMENT)
        if lacking := sorted(_ENROLMENT_KEYS - header.keys()):
            raise RecordError(f"{self.folder / ENROLMENT} lacks {lacking[0]}. Restore it.")
        if header["data"] != self.data:
            raise RecordError(
                f"{self.folder} holds {header['data']} data, which must not be pooled with "
                f"{self.data} data. Move it back to sessions/{header['data']}."
            )
        return header

    @cached_property
    def protocol(self) -> "Protocol":
        from popout.settings.protocol import Protocol

        return Protocol.model_validate(self.enrolment["protocol"])

    @cached_property
    def schedule(self) -> "Schedule":
        from popout.sessions.schedule import PlannedBlock

        return {
            session: [PlannedBlock(**b | {"stimuli": tuple(b["stimuli"])}) for b in blocks]
            for session, blocks in self.enrolment["schedule"].items()
        }

    def session_folder(self, session: str) -> Path:
        return self.folder / f"ses-{session}"

    def records(self) -> list["Record"]:
        """Return the sessions that have been begun, in their order."""
        from popout.sessions.record import Record

        records = (Record(self.session_folder(session)) for session in SESSIONS)
        return [record for record in records if record.exists]

    def require_its_sessions(self) -> None:
        """Each sitting lists the sessions begun by then, so that a deleted one is missed."""
        records = self.records()
        begun = {name for record in records for run in record.runs for name in run["sessions"]}
        if gone := sorted(begun - {record.session for record in records}):
            raise RecordError(f"{self.session_folder(gone[0])} is gone. Restore it from a backup.")

    def due_sessions(self) -> list[str]:
        done = [record.session for record in self.records() if record.completed]
        return [session for session in self.enrolment["schedule"] if session not in done]


def participants(study: StudyFolder, data: str) -> list[Participant]:
    """Return everyone in a tree. A folder that a crash left with nothing in it is nobody."""
    everyone = (Participant.at(study, data, name) for name in known_ids(study, data))
    return [person for person in everyone if person.enrolled or person.records()]
