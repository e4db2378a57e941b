"""One trial: the blank, perhaps a fixation cue, then the image until it is answered or over."""

import gc
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from popout.errors import TrackerError
from popout.gaze.dwell import Dwell, DwellRule, GazePoint
from popout.gaze.samples import Eye, as_logged
from popout.gaze.search import Search
from popout.geometry import Box
from popout.runner.loop import Loop
from popout.runner.scene import Dot, Scene, Shown
from popout.sessions.trials import Trial, is_correct

LATE_FRAME = 1.5  # frames between two flips
TAIL_US = 150_000  # the longest wait for samples that were taken before the image went


@dataclass(frozen=True)
class Viewing:
    """What a trial needs to know besides its image."""

    task: str  # as the record names it
    eye: Eye
    period_us: float


def run_trial(loop: Loop, shown: Shown, viewing: Viewing, next_blank: Scene) -> Trial:
    """Run a trial, and leave ``next_blank`` up. An interruption in the blank leaves no trial."""
    background = shown.entry.background_rgb
    image = Scene(background_rgb=background, stimulus=shown)
    if not (loop.scene.is_blank and loop.scene.background_rgb == background):
        loop.present(Scene(background_rgb=background))
    blank_us = loop.scene_since_us
    loop.log("blank", blank_us, trial=shown.trial, stimulus=shown.entry.id)
    loop.display.prepare(image)
    loop.tracker.begin_trial(shown)
    loop.read_clock()
    loop.hold(loop.protocol.timing.blank_ms)
    loop.await_stream()
    cue_us = _wait_for_fixation(loop, viewing) if loop.protocol.fixation_cue.enabled else None
    showing = _Showing(loop, shown, viewing)
    gc.disable()  # a collection can outlast a frame
    try:
        showing.begin(image, blank_us, cue_us)
        return _watch_to_end(loop, showing, next_blank)
    finally:
        gc.enable()


def _watch_to_end(loop: Loop, showing: "_Showing", next_blank: Scene) -> Trial:
    try:
        showing.watch()
    except TrackerError as error:
        loop.lose_tracker(error)
    except Exception:
        with suppress(Exception):  # the first fault is the one to report
            showing.end(next_blank)
        raise
    return showing.end(next_blank)


def _wait_for_fixation(loop: Loop, viewing: Viewing) -> int:
    """Show a dot at the centre until gaze has rested on it, and return when it appeared."""
    protocol, screen = loop.protocol, loop.display.screen
    style, cue = protocol.calibration, protocol.fixation_cue
    dot = Dot(*screen.centre_px, screen.deg_to_px(style.dot_deg), style.dot_rgb)
    loop.present(Scene(background_rgb=loop.scene.background_rgb, dot=dot))
    loop.log("screen", name="cue")
    rule = DwellRule.of(protocol.dwell.model_copy(update={"dwell_ms": cue.hold_ms}))
    within = Box(0, 0, screen.deg_to_px(cue.radius_deg), 0)  # a circle, as a range of distances
    rest = Dwell(within, rule, viewing.period_us, loop.clock.tracker_us(loop.now_us))
    alert_us: float = loop.now_us + protocol.alerts.long_search_ms * 1000 / 3
    while True:
        loop.check()
        points = as_logged(loop.samples, viewing.eye)
        distances = [(t, math.hypot(x - dot.x_px, y - dot.y_px), 0.0) for t, x, y in points]
        if rest.feed(distances) or loop.skip_wanted():
            return loop.scene_since_us
        if loop.now_us > alert_us:
            alert_us = math.inf
            loop.log("alert", kind="cue", text="Gaze does not reach the cue. Recalibrate, or skip.")
        loop.tick()


