"""Dry runs, the work in each frame, and memory over a whole session."""

import io
import subprocess
import sys
import time
from collections import Counter
from contextlib import redirect_stdout

import numpy as np
import psutil

from measure import Result, new_study, run_popout
from popout.cli.launch import attended, claim
from popout.devices.observer import Observer
from popout.devices.virtual import VirtualDisplay
from popout.runner.ports import host_us
from popout.runner.sitting import Sitting
from popout.sessions.enrolment import plan_visit
from popout.sessions.participant import Participant


class PacedDisplay(VirtualDisplay):
    """Flips in real time, and notes the time between flips that was not spent waiting."""

    def __init__(self, screen, refresh_hz):
        super().__init__(screen, refresh_hz, 0)
        self.work_us, self.flipped_us, self.scene, self.in_image = [], host_us(), None, False
        self.simulating_us = 0

    def not_counting(self, simulate):
        def timed(*arguments):
            start_us = host_us()
            simulate(*arguments)
            self.simulating_us += host_us() - start_us

        return timed

    def show(self, scene):
        self.scene = scene

    def flip(self):
        if self.in_image:
            self.work_us.append(host_us() - self.flipped_us - self.simulating_us)
        self.simulating_us = 0
        time.sleep((self.frame_us - host_us() % self.frame_us) / 1e6)
        self.flipped_us, self.in_image = host_us(), bool(self.scene and self.scene.stimulus)
        return self.flipped_us


def frame_work_ms(study, name, rate_hz=2000, refresh_hz=60, trials=14):
    """Run search trials in real time, as a session that the console can find and follow.

    Return the work in each frame of an image. The observer's inventing of gaze, which a real
    tracker does on its own PC, is left out; ``bench_trackers`` has the real adapters' draining.
    """
    rig = study.rig("mouse", ["tracker=observer", f"sample_rate_hz={rate_hz}"])
    overrides = ["subset.blocks=[linearity]", f"subset.trials_per_block={trials}", "blank_ms=300"]
    with claim(study, "simulated", name) as person, attended(study, person, True) as desk:
        visit = plan_visit(study, person, rig, overrides)
        display = PacedDisplay(rig.screen, refresh_hz)
        observer = Observer(
            rig, rig.screen, stimuli=visit.stimuli, seed=1, absent_key="n", now_us=host_us
        )
        observer._make_batch = display.not_counting(observer._make_batch)
        with redirect_stdout(io.StringIO()):
            Sitting(
                visit=visit,
                display=display,
                keyboard=observer.keyboard,
                tracker=observer,
                info=observer.connect(),
                operator=desk,
                skip_calibration=True,
            ).run(["1"])
    return np.array(display.work_us) / 1000


def recorded_s(person):
    return sum(r.events[-1]["host_us"] - r.events[0]["host_us"] for r in person.records()) / 1e6


def flips_to_remove(person):
    """Count the found trials by the flips from draining the deciding sample to the image going."""
    counts = Counter()
    for record in person.records():
        files = {path.name: record.gaze(path.name).columns for path in record.gaze_files()}
        for trial, end in zip(record.trials, record.named("trial_end"), strict=True):
            if trial.outcome == "found":
                gaze = files[trial.gaze_file]
                trigger_us = trial.onset_tracker_us + round(trial.dwell_end_ms * 1000)
                counts[end["frame"] - int(gaze["frame"][gaze["tracker_us"] == trigger_us][0])] += 1
    return counts


def memory_growth(study):
    """Return the resident megabytes after session 1's first block, and at most from then on."""
    arguments = "dry-run", "--participant", "long", "--rate", "2000", "--no-report"
    second_block = study.tree("simulated") / "sub-long/ses-1/gaze/0002.tsv"
    command, readings_mb = [sys.executable, "-m", "popout", *arguments], []
    with psutil.Popen(command, cwd=study.root, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            if second_block.exists():
                readings_mb.append(process.memory_info().rss / 1e6)
            time.sleep(0.05)
    return readings_mb[0], max(readings_mb)


def run():
    with new_study() as study:
        run_popout(study, "stimuli", "generate")
        for name, target, options in (
            ("50 Hz", 400, []),
            ("2000 Hz, 144 Hz screen", None, ["--rate", 2000, "--set", "rig.refresh_hz=144"]),
        ):
            person = Participant.at(study, "simulated", "".join(filter(str.isalnum, name)))
            cost = run_popout(study, "dry-run", "--participant", person.id, "--no-report", *options)
            detail = f"{recorded_s(person):.0f} s in {cost.wall_s:.2f} s"
            ratio = recorded_s(person) / cost.wall_s
            yield Result(
                f"`dry-run --no-report`, {name}", ratio, "x real time", target, None, detail
            )
        for refresh_hz in (60, 240):
            work_ms = frame_work_ms(study, f"paced{refresh_hz}", refresh_hz=refresh_hz)
            detail = f"median {np.median(work_ms):.2f} ms, most {work_ms.max():.2f} ms"
            yield Result(
                f"Work per frame at 2000 Hz, {refresh_hz} Hz screen, 99th percentile",
                np.percentile(work_ms, 99),
                "ms",
                at_most=1,
                detail=f"{detail}; {len(work_ms)} frames",
            )
        flips = flips_to_remove(person) + flips_to_remove(
            Participant.at(study, "simulated", "paced60")
        )
        yield Result(
            "From the sample that completes a dwell to the image going, at most",
            max(flips),
            "flip",
            at_most=1,
            detail=f"{flips.total()} trials",
        )
        first_mb, most_mb = memory_growth(study)
        yield Result(
            "Memory growth after the first block, both sessions at 2000 Hz",
            100 * (most_mb / first_mb - 1),
            "%",
            at_most=10,
            detail=f"{first_mb:.0f} to {most_mb:.0f} MB, on virtual time",
        )
