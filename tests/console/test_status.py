import os
import shutil

import pytest
from click.testing import CliRunner

from popout.cli.commands.init import command as init
from support import popout


def status(study, **keywords):
    return popout(study, "status", "--data", "simulated", **keywords)


def row(output, name):
    return next(
        " ".join(line.split()) for line in output.splitlines() if line.startswith(f"{name} ")
    )


def test_it_gives_each_sessions_progress_and_imports_nothing_heavy(short_study):
    output = status(short_study, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    assert "2 participants" in output
    assert row(output, "P07").endswith("3/3 usable 6/6 usable 6/6 usable")
    imported = {line.split()[-1] for line in output.splitlines() if line.startswith("import time")}
    assert "popout.sessions.roster" in imported
    assert not imported & {"numpy", "pandas", "pydantic", "pyarrow"}


def test_an_empty_tree_points_to_the_others(short_study):
    output = popout(short_study, "status")
    assert "No participants in sessions/recorded" in output
    assert "sessions/simulated has 2" in output


def test_it_tells_unfinished_sessions_and_who_is_running(used_study):
    folder = used_study.tree("simulated") / "sub-P07"
    shutil.rmtree(folder / "ses-2")
    events = folder / "ses-1" / "events.jsonl"
    events.write_bytes(b"".join(events.read_bytes().partition(b'"trial_end"')[:2]))
    with used_study.lock("run-simulated-p07"):
        output = status(used_study)
    assert row(output, "P07").endswith("1/6 unfinished not begun running now")
    assert "running" not in row(output, "P071")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("participant.json", b"{"),
        ("participant.json", b'{"format_version": 1}'),
        ("ses-1/session.json", b'{"format_version": 99}'),
        ("ses-1/events.jsonl", b'\xff\n{"n": 2, "event": "key", "host_us": 1}\n'),
        ("ses-1/events.jsonl", b'{"n": 1, "event": "closed", "host_us": 1, "verdict": 3}\n'),
    ],
)
def test_a_damaged_record_is_named_and_hides_nothing_else(used_study, name, content):
    (used_study.tree("simulated") / "sub-P07" / name).write_bytes(content)
    output = status(used_study)
    assert "! P07" in output
    assert row(output, "P07").endswith("6/6 usable")
    assert row(output, "P071").count("usable") == 3


def test_init_says_when_the_folder_is_a_study_already(tmp_path):
    first, second = (CliRunner().invoke(init, [str(tmp_path / "é 1")]).output for _ in range(2))
    assert "popout dry-run" in first and "a study folder already" in second
