"""Run popout's own commands for the page, each in a process that outlives the console."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from popout.study import StudyFolder

_SHOWN_BYTES = 20_000


@dataclass(frozen=True)
class Order:
    """A command to run, and whom or what it is about."""

    arguments: tuple[str, ...]
    data: str = ""
    participant: str = ""

    @property
    def command(self) -> str:
        return self.arguments[0]


def output_file(study: StudyFolder, about: str) -> Path:
    """A name with the tree and the ID tells a withdrawal whose it is."""
    return study.scratch / "console" / f"{about.lower()}.txt"


def read_output(path: Path) -> str:
    if not path.is_file():
        return ""
    return path.read_bytes()[-_SHOWN_BYTES:].decode(errors="replace").strip()


class Job:
    def __init__(self, study: StudyFolder, order: Order, number: int) -> None:
        self.order, self.number, self.began_ns = order, number, time.time_ns()
        about = f"{order.data}-{order.participant}" if order.participant else order.command
        self._output = output_file(study, about)
        self._output.parent.mkdir(parents=True, exist_ok=True)
        with self._output.open("wb") as output:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "popout", f"--study={study.root}", *order.arguments],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env={**os.environ, "PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1"},
                **_detached(),
            )

    @property
    def busy(self) -> bool:
        return self._process.poll() is None

    def view(self) -> dict[str, Any]:
        busy = self.busy  # asked first, so that an ended job's output is whole
        return {
            "number": self.number,
            "command": self.order.command,
            "data": self.order.data,
            "participant": self.order.participant,
            "busy": busy,
            "failed": not busy and self._process.returncode != 0,
            "output": read_output(self._output),
        }


def _detached() -> dict[str, Any]:
    """Neither Ctrl-C in the console's terminal nor closing it may reach the child."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}
