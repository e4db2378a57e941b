"""Event detection beside pymovements' I-VT, from gaze in degrees to events."""

import numpy as np
import pymovements
from pymovements.events import ivt
from pymovements.transforms.numpy import pos2vel

from measure import Result, best_s
from popout import label_samples


def scanpath(rate_hz, duration_s):
    """Return noisy gaze with a 40 ms saccade every 300 ms or so, and a blink every 5 s."""
    rng = np.random.default_rng(1)
    time_ms = np.arange(duration_s * rate_hz) * (1000 // rate_hz)
    arrivals_ms = np.cumsum(rng.uniform(150, 450, duration_s * 7))
    knots_ms = np.column_stack([arrivals_ms - 40, arrivals_ms]).ravel()
    places_deg = rng.uniform(0, 25, (2, len(arrivals_ms) + 1)).repeat(2, axis=1)[:, 1:-1]
    gaze_deg = np.column_stack([np.interp(time_ms, knots_ms, axis) for axis in places_deg])
    gaze_deg += rng.normal(0, 0.02, gaze_deg.shape)
    gaze_deg[time_ms % 5000 > 4850] = np.nan
    return time_ms, gaze_deg


def compare(rate_hz, duration_s):
    time_ms, gaze_deg = scanpath(rate_hz, duration_s)
    x_deg, y_deg = gaze_deg.T.copy()
    experiment = pymovements.Experiment(sampling_rate=rate_hz)
    thresholds = {"minimum_duration": 60, "velocity_threshold": 30}

    def through_gaze():
        gaze = pymovements.gaze.from_numpy(time=time_ms, position=gaze_deg.T, experiment=experiment)
        gaze.pos2vel("smooth")
        gaze.detect("ivt", **thresholds)

    def on_bare_arrays():
        velocities = pos2vel(gaze_deg, sampling_rate=rate_hz, method="smooth")
        ivt(velocities, timesteps=time_ms, **thresholds)

    repeats = 50 if duration_s < 60 else 3
    ours_s = best_s(lambda: label_samples(time_ms, x_deg, y_deg), repeats)
    millions = len(time_ms) / 1e6
    for way, peer in (("Gaze.detect", through_gaze), ("its bare NumPy functions", on_bare_arrays)):
        peer_s = best_s(peer, repeats)
        yield Result(
            f"Event detection against pymovements' I-VT by {way}, {duration_s} s at {rate_hz} Hz",
            peer_s / ours_s,
            "x",
            at_least=3,
            detail=f"{millions / ours_s:.2g} and {millions / peer_s:.2g} million samples/s",
        )


def run():
    for rate_hz, duration_s in [(500, 10), (50, 1800), (1000, 1800)]:
        yield from compare(rate_hz, duration_s)
