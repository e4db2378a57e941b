"""What every benchmark shares. Each ``bench_*.py`` has a ``run()`` that yields ``Result``s."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from popout.study import StudyFolder


class Result(NamedTuple):
    measure: str
    value: float
    unit: str  # such as "x", "%" or "ms"
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""  # the raw figures behind a ratio

    def row(self):
        target, met = "", ""
        if self.at_least is not None:
            target, met = f"≥ {self.at_least:g}", "yes" if self.value >= self.at_least else "NO"
        if self.at_most is not None:
            target, met = f"≤ {self.at_most:g}", "yes" if self.value <= self.at_most else "NO"
        value = f"{float(f'{self.value:.3g}'):g} {self.unit}".strip()
        return f"| {self.measure} | {value} | {target} | {met} | {self.detail} |"


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def best_s(work, repeats=5):
    """Return the shortest wall time of ``work()``."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run_popout(study, *arguments):
    """Run a whole command and return what it cost, its child processes included."""
    command = [sys.executable, "-m", "popout", *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=study.root, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3)


@contextmanager
def new_study():
    with tempfile.TemporaryDirectory() as folder:
        yield StudyFolder.create(Path(folder))
