"""``popout tune``, as a researcher uses it."""

import shutil

import pandas as pd
import pytest

from popout.analysis.study import load_study
from popout.errors import InputError, RecordError
from popout.sessions.participant import participants
from popout.stimuli.manifest import StimulusSet
from popout.study import StudyFolder
from popout.tuning.findings import tune
from popout.tuning.trigger import Setting
from support import popout

OUTCOMES = ["found", "not_found", "cannot_tell"]


def dry_run(study, *arguments, **settings):
    sets = [f"--set={key.replace('__', '.options.')}={value}" for key, value in settings.items()]
    popout(study, "dry-run", "--no-report", *arguments, *sets)


def records(study):
    return [r for p in participants(study, "simulated") for r in p.records()[1:]]


@pytest.fixture(scope="module")
def ordinary(simulated_study):
    return tune(simulated_study, "simulated", {})


def test_the_recorded_setting_reproduces_every_outcome(simulated_study, ordinary):
    outcomes = [t.outcome for r in records(simulated_study) for t in r.trials if t.task == "search"]
    row = ordinary.settings[ordinary.current].row()
    assert [row[key] for key in OUTCOMES] == [
        outcomes.count("found"),
        outcomes.count("absent_key"),
        0,
    ]
    assert (len(outcomes), row["no_target"]) == (3 * 182, 3 * 14)
    assert "trigger" not in ordinary.edits
    assert not any(accuracy.recalibrate for accuracy in ordinary.accuracies)


def test_a_shorter_dwell_never_finds_fewer_and_a_longer_cannot_be_told(ordinary):
    rows = pd.DataFrame([s._asdict() | tally.row() for s, tally in ordinary.settings.items()])
    assert (rows[OUTCOMES].sum(axis=1) == 3 * 182).all()
    for _, by_dwell in rows.groupby("margin_deg"):
        assert by_dwell["found"].is_monotonic_decreasing
    at = rows[rows["margin_deg"] == 1].set_index("dwell_ms")
    assert at.loc[1200, OUTCOMES].tolist() == [0, at.loc[1000, "not_found"], at.loc[1000, "found"]]
    assert at.loc[300, "passing_triggers"] > at.loc[1000, "passing_triggers"] == 0


def test_the_estimated_lengths_add_up_to_what_the_sessions_took(simulated_study, ordinary):
    took_us = [r.events[-1]["host_us"] - r.events[0]["host_us"] for r in records(simulated_study)]
    estimated = sum(row.minutes for row in ordinary.lengths if row.settings == "current")
    assert estimated == pytest.approx(sum(took_us) / 3 / 60e6, rel=0.03)


def test_samples_that_do_not_give_the_recorded_outcome_are_refused(simulated_study, tmp_path):
    study = StudyFolder.open(shutil.copytree(simulated_study.root, tmp_path / "copy"))
    record = records(study)[0]
    trial = next(trial for trial in record.trials if trial.outcome == "found")
    path = record.gaze_folder / trial.gaze_file
    path.write_bytes(path.read_bytes().splitlines(keepends=True)[0])
    with pytest.raises(RecordError, match="popout verify"):
        tune(study, "simulated", {})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dwell_ms": ["0"]}, "--dwell-ms"),
        ({"margin_deg": ["nan"]}, "--margin-deg"),
        ({"dwell_ms": range(100, 200), "blink_ms": range(100)}, "at most 5000"),
    ],
)
def test_impossible_grids_are_refused(simulated_study, options, message):
    with pytest.raises(InputError, match=message):
        tune(simulated_study, "simulated", options)


def test_an_empty_tree_names_the_one_that_has_data(simulated_study):
    assert "--data simulated" in popout(simulated_study, "tune", ok=False)


def test_a_held_image_lets_a_longer_dwell_be_judged_and_pilots_keep_their_own_values(study):
    dry_run(study, "--type=12", hold_after_trigger_ms=1200, dwell_ms=800)
    dry_run(study, "--type=12", hold_after_trigger_ms=1200, aoi_margin_deg=1.5)
    findings = tune(study, "simulated", {"dwell_ms": ["1300", "3000"]})
    longer, too_long = (tally.row() for tally in findings.settings.values())
    assert list(findings.settings) == [Setting(ms, None, 80, 700, 0.7) for ms in (1300, 3000)]
    assert longer["found"] == too_long["cannot_tell"] > 8
    assert longer["cannot_tell"] == too_long["found"] == 0
    assert "Too little data" in findings.summary()["Levels"][0]


def test_an_offset_gets_advice_to_recalibrate_and_no_wider_margin(study):
    dry_run(
        study,
        "--type=9",
        "--type=14",
        "--type=15",
        rig__left_offset_deg=1.5,
        rig__right_offset_deg=1.5,
    )
    findings = tune(study, "simulated", {})
    assert findings.summary()["Accuracy"][0].startswith("Recalibrate")
    assert findings.accuracies[0].offset_deg == pytest.approx(1.5, abs=0.15)
    assert not findings.edits


def test_pilot_tune_apply_regenerate_and_pilot_again(study):
    for old, new in (("dwell_ms: 1000 ", "dwell_ms: 300 "), ("margin_deg: 1.0 ", "margin_deg: 2 ")):
        text = study.protocol_file.read_text(encoding="utf-8")
        study.protocol_file.write_text(text.replace(old, new), encoding="utf-8")
    pilot = {"rig__threshold": 0.55, "hold_after_trigger_ms": 1500}
    dry_run(study, "--participants=6", "--type=14", **pilot)
    first_set, files = (
        StimulusSet.read(study.generated),
        (study.protocol_file, study.catalogue_file),
    )
    before = [path.read_text(encoding="utf-8") for path in files]

    output = popout(study, "tune", "--data=simulated", "--apply")
    assert "-  dwell_ms: 300" in output
    assert "simulated" in output.splitlines()[0]
    results = study.results("simulated")
    assert list(pd.read_csv(results / "tuning.csv"))[:2] == ["dwell_ms", "margin_deg"]
    subtypes = pd.read_csv(results / "tuning" / "subtypes.csv")
    planted_deg = 30 + 0.3 * 11.81
    assert (subtypes.eval(f"threshold_low < {planted_deg} < threshold_high")).sum() >= 3
    for path, text in zip(files, before, strict=True):
        after = path.read_text(encoding="utf-8")
        assert after != text
        assert all(line.partition("#")[2] in after for line in text.splitlines())
    assert not tune(study, "simulated", {}).edits

    popout(study, "stimuli", "generate")
    dry_run(study, "--type=14", **pilot)
    assert records(study)[-1].header["stimulus_set"] != first_set.id
    assert records(study)[-1].protocol.dwell.dwell_ms > 300
    popout(study, "verify")
    trials = load_study(study.root, "simulated").trials
    first = trials[trials["participant"] == "sim001"]
    assert first["contrast"].tolist() == [
        first_set.entries[key].contrast for key in first["stimulus"]
    ]
    pooled = tune(study, "simulated", {}).levels
    assert max(len(difficulty.contrasts) for difficulty, _ in pooled) > 7


def test_a_session_without_gaze_is_not_taken_for_a_well_calibrated_one(study):
    dry_run(study, "--type=12", "--trials-per-block=2", rig__dropout_share=1)
    findings = tune(study, "simulated", {})
    assert "did not see the eye" in findings.summary()["Accuracy"][0]
    assert not findings.levels
