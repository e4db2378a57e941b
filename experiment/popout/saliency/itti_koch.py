"""The model of Itti, Koch and Niebur 1998, up to its saliency map.

Colour channels are formed at scale 2, the finest that the model compares. Borders are mirrored.
The paper leaves open the Gabor filters and what counts as a local maximum; those are our choices.
"""

from collections.abc import Iterator
from typing import cast

import cv2
import numpy as np

from popout.analysis.density import Floats
from popout.saliency.classic import Picture, resized

Pyramid = dict[int, Floats]

_CENTRE_SURROUND = [(centre, centre + step) for centre in (2, 3, 4) for step in (3, 4)]
_FINEST, _MAP_SCALE, _COARSEST = 2, 4, 8
_WAVELENGTH_PX, _GABOR_SIGMA_PX, _GABOR_REACH_PX = 5.0, 2.0, 5
_LOWEST_PEAK = 0.1  # of the highest
_FLAT = 1e-5  # a map with a smaller range holds only rounding error


def itti_koch(image: Picture) -> Floats:
    """Average the conspicuity of intensity, colour opponency and four orientations."""
    r, g, b = np.moveaxis(_halved(_halved(image)) / 255, 2, 0)
    grey = (r + g + b) / 3
    # Hue is separated from intensity, and ignored where it is too dark to see.
    gain = np.divide(1, grey, out=np.zeros_like(grey), where=grey > grey.max() / 10)
    red, green, blue, yellow = (
        np.maximum(channel * gain, 0)
        for channel in (r - (g + b) / 2, g - (r + b) / 2, b - (r + g) / 2, np.minimum(r, g) - b)
    )
    intensity = _pyramid(grey)
    conspicuities = (
        _contrast(intensity),
        _contrast(_pyramid(red - green)) + _contrast(_pyramid(blue - yellow)),
        np.sum([_normalised(_contrast(energy)) for energy in _orientations(intensity)], axis=0),
    )
    return resized(np.mean([_normalised(each) for each in conspicuities], axis=0), image.shape)


def _halved(values: Floats | Picture) -> Floats:
    """Filter with 1, 3, 3, 1 and halve, which keeps every scale centred on the image."""
    smooth = cast("Floats | Picture", cv2.GaussianBlur(values, (3, 3), 0))
    return resized(smooth, tuple(max(1, side // 2) for side in values.shape[:2]))


def _pyramid(finest: Floats) -> Pyramid:
    levels = {_FINEST: finest}
    for scale in range(_FINEST, _COARSEST):
        levels[scale + 1] = _halved(levels[scale])
    return levels


def _orientations(intensity: Pyramid) -> Iterator[Pyramid]:
    y, x = np.mgrid[-_GABOR_REACH_PX : _GABOR_REACH_PX + 1, -_GABOR_REACH_PX : _GABOR_REACH_PX + 1]
    window = np.exp(-(x**2 + y**2) / (2 * _GABOR_SIGMA_PX**2))
    window /= window.sum()
    for angle in np.radians([0, 45, 90, 135]):
        wave = np.exp(2j * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / _WAVELENGTH_PX)
        gabor = window * (wave - np.sum(window * wave))
        yield {
            scale: np.sqrt(
                np.square(cv2.filter2D(level, -1, gabor.real))
                + np.square(cv2.filter2D(level, -1, gabor.imag))
            )
            for scale, level in intensity.items()
        }


def _contrast(levels: Pyramid) -> Floats:
    """Add up the six normalised differences between centre and surround."""
    total = np.zeros_like(levels[_MAP_SCALE])
    for centre, surround in _CENTRE_SURROUND:
        difference = abs(levels[centre] - resized(levels[surround], levels[centre].shape))
        total += resized(_normalised(difference), total.shape)
    return total


def _normalised(values: Floats) -> Floats:
    """The operator N: promote a map with one peak, and suppress one with many alike."""
    low, high = values.min(), values.max()
    if high - low < _FLAT:
        return np.zeros_like(values)
    scaled: Floats = (values - low) / (high - low)
    highest_nearby = cv2.dilate(scaled, np.ones((3, 3), np.uint8))
    peaks = scaled[(scaled == highest_nearby) & (scaled > _LOWEST_PEAK)]
    others = (float(peaks.sum()) - 1) / max(1, len(peaks) - 1)
    return scaled * (1 - others) ** 2
