"""Three small models. Each takes 8-bit RGB of (height, width, 3) and returns (height, width)."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from popout.analysis.density import Floats

Picture = NDArray[np.uint8]

_WORKING_WIDTH_PX = 64  # in both papers
_ROUNDING = 1e-9
_XYZ_FROM_RGB = np.array(
    [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
)


def centre_bias(image: Picture) -> Floats:
    """A centred Gaussian whose sigma is a quarter of each side (our choice)."""
    down, across = (
        np.exp(-8 * ((np.arange(side) + 0.5 - side / 2) / side) ** 2) for side in image.shape[:2]
    )
    return np.outer(down.astype(np.float32), across.astype(np.float32))


def spectral_residual(image: Picture) -> Floats:
    """Hou and Zhang 2007: what is left of the log spectrum after its 3 x 3 local mean.

    The final blur of 2.5 working pixels is our choice.
    """
    spectrum = fft.fft2(_working_copy(image) @ _XYZ_FROM_RGB[1])
    # Drawn images have empty frequencies, whose logarithm would swamp their neighbours' mean.
    amplitude = abs(spectrum) + 1 / 255
    residual = spectrum / np.exp(ndimage.uniform_filter(np.log(amplitude), 3, mode="wrap"))
    return _finish(abs(fft.ifft2(residual)) ** 2, 2.5, image)


def image_signature(image: Picture) -> Floats:
    """Hou, Harel and Koch 2012: the image rebuilt from the signs of its CIELAB cosine transform."""
    cosines = fft.dctn(_lab(_working_copy(image)), axes=(0, 1), norm="ortho")
    signs = np.sign(cosines) * (abs(cosines) > _ROUNDING)
    rebuilt = fft.idctn(signs, axes=(0, 1), norm="ortho")
    return _finish((rebuilt**2).sum(axis=2), 0.045 * _WORKING_WIDTH_PX, image)


def resized(values: Floats | Picture, shape: tuple[int, ...]) -> Floats:
    """Shrink by averaging, or enlarge by linear interpolation, in single precision."""
    method = cv2.INTER_AREA if shape[1] < values.shape[1] else cv2.INTER_LINEAR
    size = shape[1], shape[0]
    return np.asarray(cv2.resize(values, size, interpolation=method), np.float32)


def _working_copy(image: Picture) -> Floats:
    height = max(1, round(_WORKING_WIDTH_PX * image.shape[0] / image.shape[1]))
    small: Floats = resized(image, (height, _WORKING_WIDTH_PX)).astype(float) / 255
    return small


def _lab(rgb: Floats) -> Floats:
    """Convert sRGB. Unlike OpenCV's tables this leaves grey with no trace of colour to amplify."""
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    xyz = linear @ _XYZ_FROM_RGB.T / _XYZ_FROM_RGB.sum(axis=1)
    x, y, z = np.moveaxis(np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 4 / 29), 2, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=2)


def _finish(energy: Floats, sigma_px: float, image: Picture) -> Floats:
    blurred = ndimage.gaussian_filter(energy, sigma_px, mode="reflect")
    return resized(blurred.astype(np.float32), image.shape)
