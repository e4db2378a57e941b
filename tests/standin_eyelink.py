"""Put the stand-in ``pylink`` in the place of the real one."""

import importlib.util
import json
import os
from dataclasses import dataclass
from pathlib import Path

from standin_gaze import Planted

VARIABLE = "POPOUT_STANDIN_PYLINK"
FOLDER = Path(__file__).parent / "standin_pylink"
#: For the rig. The address is loopback, so even the real pylink could reach no tracker.
OPTIONS = {"address": "127.0.0.1", "camera_setup": False}


@dataclass(kw_only=True)
class Behaviour(Planted):
    """The rate follows the ``sample_rate`` command, unless that is refused."""

    folder: str  # the Host PC's disk; while it holds a file "unplugged", nothing connects
    fractional_ms: bool = False  # or else each whole millisecond comes twice at 2000 Hz
    refuses: tuple = ()  # names of commands
    failed_calibrations: int = 0
    beeps: bool = True  # or else only getCalibrationResult tells how a calibration ended
    stops_at_point: int = 0  # the calibration is aborted on the Host PC at this point, from 1
    leaves_setup: bool = False  # Esc is pressed on the Host PC
    cuts_transfer: bool = False


def environment(folder, **behaviour):
    """Return the variables with which a new process imports the stand-in as ``pylink``."""
    return {
        "PYTHONPATH": os.pathsep.join([str(FOLDER), str(FOLDER.parent)]),
        VARIABLE: json.dumps({"folder": str(folder), **behaviour}),
    }


def load():
    """Return the stand-in module, for ``sys.modules`` of this process."""
    spec = importlib.util.spec_from_file_location("pylink", FOLDER / "pylink.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
