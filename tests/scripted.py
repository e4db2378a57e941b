"""Run the real session code on virtual time, with a scripted participant and operator."""

import math

from popout.devices.virtual import VirtualDisplay
from popout.gaze.clock import ClockPair
from popout.gaze.samples import Sample
from popout.runner.ports import Command, KeyPress, SavedFile, Tracker, TrackerInfo
from popout.runner.sitting import Sitting
from popout.sessions.enrolment import plan_visit
from popout.sessions.participant import Participant
from popout.sessions.record import Record
from popout.sessions.verification import verify_record

CLOCK_OFFSET_US = 7_000_000_000
NOWHERE = (2.0, 2.0)
LOST = (math.nan, math.nan)


class Actor(Tracker):
    """Finds every target after 500 ms, and presses the keys asked for. Override to do otherwise."""

    def __init__(self, rate_hz=100):
        self.period_us = round(1e6 / rate_hz)
        self.errors_px = {"left": 0, "right": 8}
        self.events, self.keys, self.commands, self.saved = [], [], [], []
        self.scene, self.streaming, self.files = None, False, 0

    def look(self, shown, elapsed_ms):
        box = shown.trigger_box_px
        return box.centre if box and elapsed_ms > 500 else NOWHERE

    def during_image(self, shown, elapsed_ms):
        if shown.task == "search" and not shown.trigger_box_px and elapsed_ms > 700:
            self.press("n")

    def hear(self, event):
        if event["event"] == "prompt":
            choice = next(c for c in ("resume", "accept", "override") if c in event["choices"])
            self.command(choice, "scripted")

    def press(self, key, ago_ms=0):
        self.keys.append(KeyPress(key, self.display.now_us() - round(ago_ms * 1000)))

    def command(self, name, text=""):
        self.commands.append(Command(name, text))

    def connect(self):
        return TrackerInfo(model="scripted", sample_rate_hz=1e6 / self.period_us)

    def begin_file(self, label):
        self.files += 1
        return f"file{self.files}"

    def save_file(self, name, folder):
        self.saved.append(name)
        return SavedFile(name, confirmed=False)

    def start(self):
        self.streaming, self.next_us = True, self.display.now_us()

    def stop(self):
        self.streaming = False

    def see(self, scene, host_us):
        self.scene, self.since_us = scene, host_us
        if scene.awaits_key:
            self.press(scene.awaits_key)

    def read_clock(self):
        return ClockPair(self.display.now_us() + CLOCK_OFFSET_US, self.display.now_us())

    def drain(self):
        shown, now_us, samples = self.scene.stimulus, self.display.now_us(), []
        while self.streaming and self.next_us <= now_us:
            x, y = self.scene.dot[:2] if self.scene.dot else NOWHERE
            if shown:
                x, y = self.look(shown, (self.next_us - self.since_us) / 1000)
            eyes = [v for error in self.errors_px.values() for v in (x + error, y, 3.0)]
            samples.append(Sample(self.next_us + CLOCK_OFFSET_US, *eyes))
            self.next_us += self.period_us
        if shown:
            self.during_image(shown, (now_us - self.since_us) / 1000)
        return samples


class Queue:
    def __init__(self, actor, items):
        self.actor, self.items = actor, items

    def drain(self):
        assert self.actor.display.now_us() < 3600e6, "the script is stuck"
        items, self.items[:] = self.items[:], []
        return items

    def notify(self, event):
        self.actor.events.append(event)
        self.actor.hear(event)


def perform(study, actor, *overrides, session="1", calibrate=False, refresh_hz=60):
    """Run a session, check that it verifies, and return its record."""
    person = Participant.at(study, "simulated", "a1")
    actor.rig = study.rig("mouse")
    visit = plan_visit(study, person, actor.rig, overrides)
    actor.display = display = VirtualDisplay(actor.rig.screen, refresh_hz, 1_000_000)
    actor.cause = Sitting(
        visit=visit,
        display=display,
        keyboard=Queue(actor, actor.keys),
        tracker=actor,
        info=actor.connect(),
        operator=Queue(actor, actor.commands),
        skip_calibration=not calibrate,
        durable=False,
    ).run([session])
    record = Record(person.session_folder(session))
    assert verify_record(record, visit.stimuli).problems == []
    return record
