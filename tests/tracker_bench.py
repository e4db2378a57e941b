"""What a tracker's tests need in place of the runner: a rig, a stage and a trial."""

import time
from pathlib import Path

import yaml

from popout.geometry import Box
from popout.runner.ports import KeyPress, StageFrame, host_us
from popout.runner.scene import Shown
from popout.settings.rig import Rig
from popout.stimuli.manifest import Entry
from support import wait_for

PLACES_PX = [(640, 512), (1, 1), (1279, 1), (1, 1023), (1279, 1023)]
AWKWARD_TEXT = '12 said "stop"\nET_CLR\r\n!V Zoë 目 100%s see.PNG \\ ' + "long " * 60 + "end"


def make_rig(tracker, options, rate_hz=500):
    sizes = {"width_px": 1280, "height_px": 1024, "width_mm": 340, "height_mm": 270}
    rates = {"refresh_hz": 60, "sample_rate_hz": rate_hz}
    view = {"distance_mm": 600, "px_per_deg": 40}
    return Rig(name="lab", tracker=tracker, **sizes, **rates, **view, options=options)


def set_up_rig(study, name, options, **settings):
    """Write the options into the file, so that no command can use the shipped address."""
    path = study.rig_files()[name]
    rig = yaml.safe_load(path.read_text("utf-8"))
    path.write_text(yaml.safe_dump({**rig, **settings, "options": options}), "utf-8")


def make_shown(name="tilt-3.png"):
    files = {"image": f"images/{name}", "mask": "m.png", "image_sha256": "0", "mask_sha256": "0"}
    canvas = {"width_px": 800, "height_px": 600, "px_per_deg": 40, "background": "#ff8000"}
    kind = {"type": 12, "type_name": "t", "subtype": "s", "level": 3, "task": "search"}
    return Shown(
        trial=7,
        block="größe",
        task="search",
        entry=Entry(id="tilt-3", **files, **canvas, **kind),
        path=Path("/labs/stimuli/étude/stimuli/generated/images", name),
        origin_px=(240, 212),
        trigger_box_px=Box(900, 200, 1000.4, 300),
    )


class FakeStage:
    """A dot settles in two frames. ``script(stage)`` may return a key's name in each frame."""

    def __init__(self, script=lambda stage: None):
        self.script = script
        self.dots, self.messages, self.pictures = [], [], []
        self.frames = self.frames_on_dot = 0
        self.settles = True

    def show_dot(self, position_px):
        self.frames_on_dot = 0
        if position_px:
            self.dots.append(position_px)

    def show_message(self, text, picture=None):
        self.messages.append(text)
        if picture:
            self.pictures.append(picture)

    def tick(self):
        time.sleep(0.002)
        self.frames += 1
        self.frames_on_dot += 1
        name = self.script(self)
        keys = [KeyPress(name, host_us())] if name else []
        settled = self.settles and self.frames_on_dot > 2
        return StageFrame(host_us(), keys, settled, cancelled=name == "escape")


def collect(tracker, count):
    samples = []
    wait_for(lambda: samples.extend(tracker.drain()) or len(samples) >= count)
    return samples


def look_at(tracker, planted, place_px):
    """Return a sample taken while the stand-in looks at a place."""
    tracker.drain()
    tracker.message("VALIDATION_POINT {} {}".format(*place_px))
    after_us = planted.tracker_us(host_us()) + 100_000
    return wait_for(lambda: [s for s in tracker.drain() if s.tracker_us > after_us])[-1]


def rejoined(lines):
    """Undo the cutting and escaping of a message."""
    text = lines[0].removeprefix("TEXT ") + "".join(x.removeprefix("MORE ") for x in lines[1:])
    return text.encode("ascii").decode("unicode_escape")
