"""Type 8: a dent in a rough surface, lit from above."""

import math
from functools import lru_cache
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import Field

from popout.settings.fields import Positive
from popout.stimuli.drawing import centre_px
from popout.stimuli.stage import Picture, Stage
from popout.stimuli.subtype import Subtype

Surface = NDArray[np.float32]

# The model is defined in pixels at this scale, and its picture is resampled for any other.
_PX_PER_DEG = 40
_TOOL_RADIUS_PX, _TOOL_DEPTH_PX, _TOOL_STEP_PX = 24.4, 2, 0.05
_DENT_DEG = 0.7
_SLANT = math.radians(60)
_ALBEDO = 0.8
_ROWS_AT_ONCE = 32  # few enough to stay in the processor's cache


class Roughness(Subtype):
    number = 8
    title = "rough surface"
    level_unit = "exponent of the spectrum; higher is smoother"
    level_range = (1, 3)
    contrast_unit = "exponent"

    rms_height_px: Annotated[Positive, Field(le=20)]
    dent_volume_px3: Annotated[Positive, Field(le=2000)]

    def draw(self, level: float, stage: Stage) -> Picture:
        centre = stage.cells()[stage.inner_cell()]
        model = stage.layout.canvas(_PX_PER_DEG)
        side_px = max(model.width_px, model.height_px)
        surface = _noise(side_px + side_px % 2, level, self.rms_height_px, stage.rng)
        _press(surface, centre_px(centre, _PX_PER_DEG), self.dent_volume_px3)
        grey = _shade(surface, model.width_px, model.height_px)
        mean = round(float(grey.mean()))
        size_px = stage.canvas.width_px, stage.canvas.height_px
        return Picture(
            image=Image.fromarray(grey).resize(size_px, Image.Resampling.LANCZOS),
            background=(mean, mean, mean),
            contrast=level,
            discriminable=True,
            aoi_deg=stage.aoi_square(centre),
            target_deg=stage.target_square(centre, _DENT_DEG),
        )


@lru_cache(maxsize=1)
def _log_frequencies(side_px: int) -> Surface:
    frequencies = np.hypot(np.fft.fftfreq(side_px)[:, None], np.fft.rfftfreq(side_px)) * side_px
    frequencies[0, 0] = np.inf  # no amplitude, so that the mean height is zero
    logs: Surface = np.log(frequencies).astype(np.float32)
    return logs


def _noise(side_px: int, exponent: float, rms_px: float, rng: np.random.Generator) -> Surface:
    """Return heights whose Fourier amplitude is exactly f ** -exponent, with random phase."""
    amplitude = np.exp(-exponent * _log_frequencies(side_px))
    phase = rng.random(amplitude.shape, np.float32)
    phase *= 2 * math.pi
    # These two columns hold their own mirror images, so their phase must be odd.
    phase[:, [0, -1]] -= phase[-np.arange(side_px)[:, None], [0, -1]]
    spectrum = np.empty(amplitude.shape, np.complex64)
    np.multiply(amplitude, np.cos(phase), out=spectrum.real)
    np.multiply(amplitude, np.sin(phase, out=phase), out=spectrum.imag)
    np.fft.ifft(spectrum, axis=0, norm="ortho", out=spectrum)
    surface: Surface = np.fft.irfft(spectrum, norm="ortho").astype(np.float32, copy=False)
    power = np.einsum("ij,ij->i", surface, surface).sum(dtype=np.float64) / surface.size
    surface *= rms_px / math.sqrt(power)
    return surface


def _press(surface: Surface, at_px: tuple[int, int], volume_px3: float) -> None:
    """Lower an ellipsoid into the surface, step by step, until it has removed the volume."""
    offsets = np.arange(-math.ceil(_TOOL_RADIUS_PX), math.ceil(_TOOL_RADIUS_PX) + 1)
    reach = 1 - (offsets**2 + offsets[:, None] ** 2) / _TOOL_RADIUS_PX**2
    rows, columns = np.nonzero(reach > 0)
    under = (offsets[rows] + at_px[1]) % len(surface), (offsets[columns] + at_px[0]) % len(surface)
    heights, tool = surface[under], -_TOOL_DEPTH_PX * np.sqrt(reach[rows, columns])
    tool += (heights - tool).max()
    while (heights - tool).clip(min=0).sum() < volume_px3:
        tool -= _TOOL_STEP_PX
    surface[under] = np.minimum(heights, tool)


def _shade(surface: Surface, width_px: int, height_px: int) -> NDArray[np.uint8]:
    """Light the surface by Lambert's law. It repeats, so the last pixels have neighbours too."""
    grey = np.empty((height_px, width_px), np.uint8)
    for top in range(0, height_px, _ROWS_AT_ONCE):
        rows = np.arange(top, min(top + _ROWS_AT_ONCE, height_px) + 1)
        heights = surface.take(rows, axis=0, mode="wrap")
        right = (np.roll(heights, -1, axis=1) - heights)[:-1, :width_px]
        down = np.diff(heights[:, :width_px], axis=0)
        light = (down * math.sin(_SLANT) + math.cos(_SLANT)) / np.sqrt(1 + right**2 + down**2)
        grey[top : top + _ROWS_AT_ONCE] = light.clip(min=0) * (255 * _ALBEDO) + 0.5
    return grey
