"""Hand-built gaze gives each measure exactly."""

import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter

import popout
from hand_built import BESIDE, CENTRE, CORNER, LOST, TARGET, Session, make_stimuli
from popout.errors import InputError, RecordError, SetupError

IMAGES = {
    "search": {},
    "free": {"task": "free_viewing", "type": 1},
    "absent": {"absent": True},
    "practice": {"task": "training"},
}
THERE_AND_BACK = (CENTRE, 200), (TARGET, 300, 4.0), (CORNER, 400), (TARGET, 1100, 5.0)


@pytest.fixture
def stimuli(empty_study):
    return make_stimuli(empty_study.generated, IMAGES)


@pytest.fixture
def measured(empty_study, stimuli):
    """Record trials, each a stimulus, its looks and its logged columns, and load the study."""

    def measure(*trials, detector="berga2019", sets=()):
        with Session(empty_study, stimuli, sets=sets) as session:
            for key, looks, columns in trials:
                session.trial(key, *looks, **columns)
        return popout.load_study(empty_study.root, detector=detector)

    return measure


def test_fixations_are_in_image_pixels_and_ms_from_onset(measured):
    fixations = measured(("search", THERE_AND_BACK, {})).fixations
    assert fixations.participant.tolist() == ["007"] * 4
    assert fixations.number.tolist() == [1, 2, 3, 4]
    assert fixations.start_ms.tolist() == [0, 220, 520, 920]
    assert fixations.duration_ms.tolist() == [200, 280, 380, 1080]
    assert list(zip(fixations.x_px, fixations.y_px, strict=True)) == [
        look[0] for look in THERE_AND_BACK
    ]
    assert fixations.before_onset.tolist() == [True, False, False, False]
    assert fixations.past_end.tolist() == [False, False, False, True]
    assert fixations.in_mask.tolist() == [False, True, False, True]
    assert fixations.pupil.tolist() == [3, 4, 3, 5]
    assert fixations.centre_distance_deg.tolist() == [0, 9, 15, 9]


def test_times_durations_amplitudes_and_pupil(measured):
    study = measured(("search", THERE_AND_BACK, {"dwell_start_ms": 900}))
    trial = study.trials.iloc[0]
    far_deg = np.hypot(21, 9)
    assert (trial.localisation_ms, trial.return_ms, trial.identification_ms) == (220, 700, 900)
    assert (trial.fixations, trial.fixation_ms, trial.localised) == (4, 330, True)
    assert study.saccades.amplitude_deg.tolist() == pytest.approx([9, far_deg, far_deg], abs=1e-4)
    assert trial.saccade_deg == pytest.approx((9 + 2 * far_deg) / 3, abs=1e-4)
    assert trial.pupil == pytest.approx((3 * 580 + 4 * 280 + 5 * 1080) / 1940)
    assert (trial.centre_distance_deg, trial.first_fixation_distance_deg) == (8.25, 9)


def test_the_default_detector_agrees_to_two_samples(measured):
    study = measured(("search", THERE_AND_BACK, {}), detector="adaptive")
    assert study.fixations.start_ms.tolist() == pytest.approx([0, 220, 520, 920], abs=40)
    assert study.fixations.x_px.tolist() == [320, 500, 80, 500]


def test_both_saliency_indices_equal_those_of_a_full_map(measured):
    study = measured(("free", THERE_AND_BACK, {}))
    counts, mask = np.zeros((480, 640)), study.images["free"].mask()
    for (x, y), *_ in THERE_AND_BACK:
        counts[y, x] += 1
    density = gaussian_filter(counts, 20, truncate=3, mode="constant")
    density /= density.sum()
    inside, rest = density[mask].mean(), (1 - density[mask].mean()) / (mask.size - 1)
    assert study.trials.si[0] == pytest.approx(inside / density[~mask].mean() - 1, rel=1e-6)
    assert study.trials.si_published[0] == pytest.approx((inside - rest) / (rest + 0.001), rel=1e-6)


def test_a_look_beside_the_mask_localises_only_the_box(measured):
    trial = measured(("search", [(CENTRE, 300), (BESIDE, 1000)], {})).trials.iloc[0]
    assert (trial.localised, trial.box_localised, trial.box_localisation_ms) == (False, True, 320)
    assert np.isnan(trial.localisation_ms)


def test_a_blink_on_the_target_is_no_return(measured):
    looks = (CENTRE, 200), (TARGET, 400), (LOST, 200), (TARGET, 600)
    trial = measured(("search", looks, {})).trials.iloc[0]
    assert (trial.fixations, trial.blinks) == (3, 1)
    assert np.isnan(trial.return_ms)


