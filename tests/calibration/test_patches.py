"""Patches in the window: typed, and read by a stand-in photometer through PsychoPy's driver."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from PIL import ImageGrab

from popout.calibration.monitor import Reading, Surroundings, latest_record
from popout.cli.patches import TYPED_PATCHES, Bench, Prompter, colour_of
from popout.devices.photometer import Photometer, open_photometer
from popout.devices.virtual import VirtualDisplay
from popout.errors import InputError, SetupError
from popout.geometry import Screen
from popout.runner.ports import KeyPress
from popout.tables import read_table
from standin_photometer import cs100a
from support import command_line, popout, wait_for

NAMES = {".": "period", ",": "comma", "\n": "return", "<": "backspace", "\t": "tab"}


class Typist(VirtualDisplay):
    """Presses a key each frame, then Escape, and keeps what was on the screen at each."""

    def __init__(self, text):
        super().__init__(Screen(1280, 1024, 40), 60, 0)
        self.keys, self.seen = iter(text), []

    def show(self, scene):
        self.scene = scene

    def drain(self):
        self.seen.append(self.scene)
        key = next(self.keys, "escape")
        return [KeyPress(NAMES.get(key, key), 0)]


def test_typed_readings_can_be_corrected_and_outlive_escape():
    typist, bench = Typist("<0,3\n\n9\n<0.7<6x\n1..2\n1.5\n"), Bench(Surroundings())
    with pytest.raises(SetupError, match="stopped"):
        bench.type_patches(Prompter(typist, typist))
    assert [(r.level, r.luminance_cd_m2) for r in bench.readings] == [
        (0, 0.3),
        (15, 0.6),
        (30, 1.5),
    ]
    assert typist.seen[-1].is_blank and typist.seen[-1].background_rgb == (45, 45, 45)
    assert any("Try again" in scene.text for scene in typist.seen)


def test_only_what_is_unknown_is_asked_and_enter_skips():
    typist, bench = Typist("34\n\t\t340\n\n\n28\n"), Bench(Surroundings(distance_mm=600))
    bench.type_surroundings(Prompter(typist, typist))
    assert bench.surroundings == Surroundings(width_mm=340, distance_mm=600, room_lx=28)
    assert sum(scene.is_blank for scene in typist.seen) == 1


def test_a_patch_settles_before_it_is_read():
    typist = Typist("x" * 100)
    Prompter(typist, typist).settle((9, 9, 9))
    assert 0.4 <= (len(typist.seen) - 1) / 60 < 0.45


def test_a_reading_that_a_colorcal_marks_as_failed_is_refused():
    with pytest.raises(SetupError, match="gave no reading"):
        Photometer(SimpleNamespace(getLum=lambda: 12.0, ok=False), "ColorCAL").read()


def test_an_unknown_or_uninstalled_photometer_is_explained(monkeypatch):
    with pytest.raises(InputError, match="Use one of cs100a"), open_photometer("spyder", "COM3"):
        pass
    monkeypatch.setitem(sys.modules, "psychopy_crs.colorcal", None)
    with pytest.raises(SetupError, match="install psychopy-crs"), open_photometer("ColorCAL", "x"):
        pass


def test_a_port_that_is_not_there_is_named(empty_study, tmp_path):
    port = tmp_path / "no-port"
    output = popout(empty_study, "monitor", "--photometer", "CS-100A", "--port", port, ok=False)
    assert f"CS-100A on {port} does not answer" in output


def centre(screen):
    return ImageGrab.grab((640, 512, 641, 513), xdisplay=screen["DISPLAY"]).getpixel((0, 0))


def light_of(rgb):
    """A monitor of gamma 2.5, but 2.0 in blue."""
    red, green, blue = (level / 255 for level in rgb)
    return 0.3 + 34 * red**2.5 + 114 * green**2.5 + 12 * blue**2.0


def test_a_photometer_reads_the_real_window_uncorrected(empty_study, screen, tmp_path):
    rig_file = empty_study.rig_files()["smi-red"]
    settings = rig_file.read_text(encoding="utf-8")
    rig_file.write_text(settings.replace("gamma: false", "gamma: true"), encoding="utf-8")
    earlier = empty_study.root / "earlier.csv"
    rows = "".join(f"{n},{160 * (n / 255) ** 1.5}\n" for n in range(0, 256, 51))
    earlier.write_text(f"level,luminance_cd_m2\n{rows}", encoding="utf-8")
    popout(empty_study, "monitor", "--readings", earlier)
    with cs100a(tmp_path, lambda: f"OK00,{light_of(centre(screen)):.3f},.312,.33") as (meter, env):
        popout(empty_study, "monitor", *meter, env=screen | env)
    record = latest_record(empty_study, empty_study.rig())
    gammas = {name: curve.gamma for name, curve in record.primaries.items()}
    assert gammas == pytest.approx({"red": 2.5, "green": 2.5, "blue": 2.0}, abs=0.005)
    assert (record.grey.gamma, record.white_x) == (pytest.approx(2.45, abs=0.03), 0.312)


def test_a_photometer_that_fails_loses_no_reading(empty_study, screen, tmp_path):
    replies = iter(["OK00,0.31", "OK00,0.52", "ER30"])
    with cs100a(tmp_path, lambda: next(replies)) as (meter, env):
        output = popout(empty_study, "monitor", *meter, env=screen | env, ok=False)
    (kept,) = empty_study.monitor_records.iterdir()
    assert "gave no reading" in output and f'--readings "{kept}"' in output
    assert [reading.luminance_cd_m2 for reading in read_table(kept, Reading)] == [0.31, 0.52]


def test_readings_typed_in_the_real_window(empty_study, screen):
    def press(*keys):
        subprocess.run(["xdotool", "key", "--delay", "15", *keys], env=screen, check=True)

    def shows(test):
        wait_for(lambda: test(ImageGrab.grab(xdisplay=screen["DISPLAY"]).getcolors(10**5)))

    ours, theirs = os.openpty()
    given = "--width-mm 340 --height-mm 270 --distance-mm 600 --white-x 0.31 --white-y 0.33"
    command = command_line(empty_study, "monitor", *given.split())
    with subprocess.Popen(command, stdin=theirs, stdout=subprocess.PIPE, env=screen) as process:
        try:
            shows(lambda colours: len(colours) > 20)  # the instructions
            press("Return", "Return")
            for index, patch in enumerate(TYPED_PATCHES):
                shows(lambda colours, patch=patch: colours == [(1280 * 1024, colour_of(patch))])
                point = "period" if index % 2 else "comma"
                number = f"{light_of(colour_of(patch)):.2f}"
                press(*(point if key == "." else key for key in number), "Return")
            press("2", "9", "KP_Enter")
            output = process.communicate(timeout=60)[0]
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
    assert process.returncode == 0 and b"add up to 100% of white" in output
    record = latest_record(empty_study, empty_study.rig())
    typed = [round(light_of(colour_of(patch)), 2) for patch in TYPED_PATCHES]
    assert [reading.luminance_cd_m2 for reading in record.readings] == typed
    assert (record.source, record.room_lx) == ("typed", 29)
