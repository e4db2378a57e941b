import itertools
import json
import os
import shutil
import sys
from datetime import datetime, timedelta, timezone
from types import SimpleNamespace

import pytest

from popout.calibration.monitor import Curve, MonitorRecord, save_record
from popout.devices.virtual import VirtualDisplay
from popout.errors import TrackerError
from popout.gaze.samples import Sample
from popout.geometry import Screen
from popout.runner import checks_timing
from popout.runner.checks import check_devices, check_study, format_findings
from popout.runner.ports import Tracker, TrackerInfo
from popout.stimuli.manifest import StimulusSet
from standin_smi import free_port, iview_x
from support import popout
from tracker_bench import set_up_rig

INFO = TrackerInfo(model="Made up", sample_rate_hz=50, screen_px=(1280, 1024))


def failed(findings):
    assert all(finding.passed != bool(finding.fix) for finding in findings)
    return {finding.name for finding in findings if not finding.passed}


def record_monitor(study, rig="smi-red", days_ago=0, gamma=2.2, **ruler):
    curve = Curve(black_cd_m2=0.3, peak_cd_m2=160, gamma=gamma, gamma_error=0, misfit_share=0)
    when = datetime.now(timezone.utc) - timedelta(days=days_ago)
    record = MonitorRecord(rig=rig, measured_at=when, source="", grey=curve, readings=(), **ruler)
    return save_record(study, record)


@pytest.fixture(scope="module")
def stimuli(generated_study):
    return StimulusSet.read(generated_study.generated)


@pytest.mark.parametrize(
    ("settings", "record", "expected"),
    [
        ([], {}, set()),
        ([], {"days_ago": 29.9, "gamma": 1.8, "width_mm": 338}, set()),
        ([], None, {"Monitor record"}),
        ([], {"days_ago": 30.1}, {"Monitor record"}),
        ([], {"days_ago": -5}, {"Monitor record"}),
        ([], {"rig": "eyelink"}, {"Monitor record"}),
        ([], {"distance_mm": 630}, {"Pixels per degree"}),
        ([], {"height_mm": 255}, {"Square pixels"}),
        (["distance_mm=630"], {"distance_mm": 600}, {"Pixels per degree"}),
        (["height_px=1080"], {}, {"Square pixels"}),
        (["px_per_deg=46", "distance_mm=700"], {}, {"Stimulus scale"}),
        (["height_px=960", "height_mm=255"], {}, {"Stimulus size"}),
    ],
)
def test_each_fault_of_the_study_fails_its_own_row(
    empty_study, stimuli, settings, record, expected
):
    if record is not None:
        record_monitor(empty_study, **record)
    rig = empty_study.rig("smi-red", settings)
    assert failed(check_study(empty_study, rig, stimuli)) == expected


def test_all_problems_are_reported_at_once(study, monkeypatch):
    stimuli = StimulusSet.read(study.generated)
    first, second, *_ = stimuli.entries.values()
    (study.generated / first.image).unlink()
    (study.generated / second.mask).write_bytes(b"other")
    record_monitor(study).write_bytes(b"{")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=50e6))
    findings = check_study(study, study.rig("smi-red", ["distance_mm=500"]), stimuli)
    assert failed(findings) == {"Stimuli", "Monitor record", "Pixels per degree", "Disk"}
    text = " ".join(format_findings(findings).split())
    assert f"FAIL Stimuli {first.image} is missing, {second.mask} has changed Fix: " in text
    assert "Seat the participant at 609 mm" in text


class Streaming(Tracker):
    """Samples on a virtual display's time."""

    def __init__(self, display, rate_hz=50, keeps=lambda n: True, drain_us=50, dies_at=None):
        self.display, self.rate_hz, self.keeps = display, rate_hz, keeps
        self.drain_us, self.dies_at = drain_us, dies_at
        self.next, self.spent_us, self.running = 0, 0, False

    connect = read_clock = None

    def start(self):
        self.first_us, self.running = self.display.now_us(), True

    def stop(self):
        self.running = False

    def drain(self):
        self.spent_us += self.drain_us
        if self.dies_at and self.next > self.dies_at:
            raise TrackerError("The link broke. Plug it in.")
        due = range(self.next, int((self.display.now_us() - self.first_us) * self.rate_hz / 1e6))
        self.next = due.stop
        return [Sample(round(n * 1e6 / self.rate_hz), *[1.0] * 6) for n in due if self.keeps(n)]


