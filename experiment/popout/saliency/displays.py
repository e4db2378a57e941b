"""The battery's displays.

Each is a lattice of items with four sites that mirror one another about the image's centre. The
odd items go on the first sites and distractors on the rest, so no bias for the centre favours any.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from popout.geometry import Point, Rgb, Screen
from popout.stimuli.drawing import Item, render
from popout.stimuli.layouts import grid
from popout.stimuli.shapes import Bar, Cross, Shape

CANVAS = Screen(1280, 1024, 40)  # as in Berga et al.
SEEDS = range(1, 11)

_RED, _GREEN = (255, 0, 0), (0, 148, 0)  # of equal luminance in sRGB
_GREY, _WHITE, _BACKGROUND = (150, 150, 150), (255, 255, 255), (40, 40, 40)
_SITE_OFFSETS_DEG = [(5, 5), (7.5, 5), (5, 7.5)]  # on the lattice
_PATCH_OFFSET_DEG = 7.5, 7.0
_JITTER_DEG = 0.1


class Look(NamedTuple):
    shape: Shape
    rgb: Rgb = _GREY


def _bar(tilt_deg: float = 0, rgb: Rgb = _GREY, length_deg: float = 1.4) -> Look:
    """Return a bar tilted clockwise from upright."""
    return Look(Bar(length_deg, 0.3, 90 - tilt_deg), rgb)


@dataclass(frozen=True)
class Design:
    targets: Sequence[Look]
    distractors: Sequence[Look]
    spacing_deg: float = 2.5
    patches: bool = False  # 3 x 3 items round each site, so that spacing leaves their number alone


_PLUS = Look(Cross(Bar(1.4, 0.3, 0), Bar(1.4, 0.3, 90)))
SEARCHES = {
    "red-among-green": Design([_bar(0, _RED)], [_bar(0, _GREEN)]),
    "green-among-red": Design([_bar(0, _GREEN)], [_bar(0, _RED)]),
    "upright-among-flat": Design([_bar(0, _RED)], [_bar(90, _RED)]),
    "conjunction": Design([_bar(0, _RED)], [_bar(0, _GREEN), _bar(90, _RED)]),
    "three-tilts": Design([_bar(10), _bar(50), _bar(90)], [_bar()]),
    "uniform-distractors": Design([_bar(60)], [_bar()]),
    "varied-distractors": Design([_bar(60)], [_bar(-30), _bar(), _bar(30)]),
    "two-features": Design([_bar(90), _bar(0, _WHITE), _bar(90, _WHITE)], [_bar()]),
    "dense": Design([_bar(90)], [_bar()], spacing_deg=1.7, patches=True),
    "sparse": Design([_bar(90)], [_bar()], spacing_deg=4, patches=True),
    "plus-among-minus": Design([_PLUS], [_bar(90)]),
    "minus-among-plus": Design([_bar(90)], [_PLUS]),
    "tilted-among-upright": Design([_bar(15)], [_bar()]),
    "upright-among-tilted": Design([_bar()], [_bar(15)]),
    "short-base": Design([_bar(length_deg=1.05)], [_bar(length_deg=0.7)]),
    "same-step": Design([_bar(length_deg=1.75)], [_bar(length_deg=1.4)]),
    "same-ratio": Design([_bar(length_deg=2.1)], [_bar(length_deg=1.4)]),
}
TEXTURE = "texture"
CONDITIONS = (*SEARCHES, TEXTURE)


class Display(NamedTuple):
    condition: str
    seed: int

    @property
    def name(self) -> str:
        return f"{self.condition}-{self.seed:02}"

    def draw(self) -> tuple[Image.Image, list[Point]]:
        """Return the RGB picture and its four sites in degrees; the texture has none."""
        rng = np.random.default_rng([self.seed, zlib.crc32(self.condition.encode())])
        half = np.array(CANVAS.centre_px) / CANVAS.px_per_deg
        if self.condition == TEXTURE:
            return render(_texture(half, rng), CANVAS, _BACKGROUND).convert("RGB"), []
        # Sites depend on the seed alone, so that the conditions of one seed make fair pairs.
        items = _search(SEARCHES[self.condition], half, self.seed, rng)
        return render(items, CANVAS, _BACKGROUND).convert("RGB"), [
            item.at_deg for item in items[:4]
        ]


def all_displays() -> list[Display]:
    return [Display(condition, seed) for condition in CONDITIONS for seed in SEEDS]


def _search(design: Design, half: NDArray[Any], seed: int, rng: np.random.Generator) -> list[Item]:
    site_rng = np.random.default_rng(seed)
    corners = site_rng.permutation([(1, 1), (1, -1), (-1, 1), (-1, -1)])
    pitch = design.spacing_deg, design.spacing_deg
    if design.patches:
        offset = np.array(_PATCH_OFFSET_DEG)
        lattice = np.vstack([grid((x, y), 3, 3, pitch) for x, y in corners * offset])
    else:
        offset = np.array(_SITE_OFFSETS_DEG[seed % len(_SITE_OFFSETS_DEG)], float)
        lattice = np.array(grid((0, 0), 9, 11, pitch))
    others = lattice[~np.isclose(abs(lattice), offset).all(axis=1)]
    places = half + np.vstack([
        corners * (offset + site_rng.uniform(-_JITTER_DEG, _JITTER_DEG, 2)),
        others + rng.uniform(-_JITTER_DEG, _JITTER_DEG, others.shape),
    ])  # fmt: skip
    # The spare sites take each kind of distractor in turn.
    kinds = [*range(4 - len(design.targets)), *rng.permutation(len(others))]
    looks = [*design.targets, *(design.distractors[n % len(design.distractors)] for n in kinds)]
    return [Item(look.shape, (x, y), look.rgb) for look, (x, y) in zip(looks, places, strict=True)]


def _texture(half: NDArray[Any], rng: np.random.Generator) -> list[Item]:
    """Small bars, all alike, that run on past every edge."""
    bar = Bar(0.6, 0.15, float(rng.uniform(0, 180)))
    x, y = half + rng.uniform(-0.5, 0.5, 2)
    return [Item(bar, place, _GREY) for place in grid((x, y), 32, 39, (0.9, 0.9))]
