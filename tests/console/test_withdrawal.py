import shutil

import pytest

from popout.errors import SetupError
from popout.sessions.recorder import Recorder
from popout.sessions.withdrawal import Withdrawal
from support import popout


def withdraw(study, *arguments, ok=True):
    return popout(study, "withdraw", "p07", "--data", "simulated", *arguments, ok=ok)


def files(study):
    paths = (path for path in study.root.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(study.root).as_posix() for path in paths}


def plant(study, contents):
    for name, text in contents.items():
        (study.root / name).parent.mkdir(parents=True, exist_ok=True)
        (study.root / name).write_text(text, encoding="utf-8")


def test_without_a_terminal_it_lists_and_deletes_nothing(used_study):
    before = files(used_study)
    output = withdraw(used_study, ok=False)
    assert "sessions/simulated/sub-P07/" in output and "--yes" in output
    assert files(used_study) == before


def test_it_deletes_what_is_theirs_and_nothing_else(used_study):
    theirs = {
        "results/simulated/report.html": "",
        "results/simulated/tables/trials.csv": "",
        "logs/a.log": "popout dry-run --participant=p07\n",
        "logs/b.log": "Cannot save sub-P07_ses-1.idf",
        ".popout/console/simulated-p07.txt": "",
        ".popout/run-simulated-p07.inbox": "",
    }
    others = {
        "results/pilot/report.html": "",
        "logs/c.log": "popout dry-run --participant P071\n",
        ".popout/run-simulated-p071.inbox": '["note", "came after P07"]',
    }
    plant(used_study, theirs | others)
    recorder = Recorder(used_study.tree("simulated") / "sub-P07" / "ses-1", 0, purpose="fetch")
    recorder.log("tracker_file_begun", 0, name="A1B2C3.EDF")
    recorder.close(0, "fetch")
    kept = {name for name in files(used_study) if "/sub-P07/" not in name} - theirs.keys()

    output = withdraw(used_study, "--yes")
    assert files(used_study) == kept | {"sessions/simulated/withdrawn.txt"}
    assert not (used_study.scratch / "run-simulated-p07.lock").exists()
    assert all(word in output for word in ("Exports", "Backups", "A1B2C3.EDF"))
    assert "Withdrawn: P07." in popout(used_study, "status", "--data", "simulated")
    assert "withdrawn" in popout(used_study, "dry-run", "--participant", "p07", ok=False)


def test_a_number_in_a_log_is_not_taken_for_an_id(empty_study):
    contents = {"logs/a.log": "at 12:07, line 07", "logs/b.log": "popout run --participant 07"}
    plant(empty_study, contents | {"sessions/recorded/sub-07/participant.json": ""})
    paths = Withdrawal.plan(empty_study, "recorded", "07").paths()
    assert [path.name for path in paths] == ["b.log", "sub-07"]


def test_it_refuses_a_running_participant_and_names_the_right_tree(used_study):
    before, plan = files(used_study), Withdrawal.plan(used_study, "simulated", "P07")
    with used_study.lock("run-simulated-p07"):
        assert "being run" in withdraw(used_study, "--yes", ok=False)
        with pytest.raises(SetupError, match="being run"):
            plan.carry_out()
    assert "--data simulated" in popout(used_study, "withdraw", "P07", "--yes", ok=False)
    assert files(used_study) == before


def test_the_same_command_finishes_a_withdrawal_that_was_cut_short(used_study, monkeypatch):
    def in_use(path):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch, pytest.raises(SetupError, match="again to finish"):
        patch.setattr(shutil, "rmtree", in_use)
        Withdrawal.plan(used_study, "simulated", "P07").carry_out()
    assert "cut short" in popout(used_study, "status", "--data", "simulated")
    withdraw(used_study, "--yes")
    assert not (used_study.tree("simulated") / "sub-P07").exists()

    plant(used_study, {"results/simulated/report.html": "made without them"})
    assert "already withdrawn" in withdraw(used_study, "--yes")
    assert (used_study.results("simulated") / "report.html").exists()
    assert (used_study.tree("simulated") / "withdrawn.txt").read_text(encoding="utf-8") == "P07\n"
