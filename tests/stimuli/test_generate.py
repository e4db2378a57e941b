"""Seeds, rigs, the catalogue's settings, and new types."""

import math
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from popout.errors import InputError, SetupError
from popout.geometry import Box, Screen
from popout.stimuli import types
from popout.stimuli.catalogue import levels_of, load_catalogue
from popout.stimuli.drawing import Item, render
from popout.stimuli.fit import fit_problem
from popout.stimuli.generate import generate_set, stage_for
from popout.stimuli.layouts import NoRoom, scatter
from popout.stimuli.manifest import Entry
from popout.stimuli.shapes import Bar, Disc
from popout.stimuli.stage import Layout
from stimulus_tools import blobs_of, edit_yaml, keep_types
from support import popout

MANUAL = (Path(__file__).parents[2] / "docs" / "stimuli.md").read_text(encoding="utf-8")


def hashes(stimuli):
    return {key: entry.image_sha256 for key, entry in stimuli.entries.items()}


def test_an_image_depends_on_the_seed_and_its_id_alone(empty_study):
    first = hashes(generate_set(keep_types(empty_study, "orientation", "size")))
    fewer = hashes(generate_set(keep_types(empty_study, "orientation", images_per_level=2)))
    other = hashes(generate_set(empty_study, seed=0))
    assert all(fewer[key] == first[key] for key in first if key.startswith("t12"))
    assert len(set(fewer.values())) == len(fewer) == 2 * 7 + 2
    assert not set(other.values()) & set(fewer.values())


def test_another_process_draws_the_same_set(empty_study):
    made = generate_set(keep_types(empty_study, "grouping"), seed=5)
    assert made.id in popout(empty_study, "stimuli", "generate", "--seed", 5)


def test_sizes_follow_the_rig_and_the_catalogue(empty_study):
    edit_yaml(empty_study.rig_files()["eyelink"], width_px=2560, height_px=1440, px_per_deg=53.3)
    keep_types(
        empty_study,
        "orientation",
        layout__bar_length_deg=1.2,
        types__orientation__default={"levels": [25], "items": 9, "distractor_deg": 90},
    )
    stimuli = generate_set(empty_study, rig="eyelink")
    found = blobs_of(stimuli, stimuli.entries["t12-default-k1"])
    assert stimuli.size_px == (1706, 1364)
    assert [blob.length for blob in found] == approx([1.2 * 53.3] * 9, abs=0.2)
    assert sorted(blob.angle for blob in found) == approx([90] * 8 + [115], abs=0.1)


def test_a_screen_too_small_is_refused_with_a_distance_that_fits(empty_study):
    rig_file = empty_study.rig_files()["smi-red"]
    edit_yaml(rig_file, width_px=1366, height_px=768, width_mm=363)
    with pytest.raises(SetupError) as refusal:
        generate_set(keep_types(empty_study, "size"))
    advice = re.search(r"distance_mm: (\d+) and px_per_deg: ([\d.]+)", str(refusal.value))
    assert not empty_study.generated.exists()
    edit_yaml(rig_file, distance_mm=int(advice[1]), px_per_deg=float(advice[2]))
    rig, stimuli = empty_study.rig(), generate_set(empty_study)
    assert stimuli.size_px == (960, 768) and fit_problem((960, 768), 30, rig) is None
    assert rig.measured_px_per_deg == approx(rig.px_per_deg, 0.005)


def test_targets_of_every_type_can_be_at_a_fixed_eccentricity(empty_study):
    edit_yaml(empty_study.catalogue_file, layout__target_eccentricity_deg=8)
    catalogue = load_catalogue(empty_study.catalogue_file)
    for key, name, subtype in catalogue.subtypes():
        box = subtype.draw(subtype.levels[3], stage_for(key + name, catalogue, 10)).target_deg
        if "absent" not in name:
            off_deg = abs(math.dist(box.centre, (16, 12.8)) - 8)
            assert off_deg < {1: 0.3, 5: 2, 6: 1e-9, 9: 1e-9, 12: 1e-9}.get(subtype.number, 0.8), (
                key
            )


