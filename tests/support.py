"""Helpers that run popout as a user does."""

import os
import subprocess
import sys
import time


def command_line(study, *arguments):
    return [sys.executable, "-m", "popout", *map(str, arguments), "--study", str(study.root)]


def popout(study, *arguments, ok=True, env=None):
    """Run a command, check its exit code and that it shows no traceback, and return its output."""
    done = subprocess.run(
        command_line(study, *arguments),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env=env,
        timeout=300,
    )
    assert (done.returncode == 0) == ok, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def wait_for(condition, timeout_s=60):
    """Return the first true value of ``condition()``."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


def installed(folder, tracker_entry_point, env=os.environ):
    """Make ``folder`` look like an installed tracker plug-in; return an environment that has it."""
    info = folder / "plug_in-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: plug-in\nVersion: 1.0\n", "utf-8")
    (info / "entry_points.txt").write_text(f"[popout.trackers]\n{tracker_entry_point}\n", "utf-8")
    return {**env, "PYTHONPATH": str(folder)}
