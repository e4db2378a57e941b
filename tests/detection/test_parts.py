import numpy as np
import pytest

from popout import label_samples
from popout.gaze import adaptive


@pytest.mark.parametrize("rate_hz", [50, 60, 500, 2000])
def test_a_long_recording_gets_the_same_labels_in_parts_as_whole(monkeypatch, rate_hz):
    rng, count = np.random.default_rng(rate_hz), 60 * rate_hz
    time_ms = np.arange(count) * 1000 / rate_hz
    gaze_deg = rng.uniform(0, 20, (2, 200))[:, (time_ms // 300).astype(int)]
    gaze_deg += rng.normal(0, np.where(time_ms // 7000 % 2, 0.3, 0.02), gaze_deg.shape)
    for start, duration_s in zip(rng.integers(count, size=8), [0.2, 0.4, 1, 8] * 2, strict=True):
        gaze_deg[:, start : start + round(duration_s * rate_hz)] = np.nan
    labels = []
    for part_samples in (count // 9, 10 * count):
        monkeypatch.setattr(adaptive, "_PART_SAMPLES", part_samples)
        labels.append(label_samples(time_ms, *gaze_deg).tolist())
    assert labels[0] == labels[1]
    assert {"fixation", "saccade", "other"} <= set(labels[0])
