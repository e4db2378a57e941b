"""Commands from another process to a running session, through a file that is only appended to.

The session never waits on the sender, so it goes on if the console dies.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

from popout.runner.ports import Command
from popout.sessions.participant import Participant
from popout.study import StudyFolder


def inbox_file(study: StudyFolder, participant: Participant) -> Path:
    return study.scratch / f"{participant.lock_name}.inbox"


def send(study: StudyFolder, participant: Participant, command: Command) -> None:
    with inbox_file(study, participant).open("ab", buffering=0) as file:
        file.write(json.dumps(command).encode() + b"\n")


class Inbox:
    def __init__(self, file: FileIO) -> None:
        self._file, self._unfinished = file, b""

    def drain(self) -> list[Command]:
        data = self._file.read(65536)
        if not data:
            return []
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        commands = []
        for line in lines:
            with suppress(ValueError, TypeError):  # a sender that died in mid-line stops nothing
                commands.append(Command(*map(str, json.loads(line))))
        return commands


@contextmanager
def open_inbox(study: StudyFolder, participant: Participant) -> Iterator[Inbox]:
    """Start empty: what was sent to an earlier sitting is not meant for this one."""
    path = inbox_file(study, participant)
    path.write_bytes(b"")
    try:
        with FileIO(path) as file:
            yield Inbox(file)
    finally:
        with suppress(OSError):
            path.unlink()
