"""The default set, measured from its files against the paper's numbers."""

import math
from collections import Counter
from functools import cache

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from popout.stimuli.manifest import StimulusSet
from stimulus_tools import blobs_of, mask_of, off_by, rgb_of

PSI = [step / 6 for step in range(7)]
A = [math.degrees(math.asin(psi)) for psi in PSI]
F = [1 / 2, 2 / 3, 5 / 6, 1, 4 / 3, 5 / 3, 2]
BLACK, RED, GREEN = (0, 0, 0), (255, 0, 0), (0, 255, 0)


@pytest.fixture(scope="module")
def stimuli(generated_study):
    return StimulusSet.read(generated_study.generated)


@pytest.fixture(scope="module")
def blobs(stimuli):
    return cache(lambda entry: blobs_of(stimuli, entry))


def series(stimuli, number, subtype="default"):
    found = [
        entry
        for entry in stimuli.entries.values()
        if (entry.type, entry.subtype) == (number, subtype) and entry.task != "training"
    ]
    assert [entry.level for entry in found] == list(range(1, 7 if number == 4 else 8))
    return enumerate(found)


def split(entry, found):
    """Return the item at the trigger box's centre, which must be in the mask, and the others."""
    target = min(found, key=lambda blob: math.dist(blob[:2], entry.target_box.centre))
    assert target.in_mask == 1
    assert entry.target_box.contains(target.x, target.y)
    return target, [blob for blob in found if blob is not target]


def mask_size(stimuli, entry):
    mask = mask_of(stimuli, entry)
    return mask.any(axis=0).sum(), mask.any(axis=1).sum()


def are_bars(found, length=75, width=7.5):
    return all(abs(b.length - length) < 0.6 and abs(b.width - width) < 0.4 for b in found)


def are_discs(found, diameter=60):
    return all(
        abs(2 * math.sqrt(b.area / math.pi) - diameter) < 0.3 and b.length - b.width < 0.1
        for b in found
    )


def cell_of(blob):
    row, column = (blob.y - 62) / 100, (blob.x - 40) / 100
    assert (row, column) == approx((round(row), round(column)), abs=0.003)
    return round(row) + 1, round(column) + 1


def in_band(found):
    return all(0.15 * 1024 < b.y - b.size[1] / 2 < 0.85 * 1024 - b.size[1] for b in found)


def border_of(stimuli, entry):
    assert mask_size(stimuli, entry) == (200, 1024)
    border = mask_of(stimuli, entry)[0].nonzero()[0].mean() + 0.5
    assert border in range(190, 1091, 100)
    return border


def test_the_set_has_the_papers_counts(stimuli):
    entries = [entry for entry in stimuli.entries.values() if entry.task != "training"]
    assert Counter(entry.task for entry in entries) == {"free_viewing": 48, "search": 182}
    assert len({(entry.type, entry.subtype) for entry in entries}) == 33
    assert {entry.type for entry in entries} == set(range(1, 16))
    assert Counter(entry.difficulty for entry in entries) == {"easy": 99, "hard": 131}
    assert {(entry.width_px, entry.height_px) for entry in entries} == {(1280, 1024)}


def test_training_has_two_fresh_images_of_each_subtype_of_type_6(stimuli):
    training = [entry for entry in stimuli.entries.values() if entry.task == "training"]
    assert Counter((entry.type, entry.subtype) for entry in training) == {
        (6, name): 2 for name in ("feature", "conjunctive", "feature-absent", "conjunctive-absent")
    }
    uses = Counter(entry.image_sha256 for entry in stimuli.entries.values())
    assert all(uses[entry.image_sha256] == 1 for entry in training)


def test_corner_has_its_angle_and_lies_in_the_mask(stimuli):
    for k, entry in series(stimuli, 1):
        grey, mask = rgb_of(stimuli, entry)[..., 0], mask_of(stimuli, entry)
        edge = 1024 - grey.sum(axis=0) / 255
        height, apex = edge.max() - edge.min(), edge.argmin()
        assert (grey[0].max(), grey[-1].min()) == (0, 255)
        assert ((grey[:, 0] > 0) & (grey[:, 0] < 255)).sum() == approx(4.6 * 40, abs=2)
        assert entry.background_rgb == approx((grey.mean(),) * 3, abs=0.5)
        if k == 0:
            assert height == 0 and not mask.any() and entry.target_box is None
            continue
        slope = abs(edge[apex + 50] - edge[apex + 10]) / 40
        angle = 2 * math.degrees(math.atan(1 / slope))
        assert angle == approx([180, 135, 105, 75, 45, 30, 15][k], abs=0.5)
        assert (edge < edge.max() - 0.01).sum() == approx(140, abs=2)
        assert mask[round(edge.min()) - 80 : round(edge.max()) + 80, apex].all()
        assert mask_size(stimuli, entry)[0] == 140


