"""``popout export``, on hand-built records and on the simulated observer's."""

import json
import os
import shutil
import subprocess
import sysconfig

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from hand_built import CENTRE, CORNER, LOST, PX_PER_DEG, TARGET, Session, make_stimuli
from popout import read_samples
from popout.analysis.export.dataset import export_study
from popout.errors import InputError, PopoutError, RecordError, SetupError
from popout.sessions.ids import retired_file
from popout.sessions.recorder import Recorder
from popout.sessions.withdrawal import Withdrawal
from popout.study import StudyFolder
from support import popout

IMAGES = {"bars": {}, "café 1": {"task": "free_viewing", "absent": True}}
PRIVATE = "Maria has a migraine"
RUN = "sub-AB7/ses-1/beh/sub-AB7_ses-1_task-search_run-01"


def record(study, stimuli, name="AB-7", **keywords):
    with Session(study, stimuli, name, **keywords) as session:
        session.trial("bars", (CENTRE, 300), (CORNER, 400), (TARGET, 1000), dwell_end_ms=1700)


def export(study, name="bids"):
    export_study(study, "recorded", study.root.parent / name, "adaptive")
    return study.root.parent / name


def table(path, **keywords):
    return pd.read_csv(path, sep="\t", **keywords)


def content(path):
    return json.loads(path.read_bytes())


def validation(purpose, error_deg):
    usual = {"precision_rms_deg": 0.1, "precision_sd_deg": 0.1, "loss_share": 0, "bad_points": 0}
    eye = usual | {"passed": True, "accuracy_deg": error_deg}
    unseen = usual | {"passed": False, "accuracy_deg": None}
    points = [
        {"target_px": [x, 9], "left": unseen, "right": {"accuracy_deg": error_deg * share}}
        for x, share in ((10, 0.5), (20, 1.5))
    ]
    verdict = {"purpose": purpose, "passed": True, "eye": "right"}
    return verdict | {"left": unseen, "right": eye, "points": points}


