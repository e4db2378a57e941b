"""The live view and the replay, against records whose course is known."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from console_page import Client
from popout.console.live import Follower
from popout.console.tails import Tail
from popout.runner.inbox import inbox_file
from popout.sessions.participant import Participant, participants
from popout.sessions.record import Record


@given(st.lists(st.sampled_from([b"\n", b"a", b"bc\nd", b"", b"\r\n\n"])))
def test_a_tail_gives_each_whole_line_once_however_it_was_written(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "tailed"
    path.unlink(missing_ok=True)
    tail, read = Tail(path), b""
    for piece in pieces:
        with path.open("ab") as file:
            file.write(piece)
        read += tail.read()
        assert read == b"".join(path.read_bytes().rpartition(b"\n")[:2])


def test_a_tail_far_behind_skips_to_whole_recent_lines(tmp_path):
    (tmp_path / "log").write_bytes(b"one\ntwo\nthree\nfo")
    assert Tail(tmp_path / "log", backlog_bytes=10).read() == b"three\n"


def rewrite(record, folder, step_us=100_000):
    """Write a record again in the order of its time, and yield after each step."""
    lines = [
        (json.loads(line)["host_us"], "events.jsonl", line)
        for line in record.events_file.read_bytes().splitlines(keepends=True)
    ]
    shutil.copytree(record.folder, folder, ignore=shutil.ignore_patterns("*.tsv", "*.jsonl"))
    samples = []
    for path in record.gaze_files():
        header, *rows = path.read_bytes().splitlines(keepends=True)
        (folder / "gaze" / path.name).write_bytes(header)
        samples += [(int(row.split(b"\t")[3]), f"gaze/{path.name}", row) for row in rows]
    now_us = lines[0][0]
    while lines:
        now_us += step_us
        for queue in (lines, samples):
            while queue and queue[0][0] <= now_us:
                _, name, line = queue.pop(0)
                with (folder / name).open("ab") as file:
                    file.write(line)
        yield now_us


def test_the_live_view_follows_a_participant_from_session_to_session(short_study, tmp_path):
    source = Participant.find(short_study, "simulated", "P07")
    follower, views = Follower(Participant(tmp_path)), {}
    assert follower.advance() is None
    for record in source.records()[:2]:
        for now_us in rewrite(record, tmp_path / record.folder.name):
            if (session := follower.advance()) and (view := session.view())["phase"] == "image":
                views.setdefault((view["session"], view["trial"]["trial"]), []).append(view)
                assert now_us - view["gaze_host_us"] < 60_000
        assert follower.advance() is None
    assert follower.previous.session == "training"

    outcomes = set()
    for record in source.records()[:2]:
        for trial in record.trials:
            first, *_, last = views[record.session, trial.trial]
            outcomes.add(trial.outcome)
            assert last["trial"]["stimulus"] == trial.stimulus and last["done"] == trial.trial
            assert last["shown_s"] == pytest.approx(trial.shown_ms / 1000, abs=0.17)
            if trial.outcome == "found":
                assert first["dwell"] < 0.15 and last["dwell"] > 0.85
            elif trial.trigger_box_px is None:
                assert last["dwell"] is None
    assert "found" in outcomes
    assert views["1", 1][0]["left_s"] > views["1", 6][0]["left_s"] == 0


def test_a_crashed_sitting_is_not_shown_as_the_new_one(used_study):
    person = Participant.find(used_study, "simulated", "P07")
    events = Record(person.session_folder("2")).events_file
    events.write_bytes(b"".join(events.read_bytes().partition(b'"trial_end"')[:2]))
    follower = Follower(person, since_ns=events.stat().st_mtime_ns)
    assert follower.advance() is None
    with events.open("ab") as file:
        file.write(b'\n{"n": 900, "event": "resumed", "host_us": 1}\n')
    view = follower.advance().view()
    assert (view["session"], view["phase"], view["done"]) == ("2", "starting", 1)


def test_text_is_taken_only_while_a_prompt_allows_typing(used_study):
    person, client = Participant.find(used_study, "simulated", "P07"), Client(used_study)
    events, inbox = Record(person.session_folder("2")).events_file, inbox_file(used_study, person)
    events.write_bytes(
        events.read_bytes().partition(b'"trial_end"')[0].rpartition(b"\n")[0] + b"\n"
    )
    inbox.touch()
    note = "people/simulated/P07/commands", {"name": "note", "text": "a cough"}
    with used_study.lock(person.lock_name):
        assert "only while" in client.post(*note).text
        with events.open("ab") as file:
            file.write(b'{"n": 900, "event": "prompt", "host_us": 1, "typing": true}\n')
        assert client.post(*note).status_code == 200
    assert inbox.read_bytes() == b'["note", "a cough"]\n'


def test_a_replay_completes_the_dwell_where_the_session_did(short_study):
    client, found = Client(short_study), 0
    for person in participants(short_study, "simulated"):
        record, path = person.records()[1], f"people/simulated/{person.id}/sessions/1"
        for trial in record.trials:
            played = client.get(f"{path}/trials/{trial.trial}").json
            assert played["time_ms"][-1] == pytest.approx(trial.shown_ms, abs=80)
            if trial.outcome == "found":
                found += 1
                full_ms = played["time_ms"][played["dwell"].index(1)]
                assert full_ms == pytest.approx(trial.dwell_end_ms, abs=5)
                assert trial.trigger_box_px.contains(*played["trails"][trial.eye][-1])
            assert client.get(f"{path}/images?stimulus={trial.stimulus}").mimetype == "image/png"
        first = client.get(path).json["validations"][0]
        assert client.get(f"{path}/validations/{first['n']}").data.startswith(b"\x89PNG")
    assert found


@pytest.mark.parametrize("last_event", [b'"image_due"', b'"onset"'])
def test_a_trial_cut_by_a_crash_can_be_replayed(used_study, last_event):
    events = used_study.tree("simulated") / "sub-P07" / "ses-1" / "events.jsonl"
    whole = events.read_bytes()
    events.write_bytes(whole[: whole.index(b"\n", whole.index(last_event))])
    played = Client(used_study).get("people/simulated/P07/sessions/1/trials/1").json
    assert played["trial"]["outcome"] == "interrupted"
    assert bool(played["time_ms"]) == (last_event == b'"onset"')
