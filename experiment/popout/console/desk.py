"""What is going on in the study right now: who is being run, and the console's own job."""

import itertools
import threading
import time
from typing import Any

from popout.console.jobs import Job, Order
from popout.console.live import Follower, LiveSession
from popout.console.overview import progress_view
from popout.errors import InputError, SetupError
from popout.runner.inbox import inbox_file, send
from popout.runner.ports import Command
from popout.sessions.participant import Participant
from popout.sessions.roster import UNREADABLE, describe_damage, progress_of
from popout.study import TREES, StudyFolder

_LOOK_EVERY_S = 0.3


class Desk:
    """Requests come on several threads, and take turns here."""

    def __init__(self, study: StudyFolder) -> None:
        self._study, self._turn = study, threading.Lock()
        self._job: Job | None = None
        self._numbers = itertools.count(1)
        self._follower: Follower | None = None
        self._looked = -_LOOK_EVERY_S

    def start(self, order: Order) -> int:
        """One thing at a time: other work on this computer would make a session's frames late."""
        with self._turn:
            if running := self._study.running():
                raise SetupError(f"{running[0][1]} is being run. Wait until that session ends.")
            if self._job and self._job.busy:
                raise SetupError(f"`popout {self._job.order.command}` is still running.")
            self._job = Job(self._study, order, next(self._numbers))
            self._follower = None
            return self._job.number

    def command(self, person: Participant, command: Command) -> None:
        with self._turn:
            self._find_participant()
            session = self._session() if self._follows(person) else None
            if session is None:
                raise SetupError(f"No session of {person.id} is open just now.")
            if command.name in ("note", "override"):
                if not command.text:
                    raise InputError("A note or a reason cannot be empty.")
                if not (session.prompt and session.prompt["typing"]):
                    raise InputError("Text can be typed only while the session is paused.")
            send(self._study, person, command)

    def view(self) -> dict[str, Any]:
        with self._turn:
            job = self._job.view() if self._job else None
            if time.monotonic() - self._looked > _LOOK_EVERY_S:
                self._find_participant()
                self._looked = time.monotonic()
            return {"job": job, "running": self._running_view()}

    def _follows(self, person: Participant) -> bool:
        return self._follower is not None and self._follower.person == person

    def _session(self) -> LiveSession | None:
        """A dry run on virtual time, or a fetch, holds the lock but has nothing to operate."""
        follower = self._follower
        listening = follower and inbox_file(self._study, follower.person).exists()
        return follower.advance() if follower and listening else None

    def _find_participant(self) -> None:
        """A real participant comes before a simulated one that runs beside them."""
        running = sorted(self._study.running(), key=lambda pair: TREES.index(pair[0]))
        try:
            person = Participant.find(self._study, *running[0]) if running else None
        except InputError:  # the lock is taken before the folder is made
            person = Participant.at(self._study, *running[0])
        if person is None:
            self._follower = None
        elif not self._follows(person):
            ours = self._job and self._job.busy
            self._follower = Follower(person, self._job.began_ns if self._job and ours else 0)

    def _running_view(self) -> dict[str, Any] | None:
        if not (follower := self._follower):
            return None
        view: dict[str, Any] = {"data": follower.person.data, "participant": follower.person.id}
        try:
            session = self._session()
            view["live"] = session.view() if session else None
            if follower.previous:
                view["previous"] = progress_view(progress_of(follower.previous))
        except UNREADABLE as error:
            view["damage"] = describe_damage(error, follower.person.folder)
        return view