class _Showing:
    """The image's time on screen."""

    def __init__(self, loop: Loop, shown: Shown, viewing: Viewing) -> None:
        self._loop, self._shown, self._viewing = loop, shown, viewing
        self._outcome = "interrupted"
        self._key_ms: float | None = None
        self._search: Search | None = None
        self._frames = self._late_frames = self._valid = 0
        self._last_seq = loop.gaze.next_seq - 1

    def begin(self, image: Scene, blank_us: int, cue_us: int | None) -> None:
        loop, shown, entry = self._loop, self._shown, self._shown.entry
        box = shown.trigger_box_px
        due = loop.log(
            "image_due",
            trial=shown.trial,
            block=shown.block,
            stimulus=entry.id,
            task=self._viewing.task,
            type=entry.type,
            subtype=entry.subtype,
            level=entry.level,
            target_present=entry.target_box is not None,
            discriminable=entry.discriminable,
            eye=self._viewing.eye,
            gaze_file=loop.gaze.name,
            first_seq=loop.gaze.next_seq,
            sample_period_us=self._viewing.period_us,
            origin_x_px=shown.origin_px[0],
            origin_y_px=shown.origin_px[1],
            **{f"box_{side}_px": edge for side, edge in (box._asdict() if box else {}).items()},
            image_sha256=entry.image_sha256,
        )
        loop.recorder.sync_events_soon()
        loop.present(image)
        self._onset_us = self._gaze_us = loop.now_us
        self._onset_tracker_us = self._latest_us = loop.clock.tracker_us(loop.now_us)
        onset = loop.log(
            "onset",
            trial=shown.trial,
            frame=loop.frame,
            onset_host_us=loop.now_us,
            onset_tracker_us=self._onset_tracker_us,
            blank_ms=((cue_us or loop.now_us) - blank_us) / 1000,
            cue_ms=cue_us and (loop.now_us - cue_us) / 1000,
        )
        self._told = [due, onset]
        if box:
            period_us, onset_us = self._viewing.period_us, self._onset_tracker_us
            self._search = Search(box, loop.protocol, entry.px_per_deg, period_us, onset_us)

    def watch(self) -> None:
        """Return when the next flip must remove the image."""
        loop, protocol, searching = self._loop, self._loop.protocol, self._shown.task == "search"
        timing, alerts = protocol.timing, protocol.alerts
        limit_ms = timing.search_limit_ms if searching else timing.free_viewing_ms
        deadline_us = self._onset_us + (limit_ms or math.inf) * 1000
        long_us = self._onset_us + (alerts.long_search_ms if searching else math.inf) * 1000
        no_gaze_us: float = alerts.no_gaze_ms * 1000
        loop.tracker.mark_onset(self._shown, self._onset_us)
        while True:
            found = self._take_samples()
            if searching and loop.keys:
                self._take_key()
            if found:
                self._outcome = "found"
                return self._linger(timing.hold_after_trigger_ms)
            if self._key_ms is not None:
                self._outcome = "absent_key"
            elif loop.is_last_frame(deadline_us):
                self._outcome = "timed_out" if searching else "viewed"
            elif (loop.keys or loop.commands) and loop.skip_wanted():
                self._outcome = "skipped"
            if self._outcome != "interrupted" or loop.interruption:
                return None
            if loop.now_us > long_us:
                long_us = math.inf
                self._alert("long_search", f"Searching for {alerts.long_search_ms / 1000:g} s.")
            if loop.now_us - self._gaze_us > no_gaze_us:
                no_gaze_us = math.inf
                self._alert("no_gaze", f"The {self._viewing.eye} eye is not seen.")
            self._tick()

    def end(self, next_blank: Scene) -> Trial:
        loop, entry = self._loop, self._shown.entry
        loop.show(next_blank)
        self._tick()
        offset_us, offset_frame = loop.now_us, loop.frame
        offset_tracker_us = loop.clock.tracker_us(offset_us)
        findings: dict[str, Any] = {}
        if self._search:
            findings = self._search.findings(gave_up=self._outcome == "absent_key")
        try:
            self._finish_on_tracker(offset_us, offset_tracker_us)
            loop.recorder.sync_gaze()
        finally:  # whatever goes wrong now, the trial has its outcome
            due = (offset_us - self._onset_us) / self._viewing.period_us
            answerable = self._shown.task == "search"
            end = loop.log(
                "trial_end",
                offset_us,
                trial=self._shown.trial,
                frame=offset_frame,
                outcome=self._outcome,
                shown_ms=(offset_us - self._onset_us) / 1000,
                correct=is_correct(self._outcome, bool(self._search), entry.discriminable)
                if answerable
                else None,
                key_ms=self._key_ms,
                **findings,
                frames=self._frames,
                late_frames=self._late_frames,
                loss_share=round(max(1 - self._valid / max(math.floor(due), 1), 0.0), 4),
                last_seq=self._last_seq,
                offset_tracker_us=offset_tracker_us,
                seal=loop.gaze.seal,
            )
        loop.recorder.sync_events()
        if findings.get("near_miss"):
            self._alert("near_miss", "A long look just missed the target. Consider recalibrating.")
        return loop.recorder.add_trial([*self._told, end])

    def _finish_on_tracker(self, offset_us: int, offset_tracker_us: int) -> None:
        """Tell the tracker, and wait for the trial's last samples, which are still on their way."""
        loop = self._loop
        try:
            if loop.streaming:
                loop.tracker.end_trial(self._shown, self._outcome, offset_us)
        except TrackerError as error:
            loop.lose_tracker(error)
        while True:
            points = as_logged(loop.samples, self._viewing.eye)
            self._count([point for point in points if point[0] <= offset_tracker_us])
            arrived = points and points[-1][0] > offset_tracker_us
            if arrived or not loop.streaming or loop.now_us - offset_us > TAIL_US:
                return
            loop.tick()

    def _tick(self) -> None:
        loop = self._loop
        previous_us, frame_us = loop.now_us, loop.display.frame_us
        loop.tick()
        self._frames += 1
        if loop.now_us - previous_us > LATE_FRAME * frame_us:
            self._late_frames += 1
            interval_ms = (loop.now_us - previous_us) / 1000
            loop.log("late_frame", trial=self._shown.trial, interval_ms=interval_ms)

    def _take_samples(self) -> bool:
        loop = self._loop
        if not loop.samples:
            return False
        points = as_logged(loop.samples, self._viewing.eye)
        self._last_seq = loop.gaze.next_seq - 1
        self._count(points)
        return self._search.feed(points) if self._search else False

    def _count(self, points: Sequence[GazePoint]) -> None:
        for time_us, x_px, _ in points:
            if time_us > self._latest_us:
                self._latest_us = time_us
                if x_px == x_px:
                    self._valid += 1
                    self._gaze_us = self._loop.now_us

    def _take_key(self) -> None:
        if press := self._loop.pressed(self._loop.protocol.keys.absent, self._onset_us):
            self._key_ms = (press.host_us - self._onset_us) / 1000

    def _linger(self, duration_ms: int) -> None:
        loop = self._loop
        deadline_us = loop.now_us + duration_ms * 1000
        while not (loop.interruption or loop.is_last_frame(deadline_us)):
            self._tick()
            self._take_samples()

    def _alert(self, kind: str, text: str) -> None:
        self._loop.log("alert", kind=kind, trial=self._shown.trial, text=text)
