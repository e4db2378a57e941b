import errno
import io

import pytest

from popout.errors import RecordError, TrackerError
from popout.sessions.participant import Participant
from popout.sessions.verdict import read_verdict
from scripted import NOWHERE, Actor, perform

SIZE = "subset.blocks=[size]", "subset.trials_per_block=3"
TWO_BLOCKS = "subset.blocks=[size, contour]", "subset.trials_per_block=1"


def outcomes(record):
    return [trial.outcome for trial in record.trials]


def screens(record):
    return [event["name"] for event in record.named("screen")]


class InSecondImage(Actor):
    """Calls ``act`` once, 200 ms into the second image."""

    acted = False

    def during_image(self, shown, elapsed_ms):
        if shown.trial == 2 and elapsed_ms > 200 and not self.acted:
            self.acted = True
            self.act()


def test_the_whole_calibration_flow_in_order(study):
    record = perform(study, Actor(), *TWO_BLOCKS, calibrate=True)
    assert screens(record) == [
        *("welcome", "seating", "calibration_notice", "calibration", "validation", "slide"),
        *("rest", "drift_check", "slide", "closing_notice", "validation", "done"),
    ]
    assert [len(event["points"]) for event in record.named("validation")] == [12, 12]
    assert [trial.gaze_file for trial in record.trials] == ["0001.tsv", "0002.tsv"]
    assert read_verdict(record).usable


def test_the_better_eye_drives_the_dwell(study):
    actor = Actor()
    actor.errors_px = {"left": 400, "right": 24}
    record = perform(study, actor, *SIZE, calibrate=True)
    assert {(trial.eye, trial.outcome) for trial in record.trials} == {("right", "found")}
    assert read_verdict(record).accuracy_deg == pytest.approx(0.6, abs=0.01)


def test_every_attempt_is_kept_and_an_override_needs_a_reason(study):
    class Poor(Actor):
        def hear(self, event):
            if event["event"] == "prompt":
                assert "accept" not in event["choices"]
                self.press("space")
                self.command("override", "")
                first = sum(e["event"] == "prompt" for e in self.events) == 1
                self.command(*(["recalibrate"] if first else ["override", "thick glasses"]))

    actor = Poor()
    actor.errors_px = {"left": 48, "right": 50}
    record = perform(study, actor, *SIZE, calibrate=True)
    assert [e["purpose"] for e in record.named("validation")] == ["opening", "opening", "closing"]
    verdict = read_verdict(record)
    assert (verdict.usable, verdict.overrides) == (False, ["failed validation: thick glasses"])


def test_drift_offers_a_recalibration(study):
    class Drifts(Actor):
        def hear(self, event):
            if event.get("name") in ("rest", "calibration"):
                self.errors_px["left"] = 80 if event["name"] == "rest" else 0
            if event["event"] == "prompt":
                self.command("recalibrate" if event["kind"] == "drift" else "accept")

    record = perform(study, Drifts(), *TWO_BLOCKS, calibrate=True)
    (check,) = record.named("drift_check")
    assert (check["passed"], check["error_deg"]) == (False, pytest.approx(2))
    assert len(record.named("calibration")) == 2


def test_escape_hides_the_image_at_once_and_it_is_not_shown_again(study):
    class Escapes(InSecondImage):
        def act(self):
            self.press("escape")

    record = perform(study, Escapes(), *SIZE)
    assert outcomes(record) == ["found", "interrupted", "found"]
    (key,) = [event for event in record.named("key") if event["key"] == "escape"]
    assert record.named("trial_end")[1]["host_us"] - key["host_us"] < 17_000


@pytest.mark.parametrize(("choice", "rows"), [("resume", 3), ("skip", 2), ("recalibrate", 3)])
def test_a_trial_paused_in_its_blank_leaves_no_row(study, choice, rows):
    class Pauses(Actor):
        def hear(self, event):
            paused = any(e["event"] == "paused" for e in self.events)
            if event["event"] == "blank" and event["trial"] == 2 and not paused:
                self.command("pause")
            elif event["event"] == "prompt":
                self.command(choice if event["kind"] == "pause" else "accept")

    record = perform(study, Pauses(), *SIZE, calibrate=True)
    assert outcomes(record) == ["found"] * rows
    assert len(record.named("calibration")) == 1 + (choice == "recalibrate")


def test_what_is_typed_in_a_pause_is_ignored_and_not_spelt_out(study):
    class Types(InSecondImage):
        def act(self):
            self.command("pause")

        def hear(self, event):
            if event["event"] == "prompt":
                for key in ("a", "n", "space", "escape", "return"):
                    self.press(key)
                self.command("note", "sneezed")
            elif event["event"] == "note":
                self.press("f2")

    record = perform(study, Types(), *SIZE)
    assert outcomes(record) == ["found", "interrupted", "found"]
    assert [event["choice"] for event in record.named("answer")] == ["resume"]
    assert {e["key"] for e in record.named("key")} == {"space", "n", "escape", "other", "f2"}


def test_quitting_saves_the_trackers_file_and_the_session_continues_later(study):
    class Quits(InSecondImage):
        def act(self):
            self.command("quit")

    actor = Quits()
    first = perform(study, actor, *SIZE, calibrate=True)
    assert (actor.cause, actor.saved, first.completed) == ("quit", ["file1"], False)
    record = perform(study, Actor(), "dwell_ms=200", calibrate=True)
    assert outcomes(record) == ["found", "interrupted", "found"]
    assert record.trials[2].dwell_end_ms > 1000  # the saved settings hold
    assert len(record.named("calibration")) == 2
    assert any("dwell_ms" in change for change in record.runs[1]["changes"])


