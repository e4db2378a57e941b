"""Replacing, archiving, checking and repairing a set, and reading its manifest."""

import json
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from popout.errors import InputError, SetupError
from popout.stimuli.checking import faults, require_current
from popout.stimuli.generate import generate_set
from popout.stimuli.importing.adopt import import_set
from popout.stimuli.manifest import StimulusSet
from popout.stimuli.store import install
from stimulus_tools import edit_yaml, keep_types
from support import command_line, popout, wait_for

IMAGE = "images/t11-default-k2.png"


@pytest.fixture
def small(empty_study):
    generate_set(keep_types(empty_study, "size", types__size__default__levels=[1, 3]), seed=1)
    return empty_study


def current(study):
    return StimulusSet.read(study.generated)


def enrol(study, text=None):
    path = study.tree("pilot") / "sub-01" / "participant.json"
    path.parent.mkdir(parents=True)
    path.write_text(text or json.dumps({"stimulus_set": current(study).id}), encoding="utf-8")
    return current(study).id


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def rewrite_manifest(study, change):
    path = study.generated / "manifest.csv"
    path.write_text(change(path.read_text(encoding="utf-8")), encoding="utf-8")


def test_an_unused_set_is_replaced_without_a_trace(small):
    assert current(small).id != generate_set(small, seed=2).id == current(small).id
    assert {path.name for path in small.generated.parent.iterdir()} == {
        "catalogue.yaml",
        "generated",
    }


def test_an_edited_catalogue_makes_a_set_stale_unless_it_is_chosen_again(small):
    used = enrol(small)
    require_current(small, current(small))
    edit_yaml(small.catalogue_file, types__size__default__levels=[1, 2.5])
    with pytest.raises(SetupError, match=r"levels\.2 was '3\.0' and is now '2\.5'"):
        require_current(small, current(small))
    require_current(small, generate_set(small))
    require_current(small, import_set(small, small.archive / used, small.rig())[0])
    edit_yaml(small.catalogue_file, images_per_level=2)
    assert "images_per_level was '1'" in popout(small, "stimuli", "check", ok=False)


def test_a_used_set_is_archived_unaltered_and_can_come_back(small):
    used, before = enrol(small), contents(small.generated)
    assert str(small.archive / used) in popout(small, "stimuli", "generate", "--seed", 2)
    assert contents(StimulusSet.find(small, used).folder) == before
    assert import_set(small, small.archive / used, small.rig())[0].id == used
    generate_set(small, seed=3)
    assert [contents(folder) for folder in small.archive.iterdir()] == [before]


@pytest.mark.parametrize(
    "doubt",
    [
        lambda study: rewrite_manifest(study, lambda text: text.replace(",easy,", ",hard,")),
        lambda study: rewrite_manifest(study, lambda text: "nonsense"),
        lambda study: (study.generated / "manifest.csv").unlink(),
        lambda study: (study.generated / "source.json").write_bytes(b"["),
        lambda study: (study.generated / IMAGE).write_bytes(b"retouched"),
        lambda study: (study.generated / "images" / "mine.png").write_bytes(b"mine"),
        lambda study: enrol(study, text="{"),
    ],
)
def test_a_doubtful_set_is_archived(small, doubt):
    doubt(small)
    before = contents(small.generated)
    generate_set(small, seed=2)
    assert [contents(folder) for folder in small.archive.iterdir()] == [before]


def test_check_names_damage_and_the_command_that_repairs_it(small):
    used = enrol(small)
    (small.generated / IMAGE).write_bytes(b"")
    (small.generated / "masks" / "t11-default-k1.png").unlink()
    report = popout(small, "stimuli", "check", ok=False)
    assert f"{IMAGE} has changed" in report and "masks/t11-default-k1.png is missing" in report
    popout(small, *report.split("`")[1].split()[1:])
    assert used in popout(small, "stimuli", "check")
    assert not StimulusSet.find(small, used).problems()


