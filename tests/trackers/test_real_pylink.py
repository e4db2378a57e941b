"""Our calls against SR Research's own package, in dummy mode: ``EyeLink(None)`` dials nothing."""

import importlib.util
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import standin_eyelink
from popout.devices import eyelink
from popout.devices.eyelink import codes
from popout.devices.eyelink.library import load_pylink
from popout.devices.eyelink.setup import _Display
from popout.errors import TrackerError
from popout.runner.ports import host_us
from tracker_bench import AWKWARD_TEXT, FakeStage, make_rig, make_shown

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("pylink"), reason="needs sr-research-pylink"
)
SOURCE = "".join(path.read_text("utf-8") for path in Path(eyelink.__file__).parent.glob("*.py"))


def used_on(owner):
    names = set(re.findall(rf"(?<![\w`])_?{owner}\.([A-Za-z_]\w+)", SOURCE))
    names.update(re.findall(rf'call_if_offered\((?:self\._)?{owner}, "(\w+)"', SOURCE))
    assert names
    return names


def test_every_name_we_use_exists_and_the_stand_in_agrees():
    real, standin = load_pylink(), standin_eyelink.load()
    owners = {
        "pylink": lambda module: module,
        "link": lambda module: module.EyeLink,
        "item": lambda module: module.Sample,
        "eye": lambda module: getattr(module, "tracker", module).SampleData,
    }
    for owner, find in owners.items():
        for name in used_on(owner):
            assert hasattr(find(real), name) and hasattr(find(standin), name), name
    assert "getCurrentMode" in used_on("link") and real.EyeLinkCustomDisplay.draw_cross_hair
    for name in filter(str.isupper, vars(codes)):
        assert getattr(codes, name) == getattr(real, name), name


def test_every_callback_is_ours_with_as_many_arguments():
    theirs = dict(inspect.getmembers(load_pylink().EyeLinkCustomDisplay, inspect.isfunction))
    for name in {name for name in theirs if name[0] != "_"} - {"draw_cross_hair"}:
        arguments = inspect.signature(getattr(_Display, name)).parameters
        assert list(arguments) == list(inspect.signature(theirs[name]).parameters), name


def test_a_whole_session_s_calls_are_accepted_in_dummy_mode(tmp_path):
    """In a process of its own, because a wrong callback crashes the interpreter."""
    folder = Path(standin_eyelink.__file__).parent
    code = (
        f"import runpy, sys; sys.path.append({str(folder)!r}); "
        f"runpy.run_path({__file__!r})['dummy_session']({str(tmp_path)!r})"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()
    assert done.stdout.decode().split() == ["done"]


def dummy_session(folder):
    pylink = load_pylink()
    real_class = pylink.EyeLink
    pylink.EyeLink = lambda address: real_class(None)
    rig, shown = make_rig("eyelink", standin_eyelink.OPTIONS), make_shown()
    tracker = eyelink.EyeLinkTracker(rig, rig.screen)
    assert tracker.connect().details["pylink"] == pylink.__version__
    name = tracker.begin_file("sub-1")
    for _ in range(2):
        stage = FakeStage(lambda stage: "escape" if stage.frames > 5 else None)
        assert tracker.calibrate(stage).details["problem"] == "cancelled"
    with pytest.raises(ZeroDivisionError):
        tracker.calibrate(FakeStage(lambda stage: 1 / 0))
    tracker.start()
    assert tracker.drain() == []
    assert tracker.read_clock() is None
    tracker.begin_trial(shown)
    tracker.mark_onset(shown, host_us())
    tracker.end_trial(shown, "found", host_us())
    tracker.message(AWKWARD_TEXT)
    with pytest.raises(TrackerError, match="0 of 0 bytes"):  # dummy mode sends no file
        tracker.save_file(name, Path(folder))
    assert tracker._link.getCalibrationMessage() == ""  # these need a real calibration
    assert tracker._link.getCalibrationResult() == 1000
    assert tracker._link.getTrackerMode() != pylink.EL_CALIBRATE_MODE
    tracker.close()
    print("done")
