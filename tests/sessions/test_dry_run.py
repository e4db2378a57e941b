import csv
import json
import shutil
from collections import Counter

import pytest

from popout.sessions.participant import participants
from popout.study import StudyFolder
from support import popout

SHORT = "--no-report", "--block", "size", "--trials-per-block", "2"


def rows(record):
    with record.trials_file.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_a_dry_run_shows_each_image_once(simulated_study):
    for person in participants(simulated_study, "simulated"):
        training, first, second = map(rows, person.records())
        main = first + second
        assert [len({row["block"] for row in table}) for table in (first, second)] == [8, 10]
        assert len({row["stimulus"] for row in main}) == len(main) == 230
        assert Counter(row["task"] for row in main) == {"free_viewing": 48, "search": 182}
        assert {round(float(r["shown_ms"])) for r in main if r["task"] != "search"} == {5000}
        assert {round(float(row["blank_ms"])) for row in training + main} == {2000}
        assert {row["outcome"] for row in main} == {"viewed", "found", "absent_key"}
    assert "Sessions checked: 9" in popout(simulated_study, "verify")


def test_the_same_seed_gives_the_same_gaze(study):
    def gaze(seed):
        shutil.rmtree(study.tree("simulated"), ignore_errors=True)
        popout(study, "dry-run", "--seed", seed, *SHORT)
        return (study.tree("simulated") / "sub-sim001/ses-1/gaze/0001.tsv").read_bytes()

    assert gaze(1) == gaze(1) != gaze(2)


def test_a_finished_participant_is_never_overwritten(study):
    popout(study, "dry-run", "--participant", "007", *SHORT)
    events = study.tree("simulated") / "sub-007/ses-1/events.jsonl"
    before = events.read_bytes()
    assert "already finished" in popout(study, "dry-run", "--participant", "007", *SHORT)
    assert events.read_bytes() == before


def test_an_observer_without_gaze_is_overridden_and_called_unusable(study):
    output = popout(study, "dry-run", "--set", "rig.options.dropout_share=1", *SHORT)
    assert "failed validation: a dry run always goes on" in output
    assert "may not be usable" in output


def test_changed_stimuli_are_refused(study):
    image = next((study.generated / "images").glob("*.png"))
    image.write_bytes(image.read_bytes() + b"\0")
    assert f"{image.name} has changed" in popout(study, "dry-run", *SHORT, ok=False)
    assert not participants(study, "simulated")


def test_a_bad_setting_gets_file_key_and_fix(study):
    text = study.protocol_file.read_text(encoding="utf-8")
    study.protocol_file.write_text(text.replace("dwell_ms:", "dwel_ms:"), encoding="utf-8")
    output = popout(study, "dry-run", ok=False)
    assert "protocol.yaml, line" in output
    assert "dwell.dwel_ms is not a known key. Did you mean dwell_ms?" in output


@pytest.fixture(scope="module")
def short_study(generated_study, tmp_path_factory):
    study = StudyFolder.open(
        shutil.copytree(generated_study.root, tmp_path_factory.mktemp("s") / "s")
    )
    popout(study, "dry-run", "--no-report", "--block", "size", "--block", "contour")
    return study


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def move_sample(record, trial, by_px):
    path = record.gaze_folder / trial.gaze_file
    line = next(
        x for x in path.read_text("utf-8").split("\n") if x.startswith(f"{trial.last_seq}\t")
    )
    cells = line.split("\t")
    cells[4], cells[7] = (f"{float(cells[index]) + by_px:.2f}" for index in (4, 7))
    edit(path, line, "\t".join(cells))


def change_outcome_everywhere(record, trial):
    edit(record.events_file, '"outcome":"found"', '"outcome":"skipped"')
    edit(record.trials_file, "\tfound\t", "\tskipped\t")


def add_sample(record, trial):
    path = record.gaze_files()[-1]
    seq, rest = path.read_text("utf-8").splitlines()[-1].split("\t", 1)
    path.write_bytes(path.read_bytes() + f"{int(seq) + 1}\t{rest}\n".encode())


def drop_event(record, trial):
    edit(record.events_file, record.events_file.read_text("utf-8").split("\n")[5] + "\n", "")


@pytest.mark.parametrize(
    ("tamper", "message"),
    [
        (lambda r, t: move_sample(r, t, 500), "dwell_end_ms is"),
        (lambda r, t: move_sample(r, t, 0.01), "has changed since it was recorded"),
        (lambda r, t: edit(r.trials_file, "\tfound\t", "\tabsent_key\t"), "trials.tsv, line"),
        (change_outcome_everywhere, "the outcome is skipped in the record, but found on replay"),
        (lambda r, t: edit(r.events_file, '"passed":true', '"passed":false'), "events.jsonl, line"),
        (lambda r, t: edit(r.header_file, '"seed": 2019', '"seed": 1'), "session.json has changed"),
        (add_sample, "has changed since it was recorded"),
        (lambda r, t: shutil.rmtree(r.folder.with_name("ses-training")), "ses-training is gone"),
        (drop_event, "has event 7 where 6 belongs"),
        (lambda r, t: (r.gaze_folder / t.gaze_file).unlink(), "is missing"),
        (lambda r, t: edit(r.header_file, '"dwell_ms": 1000', '"dwell_ms": 900'), "on settings"),
        (lambda r, t: edit(r.header_file, '"format_version": 1', '"format_version": 2'), "newer"),
    ],
)
def test_verify_fails_on_tampering(short_study, tmp_path, tamper, message):
    study = StudyFolder.open(shutil.copytree(short_study.root, tmp_path / "s"))
    record = participants(study, "simulated")[0].records()[1]
    tamper(record, next(trial for trial in record.trials if trial.outcome == "found"))
    assert message in popout(study, "verify", ok=False)


def test_lost_events_never_cost_the_table_as_well(short_study, tmp_path):
    study = StudyFolder.open(shutil.copytree(short_study.root, tmp_path / "s"))
    record = participants(study, "simulated")[0].records()[1]
    table = record.trials_file.read_bytes()
    record.events_file.unlink()
    for command in (["verify", "--rebuild-tables"], ["dry-run"]):
        assert "events.jsonl is missing" in popout(study, *command, ok=False)
    assert record.trials_file.read_bytes() == table


def test_simulated_data_cannot_pass_for_real_data(short_study, tmp_path):
    study = StudyFolder.open(shutil.copytree(short_study.root, tmp_path / "s"))
    header = study.tree("simulated") / "sub-sim001/ses-1/session.json"
    assert json.loads(header.read_bytes())["simulated"] is True
    study.tree("simulated").rename(study.tree("recorded"))
    assert "must not be pooled" in popout(study, "verify", ok=False)
