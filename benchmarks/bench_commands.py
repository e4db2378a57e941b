"""Every command and public function, on a usual input and on ten times as much."""

import shutil
import subprocess
import sys

import numpy as np

import popout
from bench_analysis import recorded_s
from measure import Result, best_s, new_study, run_popout

RIGS = ((1920, 1080, 40, 144, 500), (2560, 1440, 55, 240, 2000))  # px, px, px/deg, Hz, Hz


def growth(name, small_s, large_s):
    detail = f"{small_s:.3g} s, then {large_s:.3g} s"
    return Result(f"{name}, time for ten times the input", large_s / small_s, "x", None, 10, detail)


def start_up():
    def python(*arguments):
        command = [sys.executable, *arguments]
        return best_s(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))

    pandas_s = python("-c", "import pandas")
    for name, arguments in (
        ("`--help`", ["-m", "popout", "--help"]),
        ("`import popout`", ["-c", "import popout"]),
    ):
        ours_s = python(*arguments)
        detail = f"{ours_s:.2f} s and {pandas_s:.2f} s"
        yield Result(f"{name}, against importing pandas", ours_s / pandas_s, "x", None, 1, detail)


def commands():
    times_s = {}
    with new_study() as study:
        run_popout(study, "stimuli", "generate", "--seed", 77)
        for count in (3, 30):
            shutil.rmtree(study.tree("simulated"), ignore_errors=True)
            dry_run = run_popout(study, "dry-run", "--participants", count, "--no-report")
            times_s.setdefault("`dry-run`", []).append(dry_run.wall_s)
            for name, *arguments in (
                ["verify"],
                ["tune"],
                ["export", study.root / f"bids{count}"],
                ["score", "spectral-residual", "--no-battery"],
            ):
                cost = run_popout(study, name, *arguments, "--data", "simulated")
                times_s.setdefault(f"`{name}`", []).append(cost.wall_s)
            loading_s = best_s(lambda: popout.load_study(study.root, "simulated").fixations, 1)
            times_s.setdefault("`load_study`", []).append(loading_s)
    for name, (small_s, large_s) in times_s.items():
        yield growth(f"{name}, 3 participants", small_s, large_s)


def functions():
    rng = np.random.default_rng(5)
    time_ms = np.arange(3_000_000) / 2
    x_px = rng.normal(0, 0.5, len(time_ms)) + 500 * (time_ms // 400 % 2)
    for name, work in (
        (
            "`first_dwell`",
            lambda n: popout.first_dwell(time_ms[:n], x_px[:n], x_px[:n], (-9, -9, 9, 9)),
        ),
        (
            "`label_samples`",
            lambda n: popout.label_samples(time_ms[:n], x_px[:n] / 40, x_px[:n] / 80),
        ),
    ):
        times_s = (best_s(lambda: work(count), 3) for count in (300_000, 3_000_000))  # noqa: B023
        yield growth(f"{name}, 300,000 samples", *times_s)


def other_rigs():
    for width_px, height_px, px_per_deg, refresh_hz, rate_hz in RIGS:
        with new_study() as study:
            (study.root / "calibration" / "wide.yaml").write_text(
                f"{{tracker: smi, width_px: {width_px}, height_px: {height_px}, width_mm: 530, "
                f"height_mm: 298, distance_mm: 650, px_per_deg: {px_per_deg}, "
                f"refresh_hz: {refresh_hz}, sample_rate_hz: {rate_hz}}}",
                encoding="utf-8",
            )
            costs = {
                name: run_popout(study, *name.split(), *arguments)
                for name, *arguments in (
                    ["stimuli generate", "--rig", "wide", "--seed", width_px],
                    ["stimuli check"],
                    ["dry-run", "--rig", "wide", "--rate", rate_hz, "--no-report"],
                    ["verify"],
                    ["analyse", "--data", "simulated"],
                    ["tune", "--data", "simulated"],
                    ["export", study.root / "bids", "--data", "simulated"],
                )
            }
            yield Result(
                f"`dry-run`, {width_px} x {height_px} at {refresh_hz} Hz, gaze at {rate_hz} Hz",
                recorded_s(study) / costs["dry-run"].wall_s,
                "x real time",
                detail="; ".join(f"`{name}` {cost.wall_s:.1f} s" for name, cost in costs.items()),
            )


def run():
    for part in (start_up, functions, commands, other_rigs):
        yield from part()