def test_the_same_seed_repairs_a_set_that_was_archived_damaged(small):
    used = enrol(small)
    (small.generated / IMAGE).unlink()
    generate_set(small, seed=2)
    assert StimulusSet.find(small, used).problems()
    for seed in (1, 2):
        generate_set(small, seed)
        assert not StimulusSet.find(small, used).problems()


def test_check_notices_an_edited_manifest_or_catalogue(small):
    edit_yaml(small.catalogue_file, types__size__default__items=20)
    assert "types.size.default.items" in popout(small, "stimuli", "check", ok=False)
    rewrite_manifest(small, lambda text: text.replace(",easy,", ",hard,"))
    assert faults(current(small)) == ["manifest.csv has changed"]


def test_the_margin_changes_the_trigger_columns_but_not_the_set(small):
    before = current(small)
    edit_yaml(small.protocol_file, dwell__aoi_margin_deg=0.5)
    after = generate_set(small, seed=1)
    entry = after.entries["t11-default-k2"]
    assert after.id == before.id and entry.trigger_left_px == entry.trigger_box(0.5).left


@pytest.mark.parametrize(
    "lock, message", [("run-recorded-07", "07 is being run"), ("stimuli", "Another popout")]
)
def test_nothing_is_replaced_during_a_session_or_another_build(small, lock, message):
    before = contents(small.generated)
    with small.lock(lock):
        assert message in popout(small, "stimuli", "generate", ok=False)
    assert contents(small.generated) == before


def test_a_session_that_starts_during_the_build_keeps_its_set(small):
    lock, before = small.lock("run-pilot-p1"), contents(small.generated)

    def build(folder):
        folder.mkdir()
        (folder / "manifest.csv").write_bytes((small.generated / "manifest.csv").read_bytes())
        lock.acquire()

    with pytest.raises(SetupError, match="p1 is being run"):
        install(small, build)
    lock.release()
    assert contents(small.generated) == before


def test_a_swap_that_stopped_half_way_loses_no_set(small):
    used = enrol(small)
    small.generated.rename(small.generated.with_name(".replaced"))
    generate_set(small, seed=2)
    assert not StimulusSet.find(small, used).problems()


def test_a_kill_leaves_the_old_set_whole(small):
    before, building = contents(small.generated), small.generated.with_name(".building")
    edit_yaml(small.catalogue_file, images_per_level=50, types__size__default__levels=[1] * 50)
    with subprocess.Popen(command_line(small, "stimuli", "generate")) as process:
        try:
            wait_for(lambda: list(building.glob("images/*")))
        finally:
            process.kill()
    assert contents(small.generated) == before
    edit_yaml(small.catalogue_file, images_per_level=1, types__size__default__levels=[1])
    assert len(generate_set(small).entries) == 3 and not building.exists()


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda text: text + text.splitlines()[1], "2 rows with id t11-default-k1"),
        (lambda text: text.splitlines()[0], "lists no images"),
        *(
            (lambda text, path=path: text.replace(IMAGE, path), "row 3: .*inside the manifest's")
            for path in ("../a.png", "/a.png", "images\\..\\..\\a.png", "C:a.png", "\\\\pc\\a.png")
        ),
    ],
)
def test_a_bad_manifest_is_refused(small, change, message):
    rewrite_manifest(small, change)
    with pytest.raises(InputError, match=message):
        current(small)


def test_any_edit_of_the_manifest_is_read_or_explained(small):
    path = small.generated / "manifest.csv"
    text = path.read_text(encoding="utf-8")

    @settings(max_examples=150)
    @given(st.integers(0, len(text)), st.integers(0, 80), st.text(max_size=8))
    def edit(start, length, typed):
        path.write_text(text[:start] + typed + text[start + length :], encoding="utf-8")
        try:
            stimuli = current(small)
        except InputError as error:
            assert "manifest.csv" in str(error)
        else:
            assert (stimuli.id == stimuli.source["id"]) == (not faults(stimuli))

    edit()
