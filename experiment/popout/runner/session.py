"""A session from its welcome to its last slide, through any number of pauses."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

from popout.errors import TrackerError
from popout.gaze.samples import Eye
from popout.runner.calibration import Calibrator
from popout.runner.link import Link
from popout.runner.loop import Loop, Paused
from popout.runner.scene import Scene, Shown
from popout.runner.screens import ask, show_slide, text_scene
from popout.runner.trial import Viewing, run_trial
from popout.sessions.schedule import PlannedBlock
from popout.sessions.trials import Trial
from popout.stimuli.manifest import StimulusSet

MAX_SLIDE_PICTURES = 4
LAST_SLIDE_S = 10  # then the tracker's file is saved without waiting for a key


class Session:
    """What is due is always worked out from the record, so a pause and a crash resume alike."""

    def __init__(
        self,
        loop: Loop,
        link: Link,
        stimuli: StimulusSet,
        blocks: list[PlannedBlock],
        skip_calibration: bool,
    ) -> None:
        self._loop, self._link, self._stimuli, self._blocks = loop, link, stimuli, blocks
        self._calibrator = None if skip_calibration else Calibrator(loop, link, stimuli.size_px)
        self._welcomed = self._seated = False
        self._ready_for: PlannedBlock | None = None  # the block of the latest calibration or check
        self._eye: Eye | None = None  # None while a calibration is due
        #: What "skip" means if a pause comes now: its label, and what it does.
        self._skip: tuple[str, Callable[[], object]] | None = None

    def run(self, last: bool) -> None:
        """Return when the session is complete, or raise ``Stopped``."""
        loop = self._loop
        step: Callable[[], None] | None = self._link.open
        while True:
            try:
                if step:
                    step()
                    step = None
                if not loop.recorder.record.completed:
                    self._advance()
                    loop.log("completed")
                    loop.recorder.sync_events()
                limit_s = LAST_SLIDE_S if last else math.inf
                show_slide(loop, "done", loop.protocol.texts.session_done, limit_s=limit_s)
                return
            except Paused as pause:
                loop.log("paused", cause=str(pause))
                step = self._pause
            except TrackerError as error:
                if last and loop.recorder.record.completed:
                    return
                self._eye, self._seated = None, False
                step = partial(self._link.recover, error)

    def _pause(self) -> None:
        loop = self._loop
        loop.recorder.sync_gaze()
        loop.recorder.sync_events()
        choices = {"resume": "Continue"}
        if self._calibrator and any(map(self._due, self._blocks)):
            choices["recalibrate"] = "Recalibrate"
        choices |= {"skip": self._skip[0]} if self._skip else {}
        answer = ask(loop, "pause", loop.protocol.texts.paused, choices).name
        if answer == "recalibrate":
            self._eye = None
        elif answer == "skip" and self._skip:
            self._skip[1]()

    def _advance(self) -> None:
        loop, self._skip = self._loop, None
        if not self._welcomed:
            show_slide(loop, "welcome", loop.protocol.texts.welcome)
            self._welcomed = True
        for number, block in enumerate(self._blocks, start=1):
            if self._due(block):
                self._get_ready(block)
                self._begin_block(block, number)
                self._run_block(block)
        self._skip = "Skip the closing validation", lambda: self._leave_out("closing validation")
        closed = any(e["purpose"] == "closing" for e in loop.recorder.record.named("validation"))
        # After a restart or a lost link, the calibration that the trials ran on is gone.
        due = self._eye and self._blocks[0].task != "training" and not closed
        if self._calibrator and due and not self._was_left_out("closing validation"):
            self._calibrator.close()
        self._skip = None

    def _get_ready(self, block: PlannedBlock) -> None:
        self._skip = None
        if not self._calibrator:
            self._eye = "left"
            return
        if self._eye and self._ready_for is not block:
            show_slide(self._loop, "rest", self._loop.protocol.texts.rest)
            self._eye = self._eye if self._calibrator.drift_is_accepted(self._eye) else None
        if not self._seated:
            self._calibrator.seat()
            self._seated = True
        self._eye = self._eye or self._calibrator.calibrate()
        self._ready_for = block

    def _begin_block(self, block: PlannedBlock, number: int) -> None:
        loop, texts = self._loop, self._loop.protocol.texts
        trials = loop.recorder.trials
        if trials and trials[-1].gaze_file == loop.gaze.name and trials[-1].block != block.name:
            loop.gaze = loop.recorder.new_gaze_file(loop.now_us)
        loop.log("block", block=block.name, task=block.task, number=number, of=len(self._blocks))
        if block.task == "free_viewing":
            show_slide(loop, "slide", texts.free_viewing)
            return
        if block.task == "training":
            self._skip = "End the training", lambda: self._leave_out("training")
        parts = [texts.training if block.task == "training" else "", block.text, texts.search]
        show_slide(loop, "slide", "\n\n".join(filter(None, parts)), self._slide_pictures(block))

    def _slide_pictures(self, block: PlannedBlock) -> list[Path]:
        entries = (self._stimuli.entries[key] for key in sorted(block.stimuli))
        distinct = {entry.slide_sha256: entry.slide for entry in entries if entry.slide}
        return [self._stimuli.folder / name for name in distinct.values()][:MAX_SLIDE_PICTURES]

    def _run_block(self, block: PlannedBlock) -> None:
        loop, training = self._loop, block.task == "training"
        while due := self._due(block):
            if not training:
                self._skip = "Skip the next image", lambda: loop.log("left_out", stimulus=due[0])
            elif loop.recorder.trials and len(due) == len(block.stimuli):
                show_slide(loop, "training_again", loop.protocol.texts.training_again)
            following = due[0] if training or len(due) == 1 else due[1]
            blank = Scene(background_rgb=self._stimuli.entries[following].background_rgb)
            viewing = Viewing(block.task, self._eye or "left", 1e6 / self._link.info.sample_rate_hz)
            trial = run_trial(loop, self._shown(block, due[0]), viewing, blank)
            self._skip = self._skip if training else None
            loop.check()
            if training:
                self._give_feedback(trial)

    def _shown(self, block: PlannedBlock, key: str) -> Shown:
        loop, entry = self._loop, self._stimuli.entries[key]
        origin_px = loop.display.screen.origin_of(entry.width_px, entry.height_px)
        searched = block.task != "free_viewing"
        box = entry.trigger_box(loop.protocol.dwell.aoi_margin_deg) if searched else None
        return Shown(
            trial=len(loop.recorder.trials) + 1,
            block=block.name,
            task="search" if searched else "free_viewing",
            entry=entry,
            path=self._stimuli.folder / entry.image,
            origin_px=origin_px,
            trigger_box_px=box.moved(*origin_px) if box else None,
        )

    def _give_feedback(self, trial: Trial) -> None:
        loop, texts = self._loop, self._loop.protocol.texts
        if trial.outcome in ("found", "absent_key"):
            right = texts.feedback_found if trial.outcome == "found" else texts.feedback_absent
            loop.present(
                text_scene(loop.protocol, right if trial.correct else texts.feedback_missed)
            )
            loop.log("screen", name="feedback")
            loop.hold(loop.protocol.timing.feedback_ms)

    def _due(self, block: PlannedBlock) -> list[str]:
        record, trials = self._loop.recorder.record, self._loop.recorder.trials
        if block.task == "training":
            return [] if self._training_is_over(block) else self._training_round(block)
        over = {trial.stimulus for trial in trials}
        over.update(event["stimulus"] for event in record.named("left_out"))
        return [key for key in block.stimuli if key not in over]

    def _training_round(self, block: PlannedBlock) -> list[str]:
        return list(block.stimuli[len(self._loop.recorder.trials) % len(block.stimuli) :])

    def _training_is_over(self, block: PlannedBlock) -> bool:
        """It takes one whole round, and at least one dwell and one correct key press."""
        trials = self._loop.recorder.trials
        needed = {bool(self._stimuli.entries[key].target_box) for key in block.stimuli}
        mastered = {trial.target_present for trial in trials if trial.correct}
        done = len(trials) >= len(block.stimuli) and mastered >= needed
        return done or self._was_left_out("training")

    def _leave_out(self, what: str) -> None:
        self._loop.log("override", what=what, reason="the operator moved on")

    def _was_left_out(self, what: str) -> bool:
        return any(event["what"] == what for event in self._loop.recorder.record.named("override"))
