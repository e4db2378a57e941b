"""Records of hand-built gaze, whose measures are known exactly."""

import numpy as np
from PIL import Image

from popout.files import sha256_of, write_json, write_whole
from popout.gaze.samples import Sample
from popout.sessions.participant import FORMAT_VERSION, Participant
from popout.sessions.recorder import Recorder
from popout.stimuli.manifest import MANIFEST, Entry, StimulusSet
from popout.tables import format_rows

PERIOD_MS = 20
PX_PER_DEG = 20
WIDTH_PX, HEIGHT_PX = 640, 480
ORIGIN_PX = 100, 50
TARGET_BOX = 480, 220, 520, 260
CENTRE, TARGET, BESIDE, CORNER = (320, 240), (500, 240), (470, 240), (80, 60)
LOST = np.nan, np.nan
NAN = float("nan")


def make_stimuli(folder, images, grey=128):
    """``images`` maps each ID to manifest columns; with ``absent`` it has no target."""
    entries = []
    for key, columns in images.items():
        columns = dict(columns)
        mask = np.zeros((HEIGHT_PX, WIDTH_PX), np.uint8)
        if not columns.pop("absent", False):
            left, top, right, bottom = TARGET_BOX
            mask[top:bottom, left:right] = 255
            sides = ("left", "top", "right", "bottom")
            columns |= {f"target_{s}_px": v for s, v in zip(sides, TARGET_BOX, strict=True)}
        for name, pixels in (("image", np.maximum(mask, grey)), ("mask", mask)):
            path = folder / f"{name}s" / f"{key}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(path)
            columns |= {name: f"{name}s/{key}.png", f"{name}_sha256": sha256_of(path)}
        usual = {"type": 12, "type_name": "bars", "subtype": "default", "level": 1}
        size = {"width_px": WIDTH_PX, "height_px": HEIGHT_PX, "px_per_deg": PX_PER_DEG}
        rest = {"id": key, "task": "search", "background": "#808080"}
        entries.append(Entry(**usual | size | rest | columns).model_dump())
    write_whole(folder / MANIFEST, format_rows([list(entries[0]), *(e.values() for e in entries)]))
    return StimulusSet.read(folder)


class Session:
    """Use it in a ``with`` block. Only the right eye is seen."""

    def __init__(self, study, stimuli, participant="007", session="1", data="recorded", sets=()):
        person = Participant.at(study, data, participant)
        rig = study.rig("smi-red").model_dump(mode="json")
        screen = {"width_px": 840, "height_px": 580, "px_per_deg": PX_PER_DEG, "scale": 1}
        protocol = study.protocol(sets).model_dump(mode="json", by_alias=True)
        schedule = [{"name": "b", "task": "search", "text": "", "stimuli": list(stimuli.entries)}]
        shared = {
            "format_version": FORMAT_VERSION,
            "participant": participant,
            "data": data,
            "simulated": data == "simulated",
            "rig": rig,
            "overrides": [],
            "stimulus_set": stimuli.id,
        }
        enrolment = {"protocol": protocol, "schedule": {"1": schedule}, "vision": "glasses"}
        write_json(person.folder / "participant.json", shared | enrolment)
        facts = {"screen": screen, "software": {"popout": "0.1.0"}, "monitor": None}
        header = {"session": session, "settings": protocol, "schedule": schedule}
        folder = person.session_folder(session)
        write_json(folder / "session.json", shared | facts | header)
        tracker = {"model": "Ruler", "sample_rate_hz": 50, "version": "1", "pupil_unit": "mm"}
        self.stimuli, self.now_us, self.number = stimuli, 1_000_000, 0
        self.recorder = Recorder(folder, 0, durable=False, rig=rig, tracker=tracker, **facts)
        self.recorder.new_gaze_file(0)
        self.recorder.log("clock", 0, tracker_us=0, fresh=True, drift_ppm=0)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.recorder.close(self.now_us, "quit")

    def look(self, place, duration_ms, pupil=3.0):
        x, y = np.add(place, ORIGIN_PX)
        times_us = range(self.now_us, self.now_us + duration_ms * 1000, PERIOD_MS * 1000)
        samples = [Sample(t, NAN, NAN, NAN, x, y, pupil) for t in times_us]
        self.recorder.gaze.append(samples, 0, self.now_us)
        self.now_us += duration_ms * 1000

    def trial(self, key, *looks, outcome=None, **columns):
        """Show an image while the eye makes ``looks``: a place, a time in ms, and maybe a pupil.

        The first look begins in the blank. The first sample of each other one is its saccade.
        """
        entry, log = self.stimuli.entries[key], self.recorder.log
        self.number += 1
        self.look(looks[0][0], 400, *looks[0][2:])
        box = entry.trigger_box(1) if entry.task != "free_viewing" else None
        edges = zip(box._fields, box.moved(*ORIGIN_PX), strict=True) if box else ()
        due = {
            "block": "b",
            "stimulus": key,
            "task": entry.task,
            "type": entry.type,
            "subtype": entry.subtype,
            "level": entry.level,
            "target_present": entry.target_box is not None,
            "eye": "right",
            "gaze_file": self.recorder.gaze.name,
            "sample_period_us": PERIOD_MS * 1000,
            "origin_x_px": ORIGIN_PX[0],
            "origin_y_px": ORIGIN_PX[1],
            **{f"box_{side}_px": edge for side, edge in edges},
        }
        onset_us = self.now_us
        log("image_due", onset_us, trial=self.number, **due)
        log("onset", onset_us, trial=self.number, onset_tracker_us=onset_us, blank_ms=2000)
        for look in looks:
            self.look(*look)
        if outcome != "crash":
            ended = {
                "outcome": outcome or ("viewed" if entry.task == "free_viewing" else "found"),
                "offset_tracker_us": self.now_us,
                "shown_ms": (self.now_us - onset_us) / 1000,
                "frames": 60,
                "late_frames": 0,
                "loss_share": 0,
            }
            log("trial_end", self.now_us, trial=self.number, **ended | columns)
