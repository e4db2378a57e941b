"""The dwell rule against PsychoPy's ROI logic, on made-up looks with real blinks in them."""

from pathlib import Path

import numpy as np

import lund
from measure import Result
from popout import first_dwell

PX_PER_DEG, HALF_BOX_DEG, LOOKS = 40, 1.75, 2000
BOX = tuple(side * HALF_BOX_DEG * PX_PER_DEG for side in (-1, -1, 1, 1))
BLINKS_PER_S, DROPOUT_SHARE, MAX_NOISE_DEG = 0.3, 0.02, 0.3
SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


def real_blinks():
    """Return every blink as each coder marked it, at 500 Hz, in degrees from the gaze before it."""
    blinks = []
    for trial in lund.load_trials(SHARED_DATA, 500) + lund.load_trials(SHARED_DATA, 200):
        gaze = np.column_stack([trial.x_deg, trial.y_deg])
        for labels in trial.coders:
            edges = np.flatnonzero(np.diff(labels == lund.BLINK, prepend=False, append=False))
            for start, end in edges.reshape(-1, 2):
                rows = np.arange(start, end, trial.rate_hz / 500).astype(int)
                blinks.append(gaze[rows] - gaze[start - 1])
    return blinks


def tracked(gaze_deg, rate_hz, rng, noise_deg=None):
    """Sample 500 Hz gaze as a noisy tracker would."""
    keep = slice(rng.integers(500 // rate_hz), None, 500 // rate_hz)
    time_ms, gaze = 2.0 * np.arange(len(gaze_deg))[keep], gaze_deg[keep]
    gaze = gaze + rng.normal(0, noise_deg or rng.uniform(0, MAX_NOISE_DEG), gaze.shape)
    gaze[rng.random(len(gaze)) < DROPOUT_SHARE] = np.nan
    return time_ms, *(gaze * PX_PER_DEG).T


def rest(place_deg, duration_ms):
    return np.tile(np.asarray(place_deg, float), (round(duration_ms / 2), 1))


def on_target(rng):
    return rng.uniform(-0.75, 0.75, 2)


def steady_look(rng, blinks):
    """Return gaze, and when 1000 ms outside blinks have passed."""
    gaze, blinking, at = rest(on_target(rng), 8000), np.zeros(4000, bool), 0
    while (at := at + 50 + round(rng.exponential(500 / BLINKS_PER_S))) < 3000:
        blink = blinks[rng.integers(len(blinks))]
        gaze[at : at + len(blink)] += blink
        blinking[at : at + len(blink)] = True
        at += len(blink)
    return gaze, 2.0 * np.flatnonzero(~blinking)[500]


def false_look(rng):
    """Too short, broken by a look elsewhere, or 0.1 to 0.5 deg outside the box."""
    away = (6, 0)
    parts = [
        [(on_target(rng), rng.uniform(300, 950))],
        [(on_target(rng), 900), (away, rng.uniform(120, 600)), (on_target(rng), 900)],
        [((HALF_BOX_DEG + rng.uniform(0.1, 0.5), 0), 5000)],
    ][rng.integers(3)]
    return np.vstack([rest(*part) for part in [(away, 200), *parts, (away, 500)]])


def roi_dwell(time_ms, x_px, y_px, box_px):
    """PsychoPy's logic: test each frame's newest sample, and start again when it is outside."""
    frames_ms = np.arange(time_ms[0], time_ms[-1], 1000 / 60)
    newest = np.searchsorted(time_ms, frames_ms, "right") - 1
    inside = np.maximum(abs(x_px[newest]), abs(y_px[newest])) <= box_px[2]
    entered_ms = None
    for frame_ms, is_inside in zip(frames_ms, inside, strict=True):
        entered_ms = (frame_ms if entered_ms is None else entered_ms) if is_inside else None
        if is_inside and frame_ms - entered_ms >= 1000:
            return frame_ms
    return None


def run():
    blinks = real_blinks()
    for rate_hz in (50, 500):
        rng, late, false = np.random.default_rng(rate_hz), np.zeros(2), np.zeros(2)
        for _ in range(LOOKS):
            gaze, due_ms = steady_look(rng, blinks)
            steady, wrong = tracked(gaze, rate_hz, rng), tracked(false_look(rng), rate_hz, rng)
            for index, rule in enumerate((first_dwell, roi_dwell)):
                late[index] += (rule(*steady, BOX) or np.inf) > due_ms + 100
                false[index] += rule(*wrong, BOX) is not None
        for name, shares, limit in (
            ("Steady looks that trigger over 100 ms late", 100 * late / LOOKS, 2),
            ("Triggers on short, broken or outside looks", 100 * false / LOOKS, 0.5),
        ):
            detail = f"PsychoPy's ROI logic: {shares[1]:.1f} %; {LOOKS} looks"
            yield Result(f"{name}, {rate_hz} Hz", shares[0], "%", at_most=limit, detail=detail)
