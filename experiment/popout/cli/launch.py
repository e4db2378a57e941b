"""What ``run`` and ``dry-run`` share: the lock, the operator's desk, and the words at the end."""

from collections.abc import Iterator
from contextlib import contextmanager

import click
from filelock import Timeout

from popout.devices.priority import raised_priority
from popout.errors import PopoutError, SetupError
from popout.runner.inbox import open_inbox
from popout.runner.operator import Desk
from popout.sessions.enrolment import Visit
from popout.sessions.event_log import Event
from popout.sessions.ids import resolve_id
from popout.sessions.participant import Participant
from popout.sessions.record import Record
from popout.sessions.verdict import read_verdict
from popout.stimuli.manifest import MANIFEST
from popout.study import StudyFolder


def make_stimuli_if_none(study: StudyFolder, rig_name: str | None) -> None:
    if not (study.generated / MANIFEST).exists():
        from popout.stimuli.generate import generate_set

        click.echo("There are no stimuli yet, so they are made first.")
        generate_set(study, rig=study.rig(rig_name))


@contextmanager
def claim(study: StudyFolder, data: str, typed_id: str) -> Iterator[Participant]:
    """Hold a participant for this process. The system frees the lock of one that died."""
    person = Participant.at(study, data, resolve_id(study, data, typed_id))
    lock = study.lock(person.lock_name)
    try:
        lock.acquire()
    except Timeout:
        raise SetupError(
            f"{person.id} is being run right now. Stop that run first, or follow it in the console."
        ) from None
    try:
        yield person
    finally:
        lock.release()


def refuse_if_rig_is_busy(study: StudyFolder, person: Participant) -> None:
    for data, name in study.running():
        if data != "simulated" and (data, name) != (person.data, person.id.lower()):
            raise SetupError(
                f"{name} is being recorded right now, and this run would take their screen and "
                "tracker. Wait until that session has ended."
            )


@contextmanager
def attended(study: StudyFolder, person: Participant, simulated: bool = False) -> Iterator[Desk]:
    """Yield an operator's desk that hears the console and signals, for a run in real time."""
    with open_inbox(study, person) as inbox, raised_priority():
        desk = Desk(inbox, _announce, simulated)
        with desk.hearing_signals():
            yield desk


def _announce(event: Event) -> None:
    """Only rare events are printed, and none during an image: a terminal can block its writer."""
    if event["event"] == "block":
        _say(f"Block {event['number']} of {event['of']}: {event['block']}")
    elif event["event"] == "tracker_lost" or event.get("kind") in ("near_miss", "tracker_file"):
        _say(event["text"])


def _say(text: str) -> None:
    try:
        click.echo(text)
    except OSError:  # the terminal was closed, which must not cost the session anything
        return


def tell_changes(visit: Visit) -> None:
    if visit.changes:
        since = "this participant began" if visit.participant.enrolled else "the last participant"
        click.echo("\n  ".join([f"Changed since {since}:", *visit.changes]))


def conclude(person: Participant, sessions: list[str], cause: str) -> None:
    """Print the verdicts. To be stopped by anything but the operator's choice is a failure."""
    for record in (Record(person.session_folder(session)) for session in sessions):
        if record.exists:
            _say(read_verdict(record).text())
    if cause not in ("completed", "quit"):
        raise PopoutError(f"Stopped: {cause}. Nothing is lost; the same command continues.")
