"""Plan a participant's visit: enrol them or find what was saved, and say what has changed."""

import platform
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from popout.errors import InputError, SetupError
from popout.files import write_json
from popout.sessions.participant import ENROLMENT, FORMAT_VERSION, Participant, participants
from popout.sessions.record import Record
from popout.sessions.schedule import Schedule, draw_schedule
from popout.settings.differences import differences
from popout.settings.protocol import Protocol
from popout.settings.rig import Rig
from popout.stimuli.checking import require_current
from popout.stimuli.manifest import StimulusSet
from popout.study import StudyFolder

RIG_PREFIX = "rig."


def split_overrides(overrides: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the overrides of the protocol, and those of the rig.

    >>> split_overrides(["dwell_ms=800", "rig.refresh_hz=144"])
    (['dwell_ms=800'], ['refresh_hz=144'])
    """
    for_rig = [text for text in overrides if text.lower().startswith(RIG_PREFIX)]
    return [t for t in overrides if t not in for_rig], [t[len(RIG_PREFIX) :] for t in for_rig]


@cache
def software_versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("popout", "psychopy", "numpy", "pillow")}
    system = f"{platform.system()} {platform.release()}"
    return {**packages, "python": platform.python_version(), "system": system}


@dataclass(kw_only=True)
class Visit:
    """Nothing is written until ``begin_session``, so a refused run leaves no trace."""

    participant: Participant
    protocol: Protocol
    rig: Rig
    stimuli: StimulusSet
    schedule: Schedule
    overrides: Sequence[str]
    changes: list[str] = field(default_factory=list)  # worth saying
    departures: list[str] = field(default_factory=list)  # of those, the ones that take effect
    overridden: list[str] = field(default_factory=list)  # what ``reason`` excuses
    reason: str = ""
    consent: bool | None = None
    vision: str | None = None

    def sessions(self, only: str | None = None) -> list[str]:
        person = self.participant
        due = person.due_sessions() if person.enrolled else list(self.schedule)
        if only and only not in self.schedule:
            raise InputError(f"{person.id} has no session {only}, only {', '.join(self.schedule)}.")
        return [name for name in due if only in (None, name)]

    def begin_session(self, session: str, setup: dict[str, Any]) -> Path:
        """Save what must be saved before the first trial, and return the session's folder."""
        person = self.participant
        shared = {
            "format_version": FORMAT_VERSION,
            "participant": person.id,
            "data": person.data,
            "simulated": self.rig.simulated,
            "rig": self.rig.model_dump(mode="json"),
            "overrides": list(self.overrides),
            "stimulus_set": self.stimuli.id,
        }
        settings = self.protocol.model_dump(mode="json", by_alias=True)
        schedule = {name: [asdict(b) for b in blocks] for name, blocks in self.schedule.items()}
        if not person.enrolled:
            enrolment = {
                "number": len(list(person.folder.parent.glob(f"sub-*/{ENROLMENT}"))) + 1,
                "enrolled": datetime.now().astimezone().isoformat(timespec="seconds"),
                "consent": self.consent,
                "vision": self.vision,
                "changes": self.changes,
                "reason": self.reason,
                "protocol": settings,
                "schedule": schedule,
            }
            write_json(person.folder / ENROLMENT, shared | enrolment)
        record = Record(person.session_folder(session))
        if not record.exists:
            keys = [key for block in self.schedule[session] for key in block.stimuli]
            header = {
                "session": session,
                "seed": self.protocol.seed,
                **{name: setup[name] for name in ("screen", "software", "monitor")},
                "settings": settings,
                "schedule": schedule[session],
                "stimulus_hashes": {key: self.stimuli.entries[key].image_sha256 for key in keys},
            }
            write_json(record.header_file, shared | header)
        return record.folder


def plan_visit(
    study: StudyFolder, person: Participant, rig: Rig, overrides: Sequence[str]
) -> Visit:
    """A known participant keeps their saved protocol, stimuli and order; the rig is today's."""
    protocol = study.protocol(split_overrides(overrides)[0])
    today = {
        "protocol": protocol.model_dump(mode="json", by_alias=True),
        "rig": rig.model_dump(mode="json"),
    }
    if person.enrolled:
        return _return_visit(study, person, rig, today)
    if person.records():
        raise SetupError(f"{person.folder} has sessions but no {ENROLMENT}. Restore that file.")
    stimuli = StimulusSet.read(study.generated)
    require_current(study, stimuli)
    changes = []
    if person.data == "recorded" and (others := participants(study, person.data)):
        latest = max((other.enrolment for other in others), key=_enrolment_order)
        now = today | {"stimulus_set": stimuli.id}
        changes = list(map(str, differences({key: latest[key] for key in now}, now)))
    schedule = draw_schedule(protocol, stimuli, person.id)
    return Visit(
        participant=person,
        protocol=protocol,
        rig=rig,
        stimuli=stimuli,
        schedule=schedule,
        overrides=overrides,
        changes=changes,
        departures=changes,
    )


def _enrolment_order(enrolment: dict[str, Any]) -> tuple[datetime, int]:
    return datetime.fromisoformat(enrolment["enrolled"]), enrolment["number"]


def _return_visit(
    study: StudyFolder, person: Participant, rig: Rig, today: dict[str, Any]
) -> Visit:
    saved = person.enrolment
    if rig.simulated and rig.tracker != saved["rig"]["tracker"]:
        raise InputError(
            f"{person.id} was begun with the {saved['rig']['tracker']} and cannot go on with the "
            f"{rig.tracker}. Choose another ID."
        )
    person.require_its_sessions()
    stimuli = StimulusSet.find(study, saved["stimulus_set"])
    runs = [run for record in person.records() for run in record.runs]
    departures = list(
        map(str, differences((runs[-1] if runs else saved)["rig"], today["rig"], "rig"))
    )
    unused = list(map(str, differences(saved["protocol"], today["protocol"], "protocol")))
    if stimuli.folder != study.generated:
        unused.append("the stimuli were replaced")
    return Visit(
        participant=person,
        protocol=person.protocol,
        rig=rig,
        stimuli=stimuli,
        schedule=person.schedule,
        overrides=saved["overrides"],
        changes=departures + [f"{text} (not used: {person.id} keeps the old)" for text in unused],
        departures=departures,
    )