@pytest.mark.parametrize("subtype, turn", [("single", 0), ("superimposed", 22.5)])
def test_segmentation_by_angle_changes_at_the_masks_middle(stimuli, blobs, subtype, turn):
    for k, entry in series(stimuli, 2, subtype):
        found, border = blobs(entry), border_of(stimuli, entry)
        assert len({cell_of(blob) for blob in found}) == len(found) == 130
        assert all(off_by(b.angle, turn + A[k] * (b.x > border)) < 0.4 for b in found)
        crossed_area = 2 * 75 * 7.5 - 7.5**2 * math.sqrt(2)
        assert all(b.area == approx(crossed_area, 0.01) for b in found) if turn else are_bars(found)


def test_segmentation_by_spacing_grows_its_bars_until_they_touch(stimuli, blobs):
    for k, entry in series(stimuli, 3):
        length = 40 * [1.02, 1.22, 1.51, 1.97, 2.33, 2.82, 3.64][k]
        found, border = blobs(entry), border_of(stimuli, entry)
        assert entry.contrast == approx([1.78, 1.64, 1.43, 1.11, 0.85, 0.51, 0][k], abs=0.01)
        assert entry.paper_label == [2.51, 2.31, 2.01, 1.54, 1.16, 0.66, 0][k]
        if k == 6:
            assert len(found) < 130
            cell = 1 - rgb_of(stimuli, entry)[412:512, 90:190, 0] / 255
            assert cell.diagonal().min() == 1 and cell[20, 80] == 0
            assert cell[50].sum() == approx(length / 10 * math.sqrt(2), abs=0.2)
            continue
        whole = [blob for blob in found if 90 < blob.x < 1190]
        assert (len(found), len(whole)) == (130, 110)
        assert are_bars(whole, length, length / 10)
        assert all(off_by(b.angle, 135 if b.x < border else 45) < 0.2 for b in whole)


def test_contour_is_a_row_of_level_bars_among_random_ones(stimuli, blobs):
    for k, entry in series(stimuli, 4):
        found, bars = blobs(entry), [3, 5, 7, 8, 9, 10][k]
        line = [blob for blob in found if blob.in_mask == 1]
        rows, columns = zip(*map(cell_of, line), strict=True)
        assert len(found) == 130 and are_bars(found)
        assert len(set(rows)) == 1 and len(line) == max(columns) - min(columns) + 1 == bars
        assert all(off_by(blob.angle, 0) < 0.01 for blob in line)
        assert np.histogram([b.angle for b in found], 4, (0, 180))[0].min() > 15
        assert mask_size(stimuli, entry) == (100 * (bars - 1) + 76, 100)


@pytest.mark.parametrize("subtype, other_area", [("similar", 3600), ("dissimilar", 1800)])
def test_group_is_set_apart_by_its_gap(stimuli, blobs, subtype, other_area):
    for k, entry in series(stimuli, 5, subtype):
        group = [blob for blob in blobs(entry) if blob.in_mask == 1]
        others = [blob for blob in blobs(entry) if blob.in_mask < 1]
        assert (len(group), len(others)) == (10, 29)
        assert all(blob.area == 3600 and blob.size == (60, 60) for blob in group)
        assert all(blob.area == approx(other_area, 0.01) for blob in others)
        items = stimuli.items_px[entry.id]
        lift = 10 * (subtype == "dissimilar")  # an upright triangle's mass is low in its box
        assert all(min(math.dist((b.x, b.y - lift), at) for at in items) < 0.5 for b in others)
        assert any(
            all(math.dist(b[:2], centre) < 201 for b in group)
            and all(math.dist((b.x, b.y - lift), centre) > 299 + 200 * PSI[k] for b in others)
            for centre in [(x, y) for x in range(140, 1041, 100) for y in range(162, 763, 100)]
        )