@pytest.fixture
def stimuli(empty_study):
    return make_stimuli(empty_study.generated, IMAGES)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Monocular, half done, crashed, continued on another clock and screen, with two image sets."""
    study = StudyFolder.create(tmp_path_factory.mktemp("awkward") / "étude")
    old = make_stimuli(study.root / "old", IMAGES, grey=90)
    shutil.copytree(old.folder, study.archive / old.id)
    record(study, old, "x_2")
    with Session(study, make_stimuli(study.generated, IMAGES), "AB-7") as session:
        log = session.recorder.log
        for error_deg in (3.0, 0.4):
            log("calibration", 0, completed=True, details={"points_px": [[1, 2]], "ip": PRIVATE})
            log("validation", 0, **validation("opening", error_deg))
        session.trial("bars", (CENTRE, 300), (LOST, 200), (TARGET, 1000), dwell_end_ms=1500)
        log("note", 0, text=PRIVATE)
        log("override", 0, what="validation", reason=PRIVATE)
        log("mark", 0, trial=1)
        session.now_us += 9_000_000
        session.trial("bars", (CENTRE, 300), (CORNER, 400), outcome="skipped")
        log("validation", 0, **validation("closing", 0.8))
        session.trial("bars", (CENTRE, 300), outcome="crash")
        session.recorder.close(session.now_us, "error")
        folder, before = session.recorder.record.folder, session.recorder.record.runs[0]
        with (folder / "gaze" / "0001.tsv").open("ab") as gaze:
            gaze.write(b"999\t0\t99")
        facts = {key: before[key] for key in ("screen", "software", "tracker")}
        session.recorder = Recorder(folder, 0, rig=before["rig"] | {"distance_mm": 700}, **facts)
        session.recorder.new_gaze_file(0)
        session.recorder.log("clock", 0, tracker_us=0, fresh=True, drift_ppm=0)
        session.now_us = 40_000
        session.trial("café 1", (CENTRE, 300), (CORNER, 400), ((-30, 99), 300), (TARGET, 400))
        session.recorder.new_gaze_file(0)
        session.look(LOST, 100)
        session.recorder.new_gaze_file(0)
    with Session(study, old, "empty"):
        pass
    return study, export(study)


@pytest.fixture(scope="module")
def simulated(generated_study, tmp_path_factory):
    root = tmp_path_factory.mktemp("export")
    study = StudyFolder.open(shutil.copytree(generated_study.root, root / "study"))
    popout(study, "dry-run", "--type", 1, "--type", 6, "--trials-per-block", 2, "--no-report")
    assert "simulated data" in popout(study, "export", root / "bids", "--data", "simulated")
    return study, root / "bids"


@pytest.fixture(params=["awkward", "simulated"])
def exported(request):
    return request.getfixturevalue(request.param)


def validator_errors(dataset):
    program = shutil.which("bids-validator-deno", path=sysconfig.get_path("scripts"))
    done = subprocess.run(
        [program, dataset, "--max-rows", "-1", "--recursive", "--format", "json"],
        capture_output=True,
        env={**os.environ, "DENO_NO_UPDATE_CHECK": "1"},
        timeout=300,
    )
    result = json.loads(done.stdout)
    parts = [result, *result.get("derivativesSummary", {}).values()]
    return [i for part in parts for i in part["issues"]["issues"] if i["severity"] == "error"]


def test_the_official_validator_finds_no_error(exported):
    assert validator_errors(exported[1]) == []


def test_the_validator_does_find_a_missing_image(awkward, tmp_path):
    dataset = shutil.copytree(awkward[1], tmp_path / "broken")
    next((dataset / "stimuli").glob("bars*")).unlink()
    assert {issue["code"] for issue in validator_errors(dataset)} == {"STIMULUS_FILE_MISSING"}


def test_required_fields_that_the_validator_does_not_check(exported):
    recordings = list(exported[1].rglob("*_physio.tsv.gz"))
    assert recordings
    for path in recordings:
        stem, label = path.name.removesuffix("_physio.tsv.gz").split("_recording-")
        about = content(path.with_name(path.name.replace(".tsv.gz", ".json")))
        assert about["PhysioType"] == "eyetrack"
        assert about["RecordedEye"] == {"eye1": "left", "eye2": "right"}[label]
        assert [about[name]["Units"] for name in about["Columns"]] == ["ms", "pixel", "pixel", "mm"]
        screen = content(path.with_name(f"{stem}_events.json"))["StimulusPresentation"]
        assert screen["ScreenSize"] == [0.34, 0.27]
        assert screen["ScreenOrigin"] == ["top", "left"]


@pytest.mark.filterwarnings("ignore:.*last line is unfinished")
def test_every_sample_reads_back_equal(exported):
    study, dataset = exported
    compared = 0
    for path in study.root.glob("sessions/*/sub-*/ses-*/gaze/*.tsv"):
        samples = read_samples(path)
        label = path.parents[2].name[4:].replace("-", "").replace("_", "")
        for number, eye in enumerate(("left", "right"), 1):
            signals = samples[[f"{eye}_x_px", f"{eye}_y_px", f"{eye}_pupil"]]
            if signals.notna().any(axis=None):
                name = f"*_run-{int(path.stem):02}_recording-eye{number}_physio.tsv.gz"
                (written,) = (dataset / f"sub-{label}" / path.parents[1].name).glob(f"beh/{name}")
                rows = table(written, header=None)
                np.testing.assert_array_equal(rows[0], samples.tracker_us / 1000)
                np.testing.assert_array_equal(rows[[1, 2, 3]], signals)
                compared += 1
    assert compared >= 3


def test_trials_and_detected_events_lie_on_the_samples_time(awkward):
    _, dataset = awkward
    trials = table(dataset / f"{RUN}_events.tsv")
    assert trials.onset.tolist() == [0.4, 11.3, 12.4]
    np.testing.assert_array_equal(trials.duration, [1.5, 0.7, np.nan])
    np.testing.assert_array_equal(trials.response_time, [1.5, np.nan, np.nan])
    assert trials.outcome.tolist() == ["found", "skipped", "interrupted"]
    assert trials.marked.tolist() == [True, False, False]
    events = table(dataset / f"{RUN}_recording-eye2_physioevents.tsv.gz", header=None)
    assert events[2].tolist()[:3] == ["fixation", "blink", "fixation"]
    assert events.iloc[0].tolist() == [1000, 0.7, "fixation"]
    assert not list(dataset.glob(f"{RUN}_recording-eye1*"))


def test_a_continued_session_has_runs_with_their_own_clock_screen_and_calibration(awkward):
    _, dataset = awkward
    later = RUN.replace("search_run-01", "freeviewing_run-02")
    assert table(dataset / f"{later}_events.tsv").onset.tolist() == [0.4]
    for run, distance_m in ((RUN, 0.6), (later, 0.7)):
        screen = content(dataset / f"{run}_events.json")["StimulusPresentation"]
        assert screen["ScreenDistance"] == distance_m
    first, second = (content(dataset / f"{r}_recording-eye2_physio.json") for r in (RUN, later))
    assert (first["CalibrationCount"], first["CalibrationPosition"]) == (1, [[1, 2]])
    assert first["AverageCalibrationError"] == 0.4
    assert first["MaximalCalibrationError"] == pytest.approx(0.6)
    assert [v["in_force"] for v in first["Validations"]] == [False, True, False]
    assert second["CalibrationCount"] == 0
    assert "AverageCalibrationError" not in second


def test_each_participant_gets_the_pixels_that_they_saw(awkward):
    _, dataset = awkward
    assert table(dataset / "participants.tsv").participant_id.tolist() == ["sub-AB7", "sub-x2"]
    for run, grey in ((RUN, 128), (RUN.replace("AB7", "x2"), 90)):
        name = table(dataset / f"{run}_events.tsv").stim_file[0]
        assert Image.open(dataset / "stimuli" / name).getpixel((0, 0)) == grey


def test_maps_hold_the_fixations_that_the_image_guided(awkward):
    derived = awkward[1] / "derivatives" / "saliency"
    index = pd.read_csv(derived / "images.csv")
    assert sorted(index.fixations) == [1, 2, 2]  # not the skipped trial's
    for folder in ("images", "masks", "fixation_maps", "density_maps", "scanpaths"):
        assert {path.stem for path in (derived / folder).iterdir()} == set(index.name)

    def grey(folder, name):
        return np.asarray(Image.open(derived / folder / f"{name}.png"))

    bars, _, free = index.name
    assert (grey("masks", bars) == 255).sum() == 40 * 40
    assert not grey("masks", free).any()
    fixated = grey("fixation_maps", free)
    assert np.argwhere(fixated.T == 255).tolist() == [list(CORNER), list(TARGET)]
    expected = gaussian_filter(fixated.astype(float), PX_PER_DEG, mode="constant", truncate=3)
    assert np.abs(grey("density_maps", free) - expected * 255 / expected.max()).max() < 0.51
    scanpath = pd.read_csv(derived / "scanpaths" / f"{free}.csv")
    assert scanpath.x_px.tolist() == [CENTRE[0], CORNER[0], -30, TARGET[0]]
    assert set(scanpath.participant) == {"sub-AB7"}


def test_an_image_shown_under_two_tasks_is_not_pooled(empty_study, stimuli):
    record(empty_study, stimuli)
    record(empty_study, stimuli, "b")
    events = empty_study.tree("recorded") / "sub-b" / "ses-1" / "events.jsonl"
    events.write_bytes(events.read_bytes().replace(b'"search"', b'"free_viewing"'))
    index = pd.read_csv(export(empty_study) / "derivatives" / "saliency" / "images.csv")
    assert index.name.tolist() == ["bars+free_viewing", "bars+search"]


def test_training_alone_is_exported_without_maps(empty_study):
    stimuli = make_stimuli(empty_study.generated, {"bars": {"task": "training"}})
    record(empty_study, stimuli, session="training")
    done = export_study(empty_study, "recorded", empty_study.root / "bids", "berga2019")
    assert (done.participants, done.sessions, done.maps) == (1, 1, 0)


def test_a_labs_own_image_is_exported_with_its_place_on_the_screen(empty_study, tmp_path):
    (tmp_path / "own").mkdir()
    Image.new("RGB", (1000, 800), "teal").save(tmp_path / "own" / "plage d'été.jpg")
    (tmp_path / "own" / "images.csv").write_bytes(
        "image,task\nplage d'été.jpg,free_viewing".encode()
    )
    popout(empty_study, "stimuli", "import", tmp_path / "own")
    popout(empty_study, "dry-run", "--no-report")
    dataset = tmp_path / "bids"
    assert export_study(empty_study, "simulated", dataset, "adaptive").maps == 1
    (trial,) = table(next(dataset.rglob("*freeviewing*_events.tsv"))).itertuples()
    assert (trial.origin_x_px, trial.origin_y_px) == (140, 112)
    with Image.open(dataset / "stimuli" / trial.stim_file) as shown:
        assert shown.size == (1000, 800)
    assert validator_errors(dataset) == []


def test_nothing_that_an_operator_typed_is_exported(awkward):
    study, dataset = awkward
    for path in filter(os.path.isfile, dataset.rglob("*")):
        assert PRIVATE.encode() not in path.read_bytes()
        assert study.root.parent.name.encode() not in path.read_bytes()


def test_only_simulated_gaze_is_called_simulated(awkward, simulated):
    for (_, dataset), expected in ((awkward, False), (simulated, True)):
        assert ("simulated" in content(dataset / "dataset_description.json")["Name"]) == expected
        for folder in (dataset, dataset / "derivatives" / "saliency"):
            assert (b"SIMULATED" in (folder / "README").read_bytes()) == expected
        assert {content(p)["SimulatedGaze"] for p in dataset.glob("sub-*/**/*.json")} == {expected}


def test_someone_who_withdrew_is_in_no_later_export(empty_study, stimuli):
    for name in ("stays", "leaves"):
        record(empty_study, stimuli, name)
    first = export(empty_study)
    files = sorted(first.rglob("*"))
    retired_file(empty_study, "recorded").write_bytes(b"leaves\n")
    with pytest.raises(SetupError, match="popout withdraw leaves"):
        export(empty_study, "again")
    Withdrawal.plan(empty_study, "recorded", "leaves").carry_out()
    with pytest.raises(InputError, match="not an empty folder"):
        export(empty_study)
    assert sorted(first.rglob("*")) == files
    for path in export(empty_study, "again").rglob("*"):
        assert "leaves" not in path.name
        assert path.is_dir() or b"leaves" not in path.read_bytes()


def test_the_same_records_give_the_same_bytes_also_in_an_empty_folder(awkward):
    study, first = awkward
    (study.root.parent / "twice").mkdir()
    first, second = (
        {p.relative_to(root): p.read_bytes() for p in root.rglob("*") if p.is_file()}
        for root in (first, export(study, "twice"))
    )
    assert first == second


@pytest.mark.parametrize(
    ("damaged", "error"),
    [
        ("sessions/recorded/sub-AB-7/ses-1/gaze/0002.tsv", RecordError),
        ("stimuli/generated/images/bars.png", SetupError),
    ],
)
def test_a_failed_export_leaves_nothing(empty_study, stimuli, damaged, error):
    record(empty_study, stimuli)
    (empty_study.root / damaged).write_bytes(b"rubbish\n")
    with pytest.raises(error, match=damaged.rsplit("/")[-1]):
        export(empty_study)
    assert not (empty_study.root.parent / "bids").exists()


def test_ids_that_differ_only_in_punctuation_are_refused(empty_study, stimuli):
    record(empty_study, stimuli, "a-1")
    record(empty_study, stimuli, "A_1")
    with pytest.raises(SetupError, match="A_1 and a-1 would both be"):
        export(empty_study)


@pytest.mark.parametrize(
    ("target", "message"),
    [("sessions/recorded/x", "inside the study's sessions"), ("bids", "no recordings")],
)
def test_refusals_name_the_cause(empty_study, target, message):
    with pytest.raises(PopoutError, match=message):
        export_study(empty_study, "recorded", empty_study.root / target, "adaptive")
