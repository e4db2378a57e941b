"""The operator's commands from every source: the console, signals and the window."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from popout.runner.inbox import Inbox
from popout.runner.ports import Command
from popout.sessions.event_log import Event

#: These end a process without running any ``finally``, or in the middle of a write.
STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
MAX_SIMULATED_TRAINING_TRIALS = 40


class Desk:
    """With ``simulated``, questions about calibration are answered at once, as a dry run needs."""

    def __init__(
        self,
        inbox: Inbox | None = None,
        listener: Callable[[Event], None] | None = None,
        simulated: bool = False,
    ) -> None:
        self._inbox, self._listener, self._simulated = inbox, listener, simulated
        self._posted: list[Command] = []
        self._stuck = False

    def post(self, command: Command) -> None:
        self._posted.append(command)

    def drain(self) -> list[Command]:
        commands = self._inbox.drain() if self._inbox else []
        while self._posted:
            commands.append(self._posted.pop(0))
        return commands

    def notify(self, event: Event) -> None:
        if self._listener:
            self._listener(event)
        if self._simulated:
            self._answer(event)

    def _answer(self, event: Event) -> None:
        """Act as an operator who always goes on, also where the observer cannot."""
        name = event["event"]
        if name == "alert" and event["kind"] in ("cue", "long_search"):
            self.post(Command("skip"))
        elif name == "trial_end" and event["trial"] >= MAX_SIMULATED_TRAINING_TRIALS:
            self._stuck = True
        elif name == "screen" and event["name"] == "training_again" and self._stuck:
            self.post(Command("pause"))
        elif name == "closed":
            self._stuck = False
        elif name != "prompt":
            return
        elif event["kind"] == "tracker":
            self.post(Command("resume"))
        elif event["kind"] != "pause":
            choice = "accept" if "accept" in event["choices"] else "override"
            self.post(Command(choice, "a dry run always goes on"))
        elif self._stuck and event["choices"].get("skip") == "End the training":
            self.post(Command("skip"))

    @contextmanager
    def hearing_signals(self) -> Iterator[None]:
        """Turn Ctrl-C and the like into an orderly stop at the next frame."""

        def stop(number: int, _: object) -> None:
            self.post(Command("quit", signal.Signals(number).name))

        numbers = [getattr(signal, name) for name in STOP_SIGNALS if hasattr(signal, name)]
        earlier = {number: signal.signal(number, stop) for number in numbers}
        try:
            yield
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)