def test_with_no_target_only_the_key_has_a_time(measured):
    ended = {"outcome": "absent_key", "key_ms": 1234.5}
    trial = measured(("absent", THERE_AND_BACK, ended)).trials.iloc[0]
    assert trial.identification_ms == 1234.5
    assert trial[["localisation_ms", "localised", "si", "si_published"]].isna().all()


def test_lost_gaze_and_a_crash_are_not_misses(measured):
    trials = measured(
        ("free", [(LOST, 1000)], {"loss_share": 1}),
        ("search", THERE_AND_BACK, {"outcome": "crash"}),
    ).trials
    assert trials.localised.isna().all()
    assert trials.high_loss.tolist() == [True, False]
    assert trials.completed.tolist() == [True, False]


def test_exclusions_are_flags(measured):
    quick = ("free", [(CENTRE, 200), (TARGET, 300)], {})
    trials = measured(
        *[quick] * 7,
        ("free", [(CENTRE, 3000), (TARGET, 300)], {}),
        ("free", [((420, 240), 200), (TARGET, 300)], {}),
        ("search", [((420, 240), 3000), (TARGET, 300)], {}),
        ("search", [(TARGET, 1000)], {}),
    ).trials
    assert trials.index[trials.slow_localisation].tolist() == [7]
    assert trials.index[trials.starts_near_target].tolist() == [8]
    assert trials.index[trials.starts_on_target].tolist() == [10]
    assert trials.index[trials.excluded].tolist() == [7, 8, 10]


def test_a_pilots_hold_after_the_trigger_is_left_out(measured):
    looks = (CENTRE, 200), (TARGET, 1000), (CORNER, 500)
    trial = ("search", looks, {"dwell_start_ms": 200, "dwell_end_ms": 1180})
    study = measured(trial, sets=["timing.hold_after_trigger_ms=500"])
    assert study.fixations.duration_ms.tolist() == [200, 960]


def test_marks_are_flags_and_training_is_kept_apart(empty_study, stimuli):
    with Session(empty_study, stimuli, session="training") as session:
        session.trial("practice", *THERE_AND_BACK)
    with Session(empty_study, stimuli) as session:
        session.trial("search", *THERE_AND_BACK)
        session.recorder.log("mark", session.now_us, trial=1)
        session.trial("free", *THERE_AND_BACK)
    study = popout.load_study(empty_study.root)
    assert study.trials.marked.tolist() == [True, False]
    assert not study.trials.excluded.any()
    assert study.training.stimulus.tolist() == ["practice"]
    assert set(study.fixations.session) == set(study.samples.session) == {"1"}


def test_samples_are_read_on_first_use_and_put_in_order(measured):
    study = measured(("search", THERE_AND_BACK, {}))
    (path,) = study.records[0].gaze_files()
    header, *lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([header, *lines[::-1], lines[5]]))
    samples = study.samples
    shown = samples[samples.trial == 1]
    assert len(samples) == 120
    assert shown.time_ms.tolist() == list(range(0, 2000, 20))
    assert (shown.x_px.iloc[0], shown.right_x_px.iloc[0]) == (320, 420)


def test_images_of_several_sets_are_told_apart_by_hash(empty_study, stimuli):
    with Session(empty_study, stimuli, "a") as session:
        session.trial("search", *THERE_AND_BACK)
    shutil.move(empty_study.generated, empty_study.archive / stimuli.id)
    with Session(empty_study, make_stimuli(empty_study.generated, IMAGES, 10), "b") as session:
        session.trial("search", *THERE_AND_BACK)
    study = popout.load_study(empty_study.root)
    corners = [study.images[name].picture().getpixel((0, 0))[0] for name in study.trials.image]
    assert corners == [128, 10]


def test_a_study_with_only_training_has_empty_tables(empty_study, stimuli):
    with Session(empty_study, stimuli, session="training") as session:
        session.trial("practice", *THERE_AND_BACK)
    study = popout.load_study(empty_study.root)
    for table in (study.trials, study.fixations, study.samples):
        assert isinstance(table, pd.DataFrame) and table.empty and "participant" in table


def test_what_cannot_be_used_is_named(empty_study, stimuli):
    with Session(empty_study, stimuli, data="simulated") as session:
        session.trial("search", *THERE_AND_BACK)
    with pytest.raises(SetupError, match="--data simulated"):
        popout.load_study(empty_study.root)
    with pytest.raises(InputError, match="adaptive, berga2019"):
        popout.load_study(empty_study.root, "simulated", "ivt")
    shutil.copytree(empty_study.tree("simulated"), empty_study.tree("recorded"))
    with pytest.raises(RecordError, match="must not be pooled"):
        popout.load_study(empty_study.root)
    shutil.copyfile(stimuli.folder / "masks/absent.png", stimuli.folder / "masks/search.png")
    with pytest.raises(SetupError, match=r"search\.png is missing, or is not the file"):
        popout.load_study(empty_study.root, "simulated")
