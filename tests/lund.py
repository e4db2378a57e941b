"""The lund2013 trials: gaze on pictures, labelled sample by sample by two human coders.

Larsson, Nyström and Stridh (2013), IEEE Transactions on Biomedical Engineering 60(9);
Andersson et al. (2017), Behavior Research Methods 49(2). The files are not part of the project.
"""

from typing import NamedTuple

import numpy as np

DEG_PER_PX = 0.03092
FIXATION, SACCADE, OSCILLATION, PURSUIT, BLINK, UNDEFINED = range(1, 7)


class Trial(NamedTuple):
    name: str
    time_ms: np.ndarray
    x_deg: np.ndarray  # NaN where gaze was lost
    y_deg: np.ndarray
    coders: np.ndarray  # a row of label codes for each of the two coders

    @property
    def rate_hz(self):
        return round(1000 / np.median(np.diff(self.time_ms)))

    @property
    def gaze(self):
        return self.time_ms, self.x_deg, self.y_deg

    def at_50_hz(self, phase=0):
        keep = slice(phase, None, self.rate_hz // 50)
        return Trial(self.name, *(column[keep] for column in self.gaze), self.coders[:, keep])

    def with_noise(self, rng, sd_deg=0.3):
        x_noise, y_noise = rng.normal(0, sd_deg, (2, len(self.time_ms)))
        return self._replace(x_deg=self.x_deg + x_noise, y_deg=self.y_deg + y_noise)


def load_trials(shared_data, rate_hz=500):
    """Return the six trials recorded at 500 Hz, or the two at 200 Hz."""
    trials = []
    for path in sorted((shared_data / "lund2013").glob("*.csv.gz")):
        time_ms, x_px, y_px, *coders = np.genfromtxt(path, delimiter=",", skip_header=1).T
        name = path.name.removesuffix(".csv.gz")
        codes = np.array(coders, dtype=int)
        trials.append(Trial(name, time_ms, x_px * DEG_PER_PX, y_px * DEG_PER_PX, codes))
    return [trial for trial in trials if trial.rate_hz == rate_hz]


def kappa(trials, labels, kind="fixation"):
    """Cohen's kappa for ``kind`` against the rest, pooled over samples, mean of the two coders."""
    code = {"fixation": FIXATION, "saccade": SACCADE, "blink": BLINK}[kind]
    ours = np.concatenate(labels) == kind
    theirs = np.hstack([trial.coders for trial in trials]) == code
    agreed = (theirs == ours).mean(axis=1)
    chance = theirs.mean(axis=1) * ours.mean() + (1 - theirs.mean(axis=1)) * (1 - ours.mean())
    return float(np.mean((agreed - chance) / (1 - chance)))
