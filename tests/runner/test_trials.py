import pytest

from scripted import LOST, NOWHERE, Actor, perform

SIZE = "subset.blocks=[size]", "subset.trials_per_block=2"
VIEWING = "subset.blocks=[contour]", "subset.trials_per_block=2"
FRAME_MS = 1000 / 60


class Blind(Actor):
    def look(self, shown, elapsed_ms):
        return NOWHERE


@pytest.mark.parametrize("refresh_hz", [59.94, 60, 75, 144, 240])
def test_phases_end_on_the_flip_nearest_their_deadline(study, refresh_hz):
    for trial in perform(study, Actor(), *VIEWING, refresh_hz=refresh_hz).trials:
        assert trial.outcome == "viewed"
        assert trial.blank_ms == pytest.approx(2000, abs=500 / refresh_hz + 0.01)
        assert trial.shown_ms == pytest.approx(5000, abs=500 / refresh_hz + 0.01)


def test_free_viewing_ignores_gaze_and_the_key(study):
    class Eager(Actor):
        def look(self, shown, elapsed_ms):
            return shown.entry.target_box.centre

        def during_image(self, shown, elapsed_ms):
            self.press("n")

    assert [round(t.shown_ms) for t in perform(study, Eager(), *VIEWING).trials] == [5000, 5000]


def test_the_image_is_gone_on_the_flip_after_the_dwell_completes(study):
    record = perform(study, Actor(), *SIZE)
    for trial, end in zip(record.trials, record.named("trial_end"), strict=True):
        gaze = record.gaze(trial.gaze_file).columns
        trigger = gaze["tracker_us"] == trial.onset_tracker_us + round(trial.dwell_end_ms * 1000)
        assert (trial.outcome, end["frame"]) == ("found", gaze["frame"][trigger].item() + 1)
        assert 500 < trial.first_entry_ms == trial.dwell_start_ms <= 510
        assert trial.dwell_end_ms - trial.dwell_start_ms == pytest.approx(1000)
        assert (trial.on_target_at_onset, trial.loss_share) == (False, 0)


def test_gaze_already_on_the_target_counts_from_onset_and_is_flagged(study):
    class Lucky(Actor):
        def look(self, shown, elapsed_ms):
            x, y = shown.trigger_box_px.centre
            return x + 20, y

    trial = perform(study, Lucky(), *SIZE).trials[0]
    assert (trial.on_target_at_onset, trial.start_distance_deg) == (True, 0.5)
    assert 1000 < trial.dwell_end_ms <= 1010


def test_absent_targets_and_targets_that_look_like_distractors(study):
    class GivesUp(Blind):
        def during_image(self, shown, elapsed_ms):
            if elapsed_ms > 300:
                self.press("n")

    blocks = "subset.blocks=[feature-conjunction, size]"
    trials = perform(study, GivesUp(), blocks, "blank_ms=50").trials
    assert {(t.target_present, t.discriminable, t.correct) for t in trials if t.target_present} == {
        (True, True, False),
        (True, False, None),
    }
    assert {t.correct for t in trials if not t.target_present} == {True}
    assert {t.outcome for t in trials} == {"absent_key"}


def test_a_dwell_wins_over_a_key_in_the_same_frame_and_both_are_kept(study):
    class Both(Actor):
        def look(self, shown, elapsed_ms):
            box = shown.trigger_box_px
            self.entered_ms = getattr(self, "entered_ms", elapsed_ms if elapsed_ms > 0 else None)
            if self.entered_ms is None:
                del self.entered_ms
            elif elapsed_ms >= self.entered_ms + 999.9:
                self.press("n")
            return box.centre

    trial = perform(study, Both(), *SIZE, "subset.trials_per_block=1").trials[0]
    assert trial.outcome == "found"
    assert trial.key_ms == pytest.approx(trial.dwell_end_ms, abs=FRAME_MS)


def test_a_key_from_the_blank_does_not_answer(study):
    class Early(Actor):
        def see(self, scene, host_us):
            super().see(scene, host_us)
            if scene.stimulus or scene.is_blank:
                self.press("n", ago_ms=1)

    record = perform(study, Early(), *SIZE)
    assert [trial.outcome for trial in record.trials] == ["found", "found"]
    assert len([event for event in record.named("key") if event["key"] == "n"]) >= 4


