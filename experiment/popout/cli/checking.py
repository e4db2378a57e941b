"""The checks of ``check`` and ``run``. What cannot be opened is a failed row; the rest go on."""

import os
import platform
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import TextIO, TypeVar

from popout.calibration.monitor import MonitorRecord, correction_table
from popout.devices.registry import make_tracker
from popout.devices.window import Window, open_window
from popout.errors import PopoutError, SetupError
from popout.runner.checks import Finding, check_devices, check_study, failure
from popout.runner.ports import Tracker, TrackerInfo
from popout.settings.rig import Rig
from popout.stimuli.checking import require_current
from popout.stimuli.manifest import StimulusSet
from popout.study import StudyFolder

Trace = Callable[[str], None]
_Opened = TypeVar("_Opened")


@dataclass
class Inspection:
    """The findings, and those devices that could be opened."""

    findings: list[Finding] = field(default_factory=list)
    monitor: MonitorRecord | None = None
    window: Window | None = None
    tracker: Tracker | None = None
    info: TrackerInfo | None = None

    def attempt(self, name: str, step: Callable[[], _Opened]) -> _Opened | None:
        try:
            return step()
        except PopoutError as error:
            self.findings.append(failure(name, error))
            return None

    def open_devices(
        self, stack: ExitStack, rig: Rig, canvas_px: tuple[int, int], trace: Trace | None = None
    ) -> None:
        """They stay open until ``stack`` closes."""
        correction = correction_table(self.monitor) if self.monitor and rig.correct_gamma else None
        opening = open_window(rig, canvas_px, correction)
        self.window = self.attempt("Window", lambda: stack.enter_context(opening))
        if tracker := self.attempt("Tracker", lambda: make_tracker(rig, self.window, trace)):
            stack.callback(tracker.close)
            self.info = self.attempt("Tracker", tracker.connect)
            self.tracker = tracker if self.info else None

    def measure(self, rig: Rig, seconds: float | None = None) -> None:
        seconds = seconds or (3 if self.info else 1)  # a dead tracker has kept them waiting already
        self.findings += check_devices(rig, self.window, self.tracker, self.info, seconds)


def check_all(
    study: StudyFolder, rig: Rig, seconds: float | None, trace: Trace | None
) -> list[Finding]:
    if study.running():
        raise SetupError(
            "A session is running, and a check would take its screen and its tracker. "
            "Check again when it has ended."
        )
    inspection = Inspection()
    inspection.attempt("Protocol", study.protocol)
    stimuli = inspection.attempt("Stimuli", lambda: StimulusSet.read(study.generated))
    if stimuli:
        inspection.attempt("Catalogue", lambda: require_current(study, stimuli))
    inspection.findings += check_study(study, rig, stimuli)
    canvas_px = stimuli.size_px if stimuli else (rig.width_px, rig.height_px)
    with ExitStack() as stack:
        inspection.open_devices(stack, rig, canvas_px, trace)
        inspection.measure(rig, seconds)
    return inspection.findings


@contextmanager
def exchange_file(path: Path | None, rig: Rig) -> Iterator[Trace | None]:
    """Yield what writes a timed line of the exchange. An earlier exchange in the file stays."""
    if path is None:
        yield None
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
        file.write(
            f"popout {version('popout')}, PsychoPy {version('psychopy')}, "
            f"Python {platform.python_version()}, {platform.platform()}, "
            f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S %z}\nrig {rig.model_dump_json()}\n"
        )
        start_s = time.perf_counter()
        yield lambda line: print(f"{time.perf_counter() - start_s:10.6f} {line}", file=file)


def take_stdout() -> TextIO:
    """Return the standard output, and send all else that is printed to the standard error.

    PsychoPy and the trackers' C libraries print there, also at exit, which would break the JSON.
    """
    sys.stdout.flush()
    out = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="replace")
    os.dup2(2, 1)
    return out
