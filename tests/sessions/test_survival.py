import random
import resource
import shutil
import signal
import subprocess

import pytest

from kills import assert_whole, kill_until_done, written_bytes
from popout.sessions.participant import Participant
from popout.sessions.record import Record
from popout.sessions.verification import verify_record
from popout.stimuli.manifest import StimulusSet
from scripted import Actor, perform
from support import command_line, popout, wait_for


def test_killed_dry_runs_continue_and_lose_nothing(study):
    assert kill_until_done(study, "k1", random.Random(1), 5) >= 2


@pytest.mark.parametrize("limit_kb", [4, 60, 150])
def test_a_file_that_can_grow_no_more_stops_plainly_and_the_run_continues(study, limit_kb):
    arguments = "dry-run", "--participant", "f1", "--no-report", "--type", 12
    stopped = subprocess.run(
        command_line(study, *arguments),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit_kb * 1000,) * 2),
        capture_output=True,
        text=True,
    )
    assert (stopped.returncode, "Cannot write" in stopped.stderr) == (1, True), stopped.stderr
    popout(study, "verify")
    popout(study, *arguments)
    assert_whole(study, Participant.at(study, "simulated", "f1"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_in_good_order_and_a_second_launch_is_refused(study, stop):
    person = Participant.at(study, "simulated", "s1")
    command = command_line(study, "dry-run", "--participant", "s1", "--no-report")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as run:
        wait_for(lambda: written_bytes(person) > 20_000)
        run.send_signal(signal.SIGSTOP)
        try:
            assert "being run right now" in popout(
                study, "dry-run", "--participant", "S1", ok=False
            )
        finally:
            run.send_signal(stop)
            run.send_signal(signal.SIGCONT)
        assert f"Stopped: {stop.name}" in run.communicate()[0].decode()
    assert (run.returncode, person.records()[-1].events[-1]["cause"]) == (1, stop.name)
    assert "Continuing s1" in popout(study, "dry-run", "--no-report")
    assert_whole(study, person)


@pytest.mark.parametrize("last", ["started", "blank", "image_due", "onset", "trial_end", "closed"])
@pytest.mark.parametrize("log", ["events.jsonl", "gaze/0001.tsv", "trials.tsv"])
def test_a_log_cut_at_any_byte_of_its_last_line_continues(study, tmp_path, last, log):
    short = "subset.blocks=[size]", "subset.trials_per_block=3", "blank_ms=200", "dwell_ms=100"
    folder, crashed = Participant.at(study, "simulated", "a1").session_folder("1"), tmp_path / "at"

    class Copies(Actor):
        def hear(self, event):
            if event["event"] == last and event.get("trial", 2) == 2:
                shutil.copytree(folder, crashed)

    perform(study, Copies(rate_hz=50), *short)
    stimuli = StimulusSet.read(study.generated)
    data = (crashed / log).read_bytes() if (crashed / log).exists() else b""
    start = data.rfind(b"\n", 0, -1) + 1
    cuts = list(range(start + 1, len(data) + 1))
    shutil.rmtree(folder)
    shutil.copytree(crashed, folder)
    for cut in cuts:
        (folder / log).write_bytes(data[:cut])
        assert verify_record(Record(folder), stimuli).problems == []
    for cut in cuts[:1] + cuts[-2:]:  # a stub of a line, all but its newline, and all of it
        shutil.rmtree(folder)
        shutil.copytree(crashed, folder)
        (folder / log).write_bytes(data[:cut])
        record = perform(study, Actor(rate_hz=50))
        assert len({trial.stimulus for trial in record.trials}) == len(record.trials) == 3
        assert record.trials[0].outcome == "found"
        assert log == "trials.tsv" or (folder / log).read_bytes().startswith(data[:cut])