@pytest.mark.parametrize("absent", [False, True])
@pytest.mark.parametrize("search", ["feature", "conjunctive"])
def test_red_right_leaning_bar_is_there_once_or_never(stimuli, blobs, search, absent):
    for k, entry in series(stimuli, 6, search + "-absent" * absent):
        found, count = blobs(entry), [34, 29, 23, 18, 13, 7, 2][k]
        assert are_bars(found) and in_band(found)
        if absent:
            assert entry.target_box is None and not mask_of(stimuli, entry).any()
        else:
            target, found = split(entry, found)
            assert (target.rgb, round(target.angle)) == (RED, 45)
        kinds = Counter((blob.rgb, round(blob.angle)) for blob in found)
        green, red = kinds[GREEN, 45], kinds[RED, 135]
        assert green + red == len(found) == count
        assert red == 0 if search == "feature" else abs(green - red) <= 1


@pytest.mark.parametrize("subtype", ["bar-presence", "bar-absence"])
def test_one_ring_differs_by_its_bar(stimuli, blobs, subtype):
    for k, entry in series(stimuli, 7, subtype):
        rows, columns = [(20, 26), (15, 20), (12, 16), (10, 13), (8, 10), (6, 8), (5, 7)][k]
        target, others = split(entry, blobs(entry))
        pitch = 100 * F[k]
        assert len(others) + 1 == rows * columns
        assert len({round(blob.x) for blob in others}) == columns
        assert len({blob.size for blob in others}) == 1
        barred, plain = (target, others[0]) if subtype == "bar-presence" else (others[0], target)
        assert plain.size == approx((0.45 * pitch, 0.45 * pitch), abs=2.1)
        assert barred.size == approx((0.45 * pitch, 0.7 * pitch), abs=2.1)
        assert plain.area == approx(math.pi * (0.225 * pitch) ** 2 * (1 - 0.7**2), 0.02)
        assert barred.area - plain.area == approx(0.075 * (0.5 - 0.0675) * pitch**2, 0.03)
        assert mask_size(stimuli, entry) == approx((pitch, pitch), abs=1.1)
        box = entry.trigger_box(1)
        assert (
            entry.neighbours_in_trigger
            == sum(box.contains(*at) for at in stimuli.items_px[entry.id]) - 1
        )
        assert entry.neighbours_in_trigger in ((3, 5, 8) if k < 2 else (0,))


@pytest.mark.parametrize(
    "subtype, roughest, smoothest", [("low-relief", 10.9, 2.9), ("high-relief", 13.3, 3.5)]
)
def test_surface_has_its_roughness_and_a_dent_lit_from_above(stimuli, subtype, roughest, smoothest):
    spreads = []
    for _, entry in series(stimuli, 8, subtype):
        grey = rgb_of(stimuli, entry)[..., 0].astype(float)
        x, y = map(round, entry.target_box.centre)
        assert grey.mean() == approx(102, abs=1) and entry.background_rgb[0] == round(grey.mean())
        assert mask_of(stimuli, entry)[y - 50 : y + 50, x - 50 : x + 50].all()
        profile = grey[y - 4 : y + 4, x - 3 : x + 3].mean(axis=1)
        # An ellipsoid of 24.4 by 2 px has a curvature of 2 / 24.4 ** 2, lit at a slant of 60 deg.
        assert np.polyfit(range(8), profile, 1)[0] == approx(0.6, abs=0.35)
        spreads.append(grey.std())
    assert spreads == sorted(spreads, reverse=True)
    assert (spreads[0], spreads[-1]) == approx((roughest, smoothest), abs=0.15)


@pytest.mark.parametrize("ground", ["grey", "red"])
@pytest.mark.parametrize("hue", ["red", "blue"])
def test_target_disc_is_the_most_saturated(stimuli, blobs, hue, ground):
    order = 1 if hue == "red" else -1
    for k, entry in series(stimuli, 9, f"{hue}-on-{ground}"):
        strong, weak = (
            [255, 248, 240, 231, 221, 208, 191][k],
            [128, 135, 143, 151, 162, 174, 191][k],
        )
        target, others = split(entry, blobs(entry))
        assert entry.background_rgb == (RED if ground == "red" else (128, 128, 128))
        assert len(others) == 33 and are_discs(blobs(entry)) and in_band(blobs(entry))
        assert target.rgb == (255, 128, 128)[::order]
        assert {blob.rgb for blob in others} == {(strong, weak, weak)[::order]}


@pytest.mark.parametrize(
    "subtype, greys",
    [("dark", [128, 106, 85, 64, 43, 21, 0]), ("light", [128, 149, 170, 191, 212, 234, 255])],
)
def test_distractor_discs_fade_into_the_background(stimuli, blobs, subtype, greys):
    for k, entry in series(stimuli, 10, subtype):
        target, others = split(entry, blobs(entry))
        assert entry.background_rgb == (greys[-1],) * 3 and target.rgb == (128, 128, 128)
        assert [blob.rgb for blob in others] == [(greys[k],) * 3] * (33 if k < 6 else 0)
        assert are_discs(blobs(entry)) and in_band(blobs(entry))