def test_every_level_that_tune_may_propose_can_be_drawn(empty_study):
    catalogue = load_catalogue(empty_study.catalogue_file)
    content = yaml.safe_load(empty_study.catalogue_file.read_text(encoding="utf-8"))
    for key, name, subtype in catalogue.subtypes():
        levels = levels_of(catalogue, subtype.number, name)
        listed = content
        for step in levels.path:
            listed = listed[step]
        assert tuple(listed) == levels.values
        for level in (levels.lowest, levels.highest):
            assert subtype.draw(level, stage_for(key, catalogue, 10)).image.size == (320, 256)


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"types__size__default__levels": [1, 9]}, r"line \d+: .*9 is not a number from 0.25 to 6"),
        ({"types__size__default__item": 3}, "Did you mean items"),
        ({"types__sise": {}}, "Did you mean size"),
        ({"types__size__default__items": 500}, "types.size.default: there is no room"),
        ({"layout__target_eccentricity_deg": 30}, "Change target_eccentricity_deg"),
        ({"layout__grid_rows": 5}, "target_rows must be"),
        ({"layout__grid_columns": 15}, "15 columns of bars do not fit"),
        ({"layout__shape_deg": 2.2}, "need a scatter_box_deg"),
        ({"training": {"type": "contour", "levels": [1]}}, "not under types"),
    ],
)
def test_an_impossible_catalogue_is_explained(empty_study, changes, message):
    edit_yaml(keep_types(empty_study, "size").catalogue_file, **changes)
    with pytest.raises(InputError, match=message):
        generate_set(empty_study)
    assert [path.name for path in empty_study.generated.parent.iterdir()] == ["catalogue.yaml"]


def test_a_type_is_one_new_file(empty_study, tmp_path, monkeypatch, request):
    example = MANUAL.split("```python")[1].split("```")[0]
    (tmp_path / "length.py").write_text(example, encoding="utf-8")
    monkeypatch.setattr(types, "__path__", [*types.__path__, str(tmp_path)])
    request.addfinalizer(lambda: sys.modules.pop("popout.stimuli.types.length"))
    keep_types(empty_study, "size", types__length={"default": {"levels": [0.25, 1]}})
    stimuli = generate_set(empty_study)
    entry = stimuli.entries["t16-default-k2"]
    (target,) = [blob for blob in blobs_of(stimuli, entry) if blob.length > 41]
    assert (target.length, target.in_mask) == approx((80, 1), abs=0.1)
    assert (entry.type_name, entry.task, entry.n_items) == ("length contrast", "search", 130)
    assert entry.slide and not stimuli.problems()


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.integers(0, 80), st.floats(0.5, 12))
def test_scattered_boxes_are_apart_or_refused(seed, count, box_deg):
    area = Box(1, 2, 21, 12)
    try:
        centres = scatter(np.random.default_rng(seed), area, count, box_deg)
    except NoRoom:
        assert box_deg > 10 or count * box_deg**2 > 0.25 * 200
        return
    assert len(centres) == count and all(area.grown(-box_deg / 2).contains(*at) for at in centres)
    for index, (x, y) in enumerate(centres):
        assert all(max(abs(x - u), abs(y - v)) >= box_deg for u, v in centres[:index])


@pytest.mark.parametrize("inks", [1, 2, 4, 5, 12])
def test_any_number_of_colours_is_exact_even_where_boxes_overlap(inks):
    colours = [(255 * (n % 2), 20 * n, 255 - 15 * n) for n in range(inks)]
    items = [Item(Disc(1), (1.1 * n + 1, 1), rgb) for n, rgb in enumerate(colours)]
    pixels = np.asarray(render(items, Screen(600, 80, 40), (120, 130, 140)).convert("RGB"))
    for n, rgb in enumerate(colours):
        assert (pixels[40, 44 * n + 21 : 44 * n + 59] == rgb).all()
    assert (pixels[0] == (120, 130, 140)).all()


@given(st.floats(-3, 5), st.floats(-3, 5), st.floats(0, 180))
def test_an_item_at_the_edge_is_cut_not_moved(x, y, angle):
    x, y = round(x, 1), round(y, 1)
    whole = render([Item(Bar(2, 0.3, angle), (x + 5, y + 5))], Screen(120, 120, 10))
    cut = render([Item(Bar(2, 0.3, angle), (x, y))], Screen(20, 20, 10))
    assert cut == whole.crop((50, 50, 70, 70))


def test_the_manual_names_every_column_and_key():
    keys = {*Entry.model_fields, *Layout.model_fields}
    for key, kind in types.discover().items():
        keys |= {key, *kind.model_fields}
        assert re.search(rf"`{key}`.* {kind.level_range[0]:g} to {kind.level_range[1]:g} ", MANUAL)
    assert [key for key in keys if f"{key}`" not in MANUAL] == []
