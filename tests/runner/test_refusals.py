"""What ``run`` asks for before it records a person. Its tracker never connects."""

import pytest

from popout.sessions.enrolment import plan_visit
from popout.sessions.participant import Participant
from support import installed, popout

PLUG_IN = """
from popout.errors import TrackerError
from popout.runner.ports import Tracker

class Unplugged(Tracker):
    def connect(self):
        raise TrackerError("The plug-in is unplugged. Plug it in.")
    def drain(self):
        return []
    def read_clock(self):
        return None
"""


@pytest.fixture
def run(study, tmp_path):
    (tmp_path / "unplugged.py").write_text(PLUG_IN, encoding="utf-8")
    rig_file = study.rig_files()["smi-red"]
    rig_file.write_text(
        rig_file.read_text("utf-8").replace("tracker: smi", "tracker: plug"), "utf-8"
    )
    env = installed(tmp_path, "plug = unplugged:Unplugged")
    env.pop("DISPLAY", None)
    return lambda *arguments: popout(study, "run", "--participant", *arguments, ok=False, env=env)


def enrol(study, name):
    visit = plan_visit(study, Participant.at(study, "recorded", name), study.rig(), [])
    visit.begin_session("training", dict.fromkeys(("screen", "software", "monitor")))


def test_all_problems_come_at_once_and_nobody_is_enrolled(run, study):
    output = run("p1", "--consent", "--reason", "no reason excuses a dead tracker")
    for row in ("FAIL  Monitor record", "FAIL  Window", "The plug-in is unplugged"):
        assert row in output
    assert not study.tree("recorded").exists()
    assert not study.tree("simulated").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["p1"], "Add --consent"),
        (["p1", "--skip-calibration"], "Only the mouse rig"),
        (["p1", "--type", "4"], "needs --pilot"),
        (["../p1"], "cannot be an ID"),
        (["p1", "--consent", "--session", "2"], "session order (training is not finished)"),
    ],
)
def test_refusals(run, arguments, message):
    assert message in run(*arguments)


def test_the_settings_freeze_with_the_first_real_participant(run, study):
    enrol(study, "p1")
    assert "changed settings" not in run("p2", "--consent")
    text = study.protocol_file.read_text(encoding="utf-8")
    study.protocol_file.write_text(text.replace("dwell_ms: 1000", "dwell_ms: 800"), "utf-8")
    output = run("p2", "--consent")
    assert "protocol.dwell.dwell_ms was '1000' and is now '800'" in output
    assert "reason for: changed settings" in output
    assert "changed settings" not in run("p2", "--consent", "--pilot")
    output = run("P1")
    assert "not used: p1 keeps the old" in output
    assert "changed settings" not in output


def test_nobody_can_take_the_rig_from_a_participant(run, study):
    with study.lock("run-pilot-p7"):
        assert "p7 is being recorded" in run("p1", "--consent")
        assert "p7 is being recorded" in run("m1", "--rig", "mouse")
        assert "p7 is being recorded" in popout(study, "dry-run", "--watch", ok=False)