def test_a_key_from_before_a_slide_does_not_dismiss_it(study):
    class Early(Actor):
        def see(self, scene, host_us):
            self.scene, self.since_us = scene, host_us
            self.press("space", ago_ms=1)

        def drain(self):
            if self.scene.awaits_key and self.display.now_us() > self.since_us + 3e6:
                self.press("space")
            return super().drain()

    welcome, slide, _ = perform(study, Early(), *SIZE).named("screen")
    assert slide["host_us"] - welcome["host_us"] > 3e6


def test_giving_up_after_a_long_look_just_outside_is_flagged(study):
    class Off(Actor):
        def look(self, shown, elapsed_ms):
            box = shown.trigger_box_px
            return box.right + (10 if shown.trial == 1 else 100), box.centre[1]

        def during_image(self, shown, elapsed_ms):
            if elapsed_ms > 1500:
                self.press("n")

    record = perform(study, Off(), *SIZE)
    assert [trial.near_miss for trial in record.trials] == [True, False]
    assert [(e["kind"], e["trial"]) for e in record.named("alert")] == [("near_miss", 1)]


def test_an_endless_search_alerts_the_operator_who_can_mark_and_skip_it(study):
    class Stuck(Actor):
        def look(self, shown, elapsed_ms):
            return LOST

        def hear(self, event):
            if event.get("kind") == "long_search":
                self.command("mark")
                self.command("skip")

    record = perform(study, Stuck(), *SIZE)
    onset_us = record.trials[0].onset_host_us
    alerts = [(e["kind"], round((e["host_us"] - onset_us) / 1e6)) for e in record.named("alert")]
    assert alerts[:2] == [("no_gaze", 2), ("long_search", 30)]
    assert [(t.outcome, round(t.loss_share, 2)) for t in record.trials] == [("skipped", 1)] * 2
    assert [event["trial"] for event in record.named("mark")] == [1, 2]


def test_a_time_limit_ends_a_search(study):
    trial = perform(study, Blind(), *SIZE, "search_limit_ms=3000").trials[0]
    assert (trial.outcome, round(trial.shown_ms)) == ("timed_out", 3000)


def test_the_image_can_stay_after_the_trigger(study):
    trial = perform(study, Actor(), *SIZE, "hold_after_trigger_ms=800").trials[0]
    assert trial.shown_ms - trial.dwell_end_ms == pytest.approx(800, abs=2 * FRAME_MS)


def test_the_fixation_cue_waits_for_gaze(study):
    class Slow(Actor):
        def drain(self):
            away = self.scene.dot and self.display.now_us() < self.since_us + 900_000
            self.errors_px["left"] = 65 if away else 55  # the radius is 60 px
            return super().drain()

    trial = perform(study, Slow(), *SIZE, "fixation_cue.enabled=true").trials[1]
    assert trial.blank_ms == pytest.approx(2000, abs=FRAME_MS)
    assert trial.cue_ms == pytest.approx(900 + 300, abs=3 * FRAME_MS)


def test_any_type_can_run_under_either_task(study):
    blocks = (
        "families=[[{name: a, type: 4, task: search}], [{name: b, type: 11, task: free_viewing}]]"
    )
    trials = perform(study, Actor(), blocks, "subset.trials_per_block=1").trials
    assert {(t.type, t.outcome) for t in trials} == {(4, "found"), (11, "viewed")}


def test_a_late_frame_is_counted_and_does_not_lengthen_the_image(study):
    class Stalls(Actor):
        def during_image(self, shown, elapsed_ms):
            if shown.trial == 1 and 1000 <= elapsed_ms < 1010:
                self.display.flip()
                self.display.flip()

    record = perform(study, Stalls(), *VIEWING)
    assert [(t.late_frames, round(t.shown_ms)) for t in record.trials] == [(1, 5000), (0, 5000)]
    assert record.named("late_frame")[0]["interval_ms"] == pytest.approx(50, abs=0.01)


def test_each_blank_has_the_colour_of_the_image_that_follows(study):
    class Notes(Actor):
        def see(self, scene, host_us):
            if scene.stimulus:
                pairs.append((self.scene.is_blank and self.scene.background_rgb, scene))
            super().see(scene, host_us)

    pairs = []
    trials = perform(study, Notes(), "subset.blocks=[colour-red]").trials
    assert {blank for blank, _ in pairs} == {(255, 0, 0), (128, 128, 128)}
    assert all(blank == scene.stimulus.entry.background_rgb for blank, scene in pairs)
    assert {round(trial.blank_ms) for trial in trials} == {2000}
