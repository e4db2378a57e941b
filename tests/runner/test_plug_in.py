import re
from pathlib import Path

from popout.sessions.participant import Participant
from real_window import session
from support import installed, popout

PAGE = Path(__file__).parents[2] / "docs" / "architecture.md"


def test_the_documented_plug_in_records_a_real_session_with_corrected_gamma(
    study, screen, tmp_path
):
    code, toml = re.findall(r"```(?:python|toml)\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    (tmp_path / "steady_tracker.py").write_text(code, encoding="utf-8")
    env = installed(tmp_path, toml.splitlines()[1].replace('"', ""), screen)
    rig = study.rig_files()["mouse"].read_text("utf-8").replace("tracker: mouse", "tracker: steady")
    (study.root / "calibration/steady.yaml").write_text(f"{rig}correct_gamma: true\n", "utf-8")
    readings = [f"{level},{160 * (level / 255) ** 1.8:.4f}\n" for level in range(0, 256, 15)]
    (tmp_path / "readings.csv").write_text("level,luminance_cd_m2\n" + "".join(readings), "utf-8")
    popout(study, "monitor", "--rig", "steady", "--readings", tmp_path / "readings.csv", env=env)

    person = Participant.at(study, "pilot", "p1")
    options = ["--rig", "steady", "--pilot", "--consent", "--reason", "no vertical sync"]
    options += ["--type", 4, "--trials-per-block", 1, "--set", "free_viewing_ms=200"]
    options += [f"--set={key}_ms=50" for key in ("blank", "move", "settle", "measure")]
    with session(study, env, person, *options) as driver:
        driver.expect("screen", name="welcome")
        corrected = round(255 * (128 / 255) ** (2.2 / 1.8))
        assert driver.screenshot().getpixel((3, 3)) == (corrected,) * 3
        driver.xdotool("key", "space")
        driver.expect("screen", name="seating")
        driver.xdotool("key", "n")
        driver.dismiss("calibration_notice")
        driver.expect("prompt", kind="validation")
        driver.xdotool("key", "F8", "sleep", 0.5, "type", "it stares")
        driver.xdotool("sleep", 0.5, "key", "Return")
        for slide in ("slide", "closing_notice", "done"):
            driver.dismiss(slide)
        assert "failed validation: it stares" in driver.finish()
    (run,) = driver.record.runs
    assert (run["tracker"]["model"], run["gamma_corrected"]) == ("Steady", True)
    assert driver.record.header["monitor"]["rig"] == "steady"
    assert driver.record.named("override")[0]["reason"] == "no vertical sync"
    assert "All is in order" in popout(study, "verify")
