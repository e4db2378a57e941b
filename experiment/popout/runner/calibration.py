"""One flow for every tracker: seating, its own calibration, our validation, and drift checks."""

import math
import random
from functools import partial

from popout.calibration.picture import draw_validation
from popout.calibration.validation import (
    PointResult,
    Validation,
    judge,
    measure_point,
    validation_points,
)
from popout.gaze.samples import EYES, Eye, Sample, as_logged
from popout.geometry import Point
from popout.runner.link import Link
from popout.runner.loop import Loop, Paused
from popout.runner.ports import NativeCalibration
from popout.runner.screens import ask, show_slide, text_scene
from popout.runner.stage import DotStage
from popout.sessions.verdict import DRIFT_OVERRIDE

SEEN_WITHIN_US = 700_000  # longer than a blink, so that the seating screen does not flicker


class Calibrator:
    def __init__(self, loop: Loop, link: Link, area_px: tuple[int, int]) -> None:
        self._loop, self._link, self._area_px = loop, link, area_px

    def seat(self) -> None:
        """Show which eyes are seen, until the participant has found the absent key."""
        loop, key = self._loop, self._loop.protocol.keys.absent
        seen_us: dict[Eye, float] = dict.fromkeys(EYES, -math.inf)
        shown, since_us = "", None
        while not (since_us and loop.pressed(key, since_us)):
            loop.check()
            for eye in EYES:
                if any(not math.isnan(x) for _, x, _ in as_logged(loop.samples, eye)):
                    seen_us[eye] = loop.now_us
            seen = {eye: loop.now_us - seen_us[eye] < SEEN_WITHIN_US for eye in EYES}
            state = "      ".join(
                f"{eye} eye: {'seen' if seen[eye] else 'NOT SEEN'}" for eye in EYES
            )
            if state != shown:
                shown, text = state, f"{loop.protocol.texts.seating}\n\n{state}"
                loop.show(text_scene(loop.protocol, text, awaits_key=key))
            loop.tick()
            since_us = since_us or loop.log("screen", name="seating")["host_us"]

    def calibrate(self) -> Eye:
        """Repeat until the operator accepts or overrides, and return the better eye."""
        loop = self._loop
        while True:
            show_slide(loop, "calibration_notice", loop.protocol.texts.calibration)
            native = self._calibrate_natively()
            if not native.completed:
                choices = {"recalibrate": "Try again", "accept": "Validate all the same"}
                problem = native.details.get("problem", "")
                text = f"The tracker did not complete its calibration. {problem}".strip()
                if ask(loop, "calibration", text, choices).name == "recalibrate":
                    continue
            validation = self._validate("opening")
            if self._accepted(validation):
                eye = validation.eye or "left"
                loop.log("eye", eye=eye)
                return eye

    def drift_is_accepted(self, eye: Eye) -> bool:
        """Measure the error at the centre. Samples are never shifted: the cure is to calibrate."""
        loop, limit_deg = self._loop, self._loop.protocol.calibration.max_drift_deg
        loop.log("screen", name="drift_check")
        point = self._measure(DotStage(loop), loop.display.screen.centre_px)
        error_deg = point.error_deg(eye)
        passed = error_deg is not None and error_deg <= limit_deg
        loop.log("drift_check", eye=eye, error_deg=error_deg, passed=passed, point=point.as_event())
        if passed:
            return True
        text = f"The {eye} eye was not seen at the dot."
        if error_deg is not None:
            text = f"Gaze is {error_deg:.2f} deg from the dot; the limit is {limit_deg:g} deg."
        choices = {"recalibrate": "Recalibrate", "accept": "Go on without"}
        accepted = ask(loop, "drift", text, choices).name == "accept"
        if accepted:
            loop.log("override", what=DRIFT_OVERRIDE, reason=text.removesuffix("."))
        return accepted

    def close(self) -> None:
        show_slide(self._loop, "closing_notice", self._loop.protocol.texts.closing_validation)
        self._validate("closing")

    def _calibrate_natively(self) -> NativeCalibration:
        loop = self._loop
        loop.log("screen", name="calibration")
        self._link.stop()
        result = loop.tracker.calibrate(DotStage(loop))
        loop.log("calibration", completed=result.completed, details=result.details)
        self._link.start()
        loop.check()
        return result

    def _validate(self, purpose: str) -> Validation:
        loop, stage = self._loop, DotStage(self._loop)
        loop.log("screen", name="validation")
        targets = validation_points(loop.display.screen, self._area_px)
        random.Random(loop.frame).shuffle(targets)
        points = [self._measure(stage, target) for target in targets]
        validation = judge(points, loop.protocol.calibration)
        loop.log("validation", purpose=purpose, **validation.as_event())
        loop.recorder.sync_gaze()
        loop.recorder.sync_events()
        return validation

    def _measure(self, stage: DotStage, target_px: Point) -> PointResult:
        loop, measure_ms = self._loop, self._loop.protocol.calibration.measure_ms
        loop.read_clock()
        loop.tracker.message(f"VALIDATION_POINT {target_px[0]:.0f} {target_px[1]:.0f}")
        stage.show_dot(target_px)
        while not stage.tick().settled:
            loop.check()
        samples: list[Sample] = []
        start_us = loop.now_us
        while loop.now_us - start_us < measure_ms * 1000:
            loop.check()
            stage.tick()
            samples += loop.samples
        loop.check()
        expected = (loop.now_us - start_us) / 1e6 * self._link.info.sample_rate_hz
        return measure_point(samples, target_px, loop.display.screen, expected)

    def _accepted(self, validation: Validation) -> bool:
        loop, screen = self._loop, self._loop.display.screen
        picture = draw_validation(validation, screen, round(0.7 * screen.width_px))
        choices = {"accept": "Accept", "recalibrate": "Repeat"}
        if not validation.passed:
            choices = {"recalibrate": "Repeat", "override": "Go on all the same"}
        question = partial(ask, loop, "validation", validation.summary(), choices, [picture])
        try:
            answer = question(participant_may_accept=validation.passed)
        except Paused as pause:  # the result stands, and waits for the operator
            loop.log("paused", cause=str(pause))
            answer = question()
        if answer.name == "override":
            loop.log("override", what="failed validation", reason=answer.text)
        return answer.name != "recalibrate"
