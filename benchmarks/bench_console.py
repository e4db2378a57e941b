"""How soon gaze reaches the console's page, what the page costs a session, and `status`."""

import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from bench_runner import frame_work_ms
from console_page import browser_page, console
from measure import Result, best_s, new_study, run_popout
from popout.runner.ports import host_us

#: At each of the browser's frames during an image: its time, and the newest gaze that it draws.
WATCH = """() => {
  window.frames_seen = [];
  const look = () => {
    const view = document.querySelector('[data-phase=image]')?.dataset;
    if (view?.gazeHostUs) frames_seen.push([performance.now(), Number(view.gazeHostUs)]);
    requestAnimationFrame(look);
  };
  look();
}"""


def page_zero_ms(page):
    """Return the host time of the page's zero. Any error makes the gaze seem older."""
    return min(-page.evaluate("performance.now()") + host_us() / 1000 for _ in range(50))


def followed_session(study):
    """Return the age of the gaze on the page at each of its frames, and the runner's work."""
    with (
        console(study) as (_, address),
        browser_page() as page,
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
    ):
        page.goto(address)
        page.evaluate(WATCH)
        work_ms = pool.submit(frame_work_ms, study, "followed").result()
        page_ms, gaze_us = np.array(page.evaluate("frames_seen")).T
        return page_ms + page_zero_ms(page) - gaze_us / 1000, work_ms


def status_against_pandas(study, count=340):
    run_popout(study, "dry-run", "--participant", "p0", "--no-report")
    tree = study.tree("simulated")
    for number in range(count - len(list(tree.iterdir()))):
        ignore = shutil.ignore_patterns("*.tsv")
        shutil.copytree(tree / "sub-p0", tree / f"sub-p{number + 1}", ignore=ignore)
        with study.lock(f"run-simulated-p{number + 1}"):  # as each run leaves its lock file
            pass
    status_s = best_s(lambda: run_popout(study, "status", "--data", "simulated"))
    pandas_s = best_s(lambda: subprocess.run([sys.executable, "-c", "import pandas"], check=True))
    return Result(
        f"`status` with {count} participants, against importing pandas",
        status_s / pandas_s,
        "x",
        at_most=1,
        detail=f"{status_s:.2f} s and {pandas_s:.2f} s",
    )


def run():
    with new_study() as study:
        run_popout(study, "stimuli", "generate")
        age_ms, work_ms = followed_session(study)
        for name, values_ms, limit_ms in (
            ("Age of the gaze on the console's page", age_ms, 100),
            ("Work per frame with the console open", work_ms, 1),
        ):
            detail = f"median {np.median(values_ms):.2f} ms, most {values_ms.max():.2f} ms"
            yield Result(
                f"{name}, 2000 Hz, 99th percentile",
                np.percentile(values_ms, 99),
                "ms",
                at_most=limit_ms,
                detail=f"{detail}; {len(values_ms)} frames",
            )
        yield status_against_pandas(study)
