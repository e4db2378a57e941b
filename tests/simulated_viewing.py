"""Show scenes to the simulated observer on a virtual clock, with no runner and no files."""

from pathlib import Path

import numpy as np

from popout.devices.observer import Observer
from popout.runner.scene import Scene, Shown
from popout.settings.rig import Rig
from popout.stimuli.manifest import Entry, StimulusSet

BLANK = Scene(background_rgb=(255, 255, 255))
TARGET_PX = 1000, 300
CLEAN = {
    "left_offset_deg": 0,
    "right_offset_deg": 0,
    "drift_deg_per_min": 0,
    "noise_deg": 0,
    "blinks_per_min": 0,
    "dropout_share": 0,
}


def entry(target_px=TARGET_PX, **fields):
    edges = {}
    if target_px:
        x, y = target_px
        sides = {"left": x - 30, "top": y - 30, "right": x + 30, "bottom": y + 30}
        edges = {f"target_{side}_px": value for side, value in sides.items()}
    defaults = {"id": "a", "type": 12, "type_name": "t", "subtype": "s", "level": 1}
    files = {"image": "a.png", "mask": "a.png", "image_sha256": "0", "mask_sha256": "0"}
    canvas = {"width_px": 1280, "height_px": 1024, "px_per_deg": 40, "background": "#ffffff"}
    return Entry(**{"task": "search", **defaults, **files, **canvas, **edges, **fields})


def image(entry):
    shown = Shown(
        trial=1,
        block="b",
        task=entry.task,
        entry=entry,
        path=Path(entry.image),
        origin_px=(0, 0),
        trigger_box_px=None,
    )
    return Scene(background_rgb=entry.background_rgb, stimulus=shown)


class Viewing:
    def __init__(self, seed=1, rate_hz=50, start_us=0, items=None, **traits):
        self.now_us = start_us
        sizes = {"width_px": 1280, "height_px": 1024, "width_mm": 340, "height_mm": 270}
        rig = Rig(
            tracker="observer",
            **sizes,
            distance_mm=600,
            px_per_deg=40,
            refresh_hz=60,
            sample_rate_hz=rate_hz,
            options=traits,
        )
        stimuli = StimulusSet(Path("nowhere"), {})
        stimuli.items_px.update(items or {})
        self.observer = Observer(
            rig, rig.screen, stimuli=stimuli, seed=seed, now_us=lambda: self.now_us
        )
        self.observer.connect()
        self.observer.start()

    def show(self, scene, duration_ms, frame_ms=100):
        """Return the samples taken, as rows with ms from onset first, and the keys with ms."""
        onset = self.observer.read_clock()
        self.observer.see(scene, self.now_us)
        samples, keys = [], []
        for _ in range(round(duration_ms / frame_ms)):
            self.now_us += round(frame_ms * 1000)
            samples += self.observer.drain()
            keys += self.observer.keyboard.drain()
        rows = np.array(samples).reshape(-1, 7)
        rows[:, 0] = (rows[:, 0] - onset.tracker_us) / 1000
        return rows, [(key.name, (key.host_us - onset.host_us) / 1000) for key in keys]

    def trial(self, entry, duration_ms=8000):
        self.show(BLANK, 1000, 1000)
        return self.show(image(entry), duration_ms, duration_ms)