def test_target_disc_and_its_mask_are_scaled(stimuli, blobs):
    for k, entry in series(stimuli, 11):
        target, others = split(entry, blobs(entry))
        assert len(others) == 33 and are_discs(others) and are_discs([target], 60 * F[k])
        assert mask_size(stimuli, entry) == approx((100 * F[k],) * 2, abs=1)
        assert entry.target_box.right - entry.target_box.left == max(60, 60 * F[k])


def test_one_scattered_bar_is_tilted(stimuli, blobs):
    for k, entry in series(stimuli, 12):
        target, others = split(entry, blobs(entry))
        assert len(others) == 33 and are_bars(blobs(entry)) and off_by(target.angle, A[k]) < 0.1
        assert all(off_by(blob.angle, 0) < 0.01 and blob.rgb == BLACK for blob in others)
        assert entry.trigger_right_px - entry.trigger_left_px == 75 + 2 * 40


@pytest.mark.parametrize(
    "number, subtype, first, second",
    [
        (13, "homogeneous", 75, 75),
        (13, "tilted-right", 75, 60),
        (13, "flanking", 75, 120),
        (15, "steep", 140, 40),
        (15, "steepest", 120, 20),
        (15, "steep-right", 110, 10),
    ],
)
def test_target_turns_away_from_two_angles(stimuli, blobs, number, subtype, first, second):
    for k, entry in series(stimuli, number, subtype):
        offset = 90 - A[6 - k] if number == 13 else A[k] * 40 / 90
        target, others = split(entry, blobs(entry))
        row, column = cell_of(target)
        counts = [sum(off_by(b.angle, angle) < 0.1 for b in others) for angle in (first, second)]
        assert sorted(counts) == ([129, 129] if first == second else [64, 65])
        assert off_by(target.angle, second - offset) < 0.1 and are_bars(blobs(entry))
        assert 2 <= row <= 8 and 2 <= column <= 11
        nearest = min(off_by(target.angle, blob.angle) for blob in others)
        assert entry.contrast == approx(nearest, abs=0.1)


@pytest.mark.parametrize("step", [0, 10, 20, 90])
def test_one_bar_breaks_the_pattern(stimuli, blobs, step):
    for k, entry in series(stimuli, 14, f"nonlinear-{step}" if step else "linear"):
        target, others = split(entry, blobs(entry))
        assert len(others) == 129 and are_bars(blobs(entry))
        assert all(off_by(b.angle, step * (sum(cell_of(b)) - 2)) < 0.1 for b in others)
        assert off_by(target.angle, step * (sum(cell_of(target)) - 2) + A[k]) < 0.1


def test_listed_items_are_the_drawn_ones(stimuli, blobs):
    for entry in stimuli.entries.values():
        if entry.type in (2, 4, 6, *range(9, 16)):
            drawn = sorted((round(blob.x), round(blob.y)) for blob in blobs(entry))
            assert drawn == sorted(stimuli.items_px[entry.id]) and len(drawn) == entry.n_items


def test_images_without_a_visible_target_are_marked(stimuli):
    marked = {
        (entry.type, entry.level)
        for entry in stimuli.entries.values()
        if not entry.discriminable and not entry.subtype.endswith("absent")
    }
    assert marked == {(11, 4), *((number, 1) for number in (1, 2, 9, 10, 12, 13, 14, 15))}


def test_edges_are_anti_aliased(stimuli):
    for key in ("t12-default-k3", "t06-feature-k1", "t09-blue-on-red-k4"):
        assert len(Image.fromarray(rgb_of(stimuli, stimuli.entries[key])).getcolors()) > 5


def test_slides_show_the_target_in_their_middle(stimuli):
    middles = {}
    for entry in stimuli.entries.values():
        with Image.open(stimuli.folder / entry.slide) as slide:
            assert slide.size == (300, 300)
            middles[entry.type, entry.subtype] = slide.convert("RGB").getpixel((150, 150))
    assert middles[6, "feature-absent"] == RED and middles[9, "blue-on-red"] == (128, 128, 255)
    assert middles[10, "dark"] == (128, 128, 128) and middles[13, "flanking"] == BLACK
    assert (middles[7, "bar-presence"], middles[7, "bar-absence"]) == (BLACK, (255, 255, 255))
    assert len({entry.slide for entry in stimuli.entries.values() if entry.type == 6}) == 1
