"""Who has come, and how far each has got. It imports nothing heavy, so that it is instant."""

from typing import NamedTuple

from popout.errors import PopoutError
from popout.sessions.participant import Participant, participants
from popout.sessions.record import Record
from popout.sessions.verdict import Verdict, read_verdict
from popout.study import SESSIONS, StudyFolder

#: What reading a record can raise when its files are missing, or hold the wrong things.
UNREADABLE = (PopoutError, OSError, LookupError, TypeError, ValueError, AttributeError)


class Progress(NamedTuple):
    session: str
    verdict: Verdict | None = None  # None before it begins, and where it is damaged
    damage: str | None = None

    @property
    def state(self) -> str:
        if self.verdict is None:
            return "damaged" if self.damage else "not begun"
        if not self.verdict.completed:
            return "unfinished"
        return "usable" if self.verdict.usable else "doubtful"

    @property
    def label(self) -> str:
        if self.verdict is None:
            return self.state
        return f"{self.verdict.trials_done}/{self.verdict.trials_planned} {self.state}"

    @property
    def warnings(self) -> list[str]:
        if self.verdict is None:
            return [self.damage] if self.damage else []
        missing = self.verdict.tracker_file == "missing"
        fetch = ["The tracker's file is not saved yet. Run `popout fetch`."] if missing else []
        return [*self.verdict.problems, *fetch]


class Standing(NamedTuple):
    id: str
    enrolled_on: str  # an ISO date; empty where the enrolment is damaged
    sessions: list[Progress]  # those that the participant's schedule has
    damage: str | None


def describe_damage(error: Exception, where: object) -> str:
    if isinstance(error, PopoutError):
        return str(error)
    return f"{where} is damaged ({type(error).__name__}: {error}). Restore it from a backup."


def standing_of(person: Participant) -> Standing:
    """Damage is told, not raised, so that one record cannot hide the others."""
    try:
        planned, enrolled_on = list(person.enrolment["schedule"]), person.enrolment["enrolled"][:10]
        damage = None
    except UNREADABLE as error:
        planned, enrolled_on, damage = list(SESSIONS), "", describe_damage(error, person.folder)
    sessions = [progress_of(Record(person.session_folder(session))) for session in planned]
    return Standing(person.id, enrolled_on, sessions, damage)


def progress_of(record: Record) -> Progress:
    try:
        return Progress(record.session, read_verdict(record) if record.exists else None)
    except UNREADABLE as error:
        return Progress(record.session, damage=describe_damage(error, record.folder))


def roster(study: StudyFolder, data: str) -> list[Standing]:
    return [standing_of(person) for person in participants(study, data)]