class Stuttering(VirtualDisplay):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.count = itertools.count()

    def flip(self):
        if next(self.count) % 20 == 0:
            super().flip()
        return super().flip()


@pytest.fixture
def devices(empty_study, monkeypatch):
    def check(kind=VirtualDisplay, hz=60, sizes=(), info=INFO, rig="smi-red", **stream):
        display = kind(Screen(1280, 1024, 40), hz, 0)
        display.sizes_px |= dict(sizes)
        tracker = Streaming(display, **stream)
        monkeypatch.setattr(checks_timing, "host_us", lambda: tracker.spent_us)
        findings = check_devices(empty_study.rig(rig), display, tracker, info)
        assert not tracker.running
        return findings

    return check


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ({}, set()),
        ({"hz": 59.94, "keeps": lambda n: n % 50}, set()),
        ({"hz": 75}, {"Refresh rate"}),
        ({"hz": 30}, {"Refresh rate"}),
        ({"kind": Stuttering}, {"Late frames"}),
        ({"sizes": {"framebuffer": (2560, 2048)}}, {"Window"}),
        ({"sizes": {"window": (1024, 819)}}, {"Window"}),
        ({"info": TrackerInfo(model="x", sample_rate_hz=50, screen_px=(1024, 768))}, {"Tracker"}),
        ({"rate_hz": 60}, {"Sample rate"}),
        ({"keeps": lambda n: n % 5}, {"Samples"}),
        ({"keeps": lambda n: n < 40}, {"Samples"}),
        ({"keeps": lambda n: False}, {"Samples"}),
        ({"dies_at": 20}, {"Samples"}),
        ({"drain_us": 6000}, {"Cost of draining"}),
        ({"rig": "mouse", "hz": 144, "sizes": {"window": (800, 600)}}, set()),
    ],
)
def test_each_fault_of_a_device_fails_its_own_row(devices, fault, expected):
    assert failed(devices(**fault)) == expected


def test_measured_figures_are_shown(devices):
    text = format_findings(devices(hz=59.94, rate_hz=49.5, drain_us=120))
    assert "59.94 Hz measured" in text and "49.5 Hz measured" in text and "0.12 ms" in text


def check_json(study, rig, *options, env, ok=False):
    output = popout(
        study, "check", "--rig", rig, "--json", "--seconds", 1, *options, env=env, ok=ok
    )
    report = json.loads(next(line for line in output.splitlines() if line.startswith("{")))
    assert report["passed"] == ok
    return {finding["name"]: finding for finding in report["findings"]}


@pytest.mark.skipif(sys.platform != "linux", reason="needs X11")
def test_with_nothing_ready_every_missing_thing_is_named(empty_study):
    ports = {"command_port": free_port(), "listen_port": free_port()}
    set_up_rig(empty_study, "smi-red", {**ports, "reply_timeout_s": 0.3})
    env = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    output = popout(empty_study, "check", "--rig", "smi-red", env=env, ok=False)
    rows = [line.split("  ")[1] for line in output.splitlines() if line.startswith("FAIL")]
    assert rows == ["Stimuli", "Monitor record", "Window", "Tracker"]
    assert "iView X does not answer" in output and "Accept Remote" in " ".join(output.split())


@pytest.mark.parametrize("screen", ["1600x1200"], indirect=True)
def test_first_contact_with_an_smi_is_saved(study, screen, tmp_path):
    exchange = tmp_path / "exchange.txt"
    exchange.write_text("earlier\n", encoding="utf-8")
    with iview_x(tmp_path, rate_hz=50) as server:
        set_up_rig(study, "smi-red", server.options)
        rows = check_json(study, "smi-red", "--save-exchange", exchange, env=screen)
    assert rows["Tracker"]["passed"] and rows["Sample rate"]["passed"]
    assert "receive buffer" in rows["Tracker"]["detail"]
    assert not rows["Window"]["passed"] and "window 1600 x 1200" in rows["Window"]["detail"]
    text = exchange.read_text(encoding="utf-8")
    assert text.startswith("earlier\npopout ") and "ET_SPL" in text and "FAIL  Window" in text


@pytest.mark.parametrize("screen", ["800x600"], indirect=True)
def test_the_mouse_rig_passes_on_a_small_screen_with_no_monitor_record(generated_study, screen):
    rows = check_json(generated_study, "mouse", env=screen, ok=True)
    assert "images at 59%" in rows["Window"]["detail"]


def test_a_running_session_is_not_disturbed(empty_study):
    with empty_study.lock("run-recorded-p01"):
        assert "A session is running" in popout(empty_study, "check", ok=False)
