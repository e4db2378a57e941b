"""Toy models see only the pixels: they find the items, and give each a saliency by some rule."""

from collections import defaultdict
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from popout.saliency import battery
from popout.saliency.classic import centre_bias
from popout.saliency.displays import SEARCHES, TEXTURE, Display
from popout.saliency.metrics import SaliencyMap
from popout.saliency.models import FunctionModel
from popout.saliency.run import run_battery

SEEDS = 1, 2, 3


def find_items(picture):
    ink = cv2.inRange(picture, (0, 0, 0), (90, 90, 90)) == 0
    _, labels, boxes, centres = cv2.connectedComponentsWithStats(ink.view(np.uint8))
    tilts = []
    for n, (x, y, width, height, _) in enumerate(boxes[1:], 1):
        m = cv2.moments((labels[y : y + height, x : x + width] == n).view(np.uint8))
        tilts.append(np.degrees(np.arctan2(2 * m["mu11"], m["mu02"] - m["mu20"])) / 2)
    x, y = centres[1:].astype(int).T
    red, green, blue = picture[y, x].astype(float).T / 255
    return SimpleNamespace(
        x=x, y=y, tilt=np.round(tilts), hue=np.sign(red - green), light=blue, area=boxes[1:, 4]
    )


def tilt_gaps(items):
    gaps = abs(items.tilt[:, None] - items.tilt) % 180
    return np.minimum(gaps, 180 - gaps)


def odd_tilt(items):
    return tilt_gaps(items).mean(axis=1) / 90


def odd(values):
    return abs(values[:, None] - values).mean(axis=1)


def rare_pair(items):
    return 1 / ((tilt_gaps(items) < 5) & (items.hue[:, None] == items.hue)).sum(axis=1)


def nearby_contrast(items):
    apart_px = np.hypot(items.x[:, None] - items.x, items.y[:, None] - items.y)
    return 1 + (tilt_gaps(items) / 90 * (apart_px < 120)).sum(axis=1) / 8


def odd_area(items):
    return abs(items.area - np.median(items.area))


def edge_distance(items):
    return np.minimum.reduce([items.x, 1280 - items.x, items.y, 1024 - items.y])


TOYS = {  # for each constraint, a model that obeys it and one that breaks it
    "conjunction": (lambda i: odd_tilt(i) + odd(i.hue) / 2, rare_pair),
    "colour_symmetry": (lambda i: odd(i.hue), lambda i: odd(i.hue) + (i.hue > 0)),
    "saturation": (lambda i: np.tanh(3 * odd_tilt(i)), odd_tilt),
    "heterogeneity": (odd_tilt, lambda i: np.sort(tilt_gaps(i))[:, 1]),
    "subadditivity": (
        lambda i: np.hypot(odd_tilt(i), 2 * odd(i.light)),
        lambda i: odd_tilt(i) + 2 * odd(i.light),
    ),
    "spacing": (nearby_contrast, lambda i: 1 + odd_tilt(i)),
    "presence": (lambda i: i.area, lambda i: 500 + odd_area(i)),
    "tilt_asymmetry": (lambda i: 1 + 9 * odd_tilt(i) + abs(i.tilt) / 9, lambda i: 1 + odd_tilt(i)),
    "weber": (lambda i: 1 + odd_area(i) / np.median(i.area), lambda i: 500 + odd_area(i)),
    "border": (lambda i: np.ones(len(i.x)), lambda i: edge_distance(i) < 60),
}


@pytest.fixture(scope="module")
def verdicts():
    toys = {(name, n): toy for name, pair in TOYS.items() for n, toy in enumerate(pair)}
    readings = {key: defaultdict(list) for key in toys}
    for condition in (*SEARCHES, TEXTURE):
        for seed in SEEDS:
            drawn, sites = Display(condition, seed).draw()
            items = find_items(np.asarray(drawn))
            values = np.zeros((1024, 1280), np.float32)
            for key, toy in toys.items():
                reading = np.zeros(len(sites) or 2)
                if (key[0] == "border") == (condition == TEXTURE):
                    values[items.y, items.x] = toy(items)
                    reading = battery.read(SaliencyMap(values), sites)
                readings[key][condition].append(reading)
    return {
        key: [row for row in rows if row["constraint"] == key[0]]
        for key, found in readings.items()
        for rows in [battery.judge({name: np.array(each) for name, each in found.items()})]
    }


@pytest.mark.parametrize("name", [constraint.name for constraint in battery.CONSTRAINTS])
def test_every_constraint_can_pass_and_can_fail(verdicts, name):
    obeys, breaks = verdicts[name, 0], verdicts[name, 1]
    assert obeys[0]["passed"], obeys
    assert not breaks[0]["passed"], breaks
    assert all(row["holds"] for row in breaks if row["claim"].endswith("pops out")), breaks


def test_a_model_that_ignores_the_image_passes_only_the_border():
    noise = np.random.default_rng(0).random((1024, 1280), np.float32)
    blind = [centre_bias, lambda image: np.ones(noise.shape, np.uint8), lambda image: noise]
    displays = [Display(condition, seed) for condition in (*SEARCHES, TEXTURE) for seed in SEEDS]
    rows = run_battery([FunctionModel(str(n), model) for n, model in enumerate(blind)], displays)
    passed = {(row["model"], row["constraint"]) for row in rows if row["passed"]}
    assert passed == {(model, "border") for model in "012"}


def test_a_reading_does_not_depend_on_the_range_of_the_map():
    drawn, sites = Display("two-features", 1).draw()
    values = np.asarray(drawn, float)[..., 0]
    plain, moved = (battery.read(SaliencyMap(v), sites) for v in (values, values / 300 - 7))
    assert moved == pytest.approx(plain)
    assert plain == pytest.approx([110 / 215, 1, 1, 110 / 215])


def test_the_interval_decides_and_not_the_mean():
    row = battery.Check("", np.array([0.0, 0.2, 0.4]), above=0).row()
    assert (row["effect"], row["low"], row["cohens_d"]) == pytest.approx(
        (0.2, -0.2968, 1), abs=1e-4
    )
    assert not row["holds"]
