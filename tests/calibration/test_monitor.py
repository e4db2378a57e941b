"""``popout monitor`` with a file, and its records."""

import re

import pytest
from click.testing import CliRunner
from PIL import Image

from popout.calibration.monitor import latest_record, save_record
from popout.cli import main
from popout.errors import SetupError
from support import popout


def table(gamma, peak=160, line="{},{:.3f}\n"):
    rows = [line.format(n, 0.4 + (peak - 0.4) * (n / 255) ** gamma) for n in range(0, 256, 17)]
    return "level,luminance_cd_m2\n" + "".join(rows)


def monitor(study, text, *options, ok=True):
    path = study.root / "readings.csv"
    path.write_bytes(text.encode())
    arguments = ["monitor", "--study", str(study.root), "--readings", str(path), *options]
    result = CliRunner().invoke(main, arguments)
    assert (result.exit_code == 0) == ok, result.output
    return " ".join(result.output.split())


@pytest.mark.parametrize("gamma", [1.8, 2.2, 2.6])
def test_a_spreadsheets_file_gives_the_same_fit_as_a_clean_one(empty_study, gamma):
    rig = empty_study.rig()
    output = monitor(empty_study, table(gamma))
    assert f"gamma {gamma:.2f}" in output and "0.40 cd/m2, peak 160.00" in output
    assert ("correct_gamma: true" in output) == (gamma != 2.2)
    clean = latest_record(empty_study, rig)
    saved = table(gamma).replace(",", ";").replace(".", ",").replace("\n", "\r\n").upper()
    monitor(empty_study, f"\ufeffLab 2;\r\n\r\n{saved};\r\n")
    again = latest_record(empty_study, rig)
    assert again.grey == clean.grey and again.measured_at > clean.measured_at
    assert len(list(empty_study.monitor_records.glob("*.json"))) == 2


def test_each_target_is_judged_and_recorded(empty_study):
    text = table(2.2, peak=220).replace("cd_m2", "cd_m2,channel") + "255,47,Red\n255,120,green\n"
    options = "--white-x 0,313 --white-y 0.331 --room-lx 300 --width-mm 341 --distance-mm 650"
    output = monitor(empty_study, text + "255,16,blue\n255,220,Gray\n", *options.split())
    for row in (
        *("OFF TARGET Peak", "on target Gamma", "on target White", "OFF TARGET Room"),
        *("on target Width", "not measured Height", "OFF TARGET Distance", "OFF TARGET Colours"),
    ):
        assert row in output
    record = latest_record(empty_study, empty_study.rig())
    assert (record.white_x, record.room_lx, record.height_mm) == (0.313, 300, None)
    (plot,) = empty_study.monitor_records.glob("*.png")
    with Image.open(plot) as image:
        assert (213, 94, 0) in {rgb for _, rgb in image.convert("RGB").getcolors(10**6)}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (table(2.2) + "256,161\n", [], "row 18: level is '256'"),
        (table(2.2) + "100,-5\n", [], "row 18: luminance_cd_m2 is '-5'"),
        (table(2.2).replace("160.000", "16.0"), [], "level 255 reads 16 cd/m2"),
        ("grey,light\n0,1\n", [], "no column named level, luminance_cd_m2"),
        (table(2.2), ["--width-mm", "34"], "--width-mm: width_mm is '34'"),
        (table(2.2), ["--room-lx", "nan"], "--room-lx"),
        (table(2.2), ["--white-x", "0.3"], "--white-x and --white-y together"),
        (table(2.2), ["--photometer", "ls100", "--port", "x"], "not both"),
    ],
    ids=range(8),
)
def test_bad_input_is_named_and_leaves_no_record(empty_study, text, options, message):
    assert message in monitor(empty_study, text, *options, ok=False)
    assert not empty_study.monitor_records.exists()


def test_a_monitor_that_clips_is_judged_by_its_real_white(empty_study):
    rows = [f"{n},{0.3 + 160 * min(1, n / 235) ** 2.2:.2f}\n" for n in range(0, 256, 15)]
    output = monitor(empty_study, "level,luminance_cd_m2\n" + "".join(rows))
    assert "on target Peak luminance white is 160.3" in output and "OFF TARGET Shape" in output


def test_records_belong_to_one_rig_and_are_never_replaced(empty_study):
    monitor(empty_study, table(2.0), "--rig", "SMI-red")
    rig = empty_study.rig("smi-red")
    assert latest_record(empty_study, rig.model_copy(update={"name": "smi"})) is None
    with pytest.raises(SetupError, match="never replaced"):
        save_record(empty_study, latest_record(empty_study, rig))
    (path,) = empty_study.monitor_records.glob("*.json")
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(SetupError, match=re.escape(f"{path.name} is damaged")):
        latest_record(empty_study, rig)


def test_with_no_terminal_it_does_not_wait_for_typing(empty_study):
    assert "--readings FILE" in popout(empty_study, "monitor", ok=False)
