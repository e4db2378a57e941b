import os

import pytest

import standin_eyelink
from popout.sessions.participant import Participant
from popout.sessions.record import Record
from popout.sessions.recorder import Recorder
from standin_smi import iview_x
from support import popout
from tracker_bench import make_rig


@pytest.fixture
def records(study):
    subset = "--type", 1, "--trials-per-block", 1
    popout(study, "dry-run", "--participants", 2, *subset, "--no-report")
    people = (Participant.at(study, "simulated", name) for name in ("sim001", "sim002"))
    return [person.session_folder("1") for person in people]


def leave_behind(folder, rig, *names, after_s=0):
    sitting = {k: v for k, v in Record(folder).runs[0].items() if k in ("screen", "tracker")}
    recorder = Recorder(folder, 0, **sitting, rig=rig.model_dump(mode="json"))
    for name in names:
        recorder.log("tracker_file_begun", after_s * 10**6, name=name)
    recorder.close(0, "error")


def fetch(study, participant, *arguments, **options):
    arguments = "fetch", "--participant", participant, "--data", "simulated", *arguments
    return popout(study, *arguments, **options)


def test_each_edf_that_the_host_has_is_fetched_once(study, records, tmp_path):
    host = tmp_path / "host"
    host.mkdir()
    (host / "B.EDF").write_bytes(b"gaze")
    env = {**os.environ, **standin_eyelink.environment(host)}
    leave_behind(records[0], make_rig("eyelink", standin_eyelink.OPTIONS), "A.EDF", "B.EDF")
    assert "another kind" in fetch(study, "sim001", "--rig", "mouse", env=env, ok=False)
    with study.lock("run-recorded-p9"):
        assert "p9 is using the tracker" in fetch(study, "sim001", env=env, ok=False)
    assert "A.EDF of session 1 is not saved" in fetch(study, "sim001", env=env, ok=False)
    assert Record(records[0]).unsaved_tracker_files == ["A.EDF"]
    assert (records[0] / "vendor" / "B.EDF").read_bytes() == b"gaze"
    assert "no tracker file left" in fetch(study, "sim002", env=env)


def test_iview_x_s_buffer_is_never_saved_under_an_earlier_participant(study, records, tmp_path):
    with iview_x(tmp_path / "pc") as server:
        rig = make_rig("smi", server.options)
        leave_behind(records[0], rig, "first.idf")
        leave_behind(records[1], rig, "second.idf", after_s=5)
        assert "later recording has replaced it" in fetch(study, "sim001", ok=False)
        assert "Check that it is on its PC" in fetch(study, "sim002")
    assert [path.name for path in server.folder.glob("*.idf")] == ["second.idf"]
    assert [Record(folder).unsaved_tracker_files for folder in records] == [["first.idf"], []]
