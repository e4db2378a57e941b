"""Draw items on a canvas, anti-aliased. Positions are degrees from its top left, y down."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from popout.geometry import Point, Rgb, Screen
from popout.stimuli.shapes import Shape

BLACK: Rgb = (0, 0, 0)
WHITE: Rgb = (255, 255, 255)
_MAX_PALETTE_INKS = 4  # leaves each ink 63 steps of anti-aliasing

Pixels = NDArray[np.uint8]


class Item(NamedTuple):
    shape: Shape
    at_deg: Point
    rgb: Rgb = BLACK


def centre_px(at_deg: Point, px_per_deg: float) -> tuple[int, int]:
    """Move a centre to the nearest pixel corner, so that equal items have equal pixels."""
    return math.floor(at_deg[0] * px_per_deg + 0.5), math.floor(at_deg[1] * px_per_deg + 0.5)


def render(items: Sequence[Item], canvas: Screen, background: Rgb = WHITE) -> Image.Image:
    """Return the picture in the smallest mode that holds it: grey, palette or RGB.

    >>> from popout.stimuli.shapes import Disc
    >>> image = render([Item(Disc(1), (1, 1), (255, 0, 0))], Screen(80, 80, 40)).convert("RGB")
    >>> image.getpixel((40, 40)), image.getpixel((0, 0))
    ((255, 0, 0), (255, 255, 255))
    """
    inks = sorted({item.rgb for item in items})
    if all(len(set(rgb)) == 1 for rgb in (background, *inks)):
        return _channel(items, canvas, background, 0)
    if len(inks) > _MAX_PALETTE_INKS:
        return Image.merge("RGB", [_channel(items, canvas, background, n) for n in range(3)])
    steps = 255 // max(len(inks), 1)
    pixels = np.zeros((canvas.height_px, canvas.width_px), np.uint8)
    for item in items:
        first = inks.index(item.rgb) * steps
        sprite = _sprite(item.shape, canvas.px_per_deg, 0, steps)
        under, sprite = _overlap(pixels, sprite, centre_px(item.at_deg, canvas.px_per_deg))
        np.maximum(under, sprite + first, out=under, where=sprite > 0)
    ramps = [np.linspace(background, ink, steps + 1)[1:] for ink in inks]
    image = Image.fromarray(pixels)
    image.putpalette(np.vstack([background, *ramps]).round().astype(np.uint8).tobytes())
    return image


def _channel(items: Sequence[Item], canvas: Screen, background: Rgb, channel: int) -> Image.Image:
    paper = background[channel]
    pixels = np.full((canvas.height_px, canvas.width_px), paper, np.uint8)
    lighter_and_darker = len({item.rgb[channel] > paper for item in items}) == 2
    for item in items:
        ink = item.rgb[channel]
        sprite = _sprite(item.shape, canvas.px_per_deg, paper, ink)
        under, sprite = _overlap(pixels, sprite, centre_px(item.at_deg, canvas.px_per_deg))
        stronger = np.maximum if ink > paper else np.minimum
        stronger(under, sprite, out=under, where=sprite != paper if lighter_and_darker else True)
    return Image.fromarray(pixels)


@lru_cache(maxsize=256)
def _sprite(shape: Shape, px_per_deg: float, paper: int, ink: int) -> Pixels:
    """Return a square of even side, centred on the shape, that runs from ``paper`` to ``ink``."""
    half_px = math.ceil(shape.extent_deg * px_per_deg / math.sqrt(2)) + 1
    axis = np.arange(0.5 - half_px, half_px, dtype=np.float32)
    cover = shape.cover(axis[None, :], axis[:, None], px_per_deg)
    return (paper + 0.5 + (ink - paper) * cover).astype(np.uint8)


def _overlap(pixels: Pixels, sprite: Pixels, at_px: tuple[int, int]) -> tuple[Pixels, Pixels]:
    """Return the parts of the canvas and of the sprite that lie on each other."""
    side = len(sprite)
    left, top = at_px[0] - side // 2, at_px[1] - side // 2
    under = pixels[max(top, 0) : max(top + side, 0), max(left, 0) : max(left + side, 0)]
    return under, sprite[max(-top, 0) :, max(-left, 0) :][: under.shape[0], : under.shape[1]]
