"""Start popout from a checkout: ``python run_experiment.py [COMMAND]``.

If this Python does not have popout, it is installed into ``.venv`` beside this file, once.
This file must stay readable by Python 3.6, so that it can tell them so.
"""

import hashlib
import importlib.util
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
WINDOWS = os.name == "nt"
PYTHON = VENV / "Scripts" / "python.exe" if WINDOWS else VENV / "bin" / "python"
STAMP = VENV / "popout-installed"
# PsychoPy sets these bounds. On Windows, one of its dependencies has no build for 3.12.
SUPPORTED = [(3, 10), (3, 11)] if WINDOWS else [(3, 10), (3, 11), (3, 12)]


def main() -> int:
    arguments = sys.argv[1:]
    if not Path("sessions", "protocol.yaml").is_file():
        arguments = ["--study", str(ROOT), *arguments]
    if importlib.util.find_spec("popout") and importlib.util.find_spec("psychopy"):
        from popout.cli import main as popout

        return popout(arguments, prog_name="python run_experiment.py")  # type: ignore[no-any-return]
    if not is_installed():
        install()
    command = [str(PYTHON), "-m", "popout", *arguments]
    if not WINDOWS:
        sys.stdout.flush()
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches popout, which stops in good order
    return subprocess.call(command)


def stamp() -> str:
    """It changes when the dependencies may have changed, or the checkout has moved."""
    return hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()


def is_installed() -> bool:
    if not PYTHON.exists():
        return False
    if STAMP.exists():
        return STAMP.read_text(encoding="utf-8") == stamp()
    # Someone else made this environment, and may have installed popout in it.
    probe = [str(PYTHON), "-c", "import popout.cli, psychopy"]
    return subprocess.call(probe, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) == 0


def install() -> None:
    if not PYTHON.exists():
        if sys.version_info[:2] not in SUPPORTED:
            names = ", ".join(".".join(map(str, version)) for version in SUPPORTED)
            launcher = "py -3.11" if WINDOWS else "python3.11"
            sys.exit(
                f"popout needs one of Python {names}, but this is {sys.version.split()[0]}. "
                f"Install Python 3.11, then run: {launcher} run_experiment.py"
            )
        print(f"Making a Python environment in {VENV}.", flush=True)
        step([sys.executable, "-m", "venv", "--clear", str(VENV)])
    print("Installing popout and PsychoPy there. This takes a few minutes, once.", flush=True)
    STAMP.write_text("unfinished", encoding="utf-8")
    step(
        [str(PYTHON), "-m", "pip", "install", "--disable-pip-version-check", "-q", "-e", str(ROOT)]
    )
    STAMP.write_text(stamp(), encoding="utf-8")


def step(command: "list[str]") -> None:
    if subprocess.call(command):
        sys.exit(
            f"The set-up failed at: {' '.join(command)}\nMend what the message above names, "
            f"delete {VENV}, and run this again."
        )


if __name__ == "__main__":
    sys.exit(main())
