"""Density maps and ``score_map`` against the plain way, and against pysaliency.

pysaliency needs an environment of its own (see docs/saliency.md). Name that environment's Python
in ``PYSALIENCY_PYTHON``; without it, those rows are left out.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from measure import Result, best_s
from plain_metrics import example, plain_density, plain_scores
from popout import score_map
from popout.analysis.density import density_map

SHAPE = 1024, 1280
SIGMA_PX = 40


def pysaliency(saliency, fixations, others, sigma_px):
    """Return its scores and seconds. It is handed the density map, which ours must also make."""
    density = plain_density(fixations, saliency.shape, sigma_px)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "case.npz"
        np.savez(path, saliency=saliency, fixations=fixations, others=others, density=density)
        script = Path(__file__).with_name("time_pysaliency.py")
        answer = subprocess.check_output(
            [os.environ["PYSALIENCY_PYTHON"], "-Wignore", script, path]
        )
    return json.loads(answer)


def timed(work, repeats):
    with threadpool_limits(1):  # the other ways have one core too
        return best_s(work, repeats)


def ratio(measure, theirs_s, ours_s, at_least):
    detail = f"{ours_s * 1e3:.1f} ms against {theirs_s * 1e3:.0f} ms"
    return Result(measure, theirs_s / ours_s, "x", at_least=at_least, detail=detail)


def run():
    case = (*example("smooth", SHAPE, 400, 90_000), SIGMA_PX)
    for fixations in case[1:3]:
        ours_s = timed(partial(density_map, fixations, SHAPE, SIGMA_PX), 20)
        plain_s = timed(partial(plain_density, fixations, SHAPE, SIGMA_PX), 3)
        yield ratio(
            f"Density map of {len(fixations):,} fixations, against SciPy", plain_s, ours_s, 10
        )

    for kind, name in (("ties", "an 8-bit map with ties"), ("smooth", "a smooth map")):
        case = (*example(kind, SHAPE, 400, 90_000), SIGMA_PX)
        ours_s = timed(partial(score_map, *case), 20)
        plain_s = timed(partial(plain_scores, *case), 3)
        yield ratio(f"`score_map` on {name}, against NumPy and SciPy", plain_s, ours_s, 12)

    if "PYSALIENCY_PYTHON" not in os.environ:
        print("PYSALIENCY_PYTHON is not set, so pysaliency is left out.", file=sys.stderr)
        return
    theirs, ours = pysaliency(*case), score_map(*case)
    yield ratio("`score_map`, against pysaliency's six metrics", theirs["seconds"], ours_s, 3)
    gap = max(abs(ours[name] - theirs["scores"][name]) for name in ours)
    yield Result("Largest difference from pysaliency", gap, "", at_most=1e-5)