@pytest.mark.parametrize("silently", [True, False])
def test_a_lost_tracker_pauses_reconnects_and_recalibrates(study, silently):
    class Unplugged(InSecondImage):
        connections = 0

        def act(self):
            self.streaming = False
            if not silently:
                raise TrackerError("The link is down.")

        def connect(self):
            self.connections += 1
            if self.connections == 2:
                raise TrackerError("Still down.")
            return super().connect()

    actor = Unplugged()
    record = perform(study, actor, *SIZE, calibrate=True)
    assert outcomes(record) == ["found", "interrupted", "found"]
    first, second = (event["text"] for event in record.named("tracker_lost"))
    assert ("sent nothing" if silently else "link is down") in first
    assert second == "Still down."
    assert (len(record.named("calibration")), actor.saved) == (2, ["file1", "file2"])


def test_a_fault_in_mid_trial_leaves_a_record_that_continues(study):
    class Breaks(InSecondImage):
        def act(self):
            raise ZeroDivisionError

    actor = Breaks()
    with pytest.raises(ZeroDivisionError):
        perform(study, actor, *SIZE)
    assert (actor.saved, actor.scene.is_blank) == (["file1"], True)
    assert outcomes(perform(study, Actor())) == ["found", "interrupted", "found"]


@pytest.mark.parametrize("room_bytes", [0, 7, 300])
def test_a_full_disk_stops_plainly_and_the_session_continues(study, monkeypatch, room_bytes):
    class FullDisk(io.FileIO):
        room = None

        def write(self, data):
            if FullDisk.room is None:
                return super().write(data)
            if not FullDisk.room:
                raise OSError(errno.ENOSPC, "No space left on device")
            written = super().write(data[: FullDisk.room])
            FullDisk.room -= written
            return written

    class Fills(InSecondImage):
        def act(self):
            FullDisk.room = room_bytes

    def open_log(path, mode="r", buffering=-1, **others):
        return FullDisk(path, mode) if buffering == 0 else open(path, mode, **others)  # noqa: PTH123

    actor = Fills()
    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.open", open_log)
        patch.setattr(
            "pathlib.Path.read_text", lambda path, encoding: path.read_bytes().decode(encoding)
        )
        with pytest.raises(RecordError, match=r"No space left.*same command"):
            perform(study, actor, *SIZE)
    assert actor.saved == ["file1"]
    assert outcomes(Participant.at(study, "simulated", "a1").records()[0])[0] == "found"
    assert outcomes(perform(study, Actor())) == ["found", "interrupted", "found"]


def test_training_gives_feedback_and_repeats_until_both_answers_were_made(study):
    class SlowLearner(Actor):
        def look(self, shown, elapsed_ms):
            return super().look(shown, elapsed_ms) if shown.trial > 8 else NOWHERE

        def during_image(self, shown, elapsed_ms):
            if elapsed_ms > 1800:
                self.press("n")

    record = perform(study, SlowLearner(), session="training")
    assert outcomes(record).index("found") == len(record.trials) - 1 >= 8
    assert screens(record).count("feedback") == len(record.trials)
    assert screens(record).count("training_again") == 1


def test_the_operator_can_end_the_training(study):
    class MovesOn(Actor):
        def during_image(self, shown, elapsed_ms):
            self.press("escape")

        def hear(self, event):
            if event["event"] == "prompt":
                self.press("f8")

    record = perform(study, MovesOn(), session="training")
    assert (record.completed, outcomes(record)) == (True, ["interrupted"])


def test_a_tracker_that_falls_silent_in_the_blank_costs_no_image(study):
    class Silent(Actor):
        def hear(self, event):
            super().hear(event)
            if event["event"] == "blank" and event["trial"] == 2 and self.files == 1:
                self.stall_us = event["host_us"] + 300_000

        def drain(self):
            stalled = self.files == 1 and self.display.now_us() > getattr(self, "stall_us", 1e99)
            return [] if stalled else super().drain()

    record = perform(study, Silent(), *SIZE)
    assert (outcomes(record), len(record.named("tracker_lost"))) == (["found"] * 3, 1)


def test_going_on_after_a_failed_drift_check_shows_in_the_verdict(study):
    class Drifts(Actor):
        def hear(self, event):
            super().hear(event)
            if event.get("name") in ("rest", "slide"):
                self.errors_px["left"] = 80 if event["name"] == "rest" else 0

    verdict = read_verdict(perform(study, Drifts(), *TWO_BLOCKS, calibrate=True))
    assert not verdict.usable
    assert verdict.overrides[0].startswith("failed drift check: Gaze is 2.00 deg")


def test_a_pause_at_any_screen_leaves_out_no_step_and_repeats_no_calibration(study):
    class Pauses(Actor):
        def hear(self, event):
            closing = event.get("name") == "closing_notice" and "closing" not in asked
            if closing or event["event"] == "onset" or event.get("typing") is False:
                asked.append("closing" if closing else "other")
                self.command("pause")
            elif event["event"] == "prompt":
                assert "closing" not in asked or "recalibrate" not in event["choices"]
                super().hear(event)

        def press(self, key, ago_ms=0):
            if "closing" in asked or self.scene.text != self.closing_text:
                super().press(key, ago_ms)

    asked, actor = [], Pauses()
    actor.closing_text = study.protocol().texts.closing_validation.replace("{continue}", "space")
    record = perform(study, actor, *TWO_BLOCKS, calibrate=True)
    counts = [len(record.named(name)) for name in ("calibration", "drift_check", "validation")]
    assert (counts, len(record.named("paused"))) == ([1, 1, 2], 4)
