"""Ten minutes from each stand-in tracker, both at once and in real time."""

import multiprocessing
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

import standin_eyelink
from measure import Result
from popout.devices.eyelink import EyeLinkTracker
from popout.devices.smi import SmiTracker
from popout.gaze.clock import ClockFit
from popout.runner.ports import host_us
from popout.sessions.gaze_log import GazeWriter, read_gaze
from standin_gaze import Planted
from standin_smi import iview_x
from tracker_bench import make_rig

FRAME_US = 16_667
FRAMES_PER_TRIAL, ONSET_FRAME = 420, 120  # a blank of 2 s, then 5 s of image
RATES_HZ = {"SMI": 500, "EyeLink": 2000}
GAZE = {"noise_deg": 0.1, "blink_every": 2000}


def run(minutes=10):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for results in pool.map(measure, RATES_HZ, [minutes] * 2):
            yield from results


def open_tracker(stack, kind, folder):
    if kind == "SMI":
        server = stack.enter_context(iview_x(folder, rate_hz=RATES_HZ[kind], **GAZE))
        rig = make_rig("smi", server.options, RATES_HZ[kind])
        return SmiTracker(rig, rig.screen), Planted().latency_us / 1000
    os.environ.update(standin_eyelink.environment(folder, **GAZE))
    sys.modules["pylink"] = standin_eyelink.load()
    rig = make_rig("eyelink", standin_eyelink.OPTIONS, RATES_HZ[kind])
    return EyeLinkTracker(rig, rig.screen), 0


def peak_mb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def measure(kind, minutes):
    frames, planted = round(minutes * 60e6 / FRAME_US), Planted()
    costs_us, errors_us = np.ones(frames), []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        tracker, latency_ms = open_tracker(stack, kind, folder)
        stack.enter_context(closing(tracker)).connect()
        writer, clock = GazeWriter(folder / "0001.tsv", 1), ClockFit(latency_ms)
        tracker.begin_file("benchmark")
        tracker.start()
        start_us = host_us()
        for frame in range(frames):
            time.sleep(max(0, start_us + frame * FRAME_US - host_us()) / 1e6)
            now_us, cpu_ns = host_us(), time.process_time_ns()
            writer.append(tracker.drain(), frame, now_us)
            costs_us[frame] = (time.process_time_ns() - cpu_ns) / 1000
            if frame % FRAMES_PER_TRIAL == 0 and (pair := tracker.read_clock()):
                clock.add(pair)
            elif frame % FRAMES_PER_TRIAL == ONSET_FRAME:
                errors_us.append(abs(clock.tracker_us(now_us) - planted.tracker_us(now_us)))
            if frame == frames // 10:
                early_mb = peak_mb()
        tracker.stop()
        writer.append(tracker.drain(), frames, host_us())
        writer.file.close()
        late_mb = peak_mb()
        times_us = read_gaze(folder / "0001.tsv").columns["tracker_us"]
    period_us, name = 10**6 // RATES_HZ[kind], f"{kind} stand-in, {RATES_HZ[kind]} Hz"
    first, last = (planted.tracker_us(t) // period_us for t in (start_us, now_us))
    due_us = np.arange(first, last) * period_us
    missing, taken = len(np.setdiff1d(due_us, times_us)), f"{len(due_us):,} in {minutes:g} min"
    memory = f"{early_mb:.1f} MB after the first tenth, {late_mb:.1f} MB at the end"
    onsets = f"{max(errors_us)} μs at worst in {len(errors_us)} onsets, 100 ppm of drift"
    cost = f"median {np.median(costs_us):.0f} μs of CPU"
    cost += ", with the stand-in's own work" if kind == "EyeLink" else ""
    return [
        Result(f"{name}: samples missing", missing, "", at_most=0, detail=taken),
        Result(f"{name}: memory growth", late_mb - early_mb, "MB", at_most=2, detail=memory),
        Result(f"{name}: onset error", max(errors_us) / period_us, "samples", None, 1, onsets),
        Result(
            f"{name}: drain and write, 99th percentile",
            np.percentile(costs_us, 99) / FRAME_US * 100,
            "% of a 60 Hz frame",
            detail=cost,
        ),
    ]
