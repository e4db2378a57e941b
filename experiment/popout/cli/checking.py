"""The steps of ``popout check``. What cannot be opened is one failed row, and the rest go on."""

import os
import platform
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import TextIO, TypeVar

from popout.devices.registry import make_tracker
from popout.devices.window import open_window
from popout.errors import PopoutError, SetupError
from popout.runner.checks import Finding, check_devices, check_study, failure
from popout.settings.rig import Rig
from popout.stimuli.manifest import StimulusSet
from popout.study import StudyFolder

Trace = Callable[[str], None]
_Opened = TypeVar("_Opened")


def check_all(
    study: StudyFolder, rig: Rig, seconds: float | None, trace: Trace | None
) -> list[Finding]:
    if study.running():
        raise SetupError(
            "A session is running, and a check would take its screen and its tracker. "
            "Check again when it has ended."
        )
    findings: list[Finding] = []

    def attempt(name: str, step: Callable[[], _Opened]) -> _Opened | None:
        try:
            return step()
        except PopoutError as error:
            findings.append(failure(name, error))
            return None

    attempt("Protocol", study.protocol)
    stimuli = attempt("Stimuli", lambda: StimulusSet.read(study.generated))
    findings += check_study(study, rig, stimuli)
    canvas_px = stimuli.size_px if stimuli else (rig.width_px, rig.height_px)
    with ExitStack() as stack:
        window = attempt("Window", lambda: stack.enter_context(open_window(rig, canvas_px)))
        tracker = attempt("Tracker", lambda: make_tracker(rig, window, trace=trace))
        if tracker:
            stack.callback(tracker.close)
        info = attempt("Tracker", tracker.connect) if tracker else None
        seconds = seconds or (3 if info else 1)  # a dead tracker has kept them waiting already
        findings += check_devices(rig, window, tracker if info else None, info, seconds)
    return findings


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
