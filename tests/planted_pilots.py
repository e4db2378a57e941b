"""Pilots of one subtype with a planted threshold: the real observer and dwell rule, no files."""

import numpy as np

from popout.devices.observer.behaviour import PAPER_LEVELS
from popout.gaze.dwell import first_dwell
from popout.tuning.difficulty import Answer, Difficulty
from simulated_viewing import Viewing, entry

ANGLES = PAPER_LEVELS[12]


def orientation(level, angle):
    columns = {"level": level, "psi": (level - 1) / 6, "level_value": angle, "contrast": angle}
    return entry(subtype="default", contrast_unit="deg", **columns)


def pilot(seed, threshold, participants=4, angles=ANGLES, **traits):
    answers = []
    for number in range(participants):
        viewing = Viewing(seed * 100 + number, threshold=threshold, **traits)
        for level, angle in enumerate(angles, start=1):
            stimulus = orientation(level, angle)
            rows, keys = viewing.trial(stimulus, 10_000)
            rows = rows[(rows[:, 0] > 0) & (rows[:, 0] < (keys[0][1] if keys else np.inf))]
            end_ms = first_dwell(*rows[:, :3].T, stimulus.trigger_box(1))
            answers.append(Answer(str(number), stimulus, end_ms and end_ms - 1000))
    return Difficulty(answers, len(angles))


def recovers(seed):
    """Plant a threshold, another for each seed, and say whether its interval holds it."""
    threshold = np.random.default_rng(seed).uniform(0.15, 0.7)
    planted_deg = np.interp(threshold, np.linspace(0, 1, 7), ANGLES)
    found = pilot(seed, threshold).threshold
    return bool(found and found.low <= planted_deg <= found.high)
