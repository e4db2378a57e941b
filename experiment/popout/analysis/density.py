"""Fixation density maps, and the saliency index of Berga et al. (Eq. 18).

The blur is a Gaussian cut at three sigma, with zero outside the image. A fixation counts in the
pixel that holds it; one that is off the image, or NaN, counts for nothing.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]

_CUT_SIGMAS = 3
_BAND_ROWS = 64
_FEW_FIXATIONS = 2000  # up to here, one blurred row for each is quicker than a map of counts
ROUNDING = 1e-12  # a smaller share of a map is none
_PUBLISHED_OFFSET = 0.001  # from the authors' benchmark code


class MaskWeights(NamedTuple):
    """How much of each fixation's blur falls inside a mask, and how much on the rest."""

    inside: Floats
    outside: Floats


class SaliencyIndex(NamedTuple):
    si: Floats
    si_published: Floats


def on_image(fixations_xy: Floats, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """Say which rows of an (n, 2) array lie on an image of (height, width)."""
    x_px, y_px = fixations_xy.T
    inside: NDArray[np.bool_] = (x_px >= 0) & (x_px < shape[1]) & (y_px >= 0) & (y_px < shape[0])
    return inside


def density_map(fixations_xy: ArrayLike, shape: tuple[int, ...], sigma_px: float) -> Floats:
    """Return blurred fixation counts of (height, width) that sum to 1; with no fixation, zeros.

    The map is in single precision, and each pixel is right to a few parts in a million.

    >>> density_map([(1.5, 0.2)], (1, 3), 1.0).astype(float).round(2).tolist()
    [[0.27, 0.45, 0.27]]
    """
    _, x, y = _pixels(fixations_xy, shape)
    height, width = shape
    if not len(x):
        return np.zeros(shape, np.float32)
    down, across = _Blur(height, sigma_px), _Blur(width, sigma_px)
    total = float(np.sum(down.kept()[y] * across.kept()[x]))
    density = np.empty(shape, np.float32)
    if len(x) <= _FEW_FIXATIONS:
        order = np.argsort(y)
        rows, blurred = y[order], across.matrix(np.float32)[x[order]]
    else:  # the result's memory holds the counts first
        density.fill(0)
        np.add.at(density.ravel(), y * width + x, np.ones(len(x), np.float32))
        rows, blurred = np.arange(height), np.empty_like(density)
        across.spread(density.T, np.arange(width), blurred.T)
    down.spread(blurred, rows, density, 1 / total)
    return density


def mask_weights(mask: ArrayLike, fixations_xy: ArrayLike, sigma_px: float) -> MaskWeights:
    """Read the blurred mask (non-zero is target) at each fixation, without building a map.

    Blurring is linear, so the weights of any group of fixations add up to the mass that their
    density map has inside and outside the mask. ``saliency_index`` takes those sums.
    """
    target = np.asarray(mask)
    seen, x, y = _pixels(fixations_xy, target.shape)
    down, across = _Blur(target.shape[0], sigma_px), _Blur(target.shape[1], sigma_px)
    inside, outside = np.zeros(len(seen)), np.zeros(len(seen))
    rows, columns = np.flatnonzero(target.any(axis=1)), np.flatnonzero(target.any(axis=0))
    if len(rows):
        tall, wide = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
        near = (abs(y - y.clip(rows[0], rows[-1])) <= down.reach) & (
            abs(x - x.clip(columns[0], columns[-1])) <= across.reach
        )
        fixated_rows, row_of = np.unique(y[near], return_inverse=True)
        blurred = down.matrix()[fixated_rows, tall] @ (target[tall, wide] != 0).astype(float)
        inside[np.flatnonzero(seen)[near]] = np.einsum(
            "ij,ij->i", blurred[row_of], across.matrix()[x[near], wide]
        )
    outside[seen] = down.kept()[y] * across.kept()[x] - inside[seen]
    outside[outside < ROUNDING] = 0
    return MaskWeights(inside, outside)


def saliency_index(
    inside: ArrayLike, outside: ArrayLike, mask_px: ArrayLike, image_px: ArrayLike
) -> SaliencyIndex:
    """Turn a map's mass inside and outside a mask into the index, element by element.

    ``mask_px`` and ``image_px`` are pixel counts. ``si`` is Eq. 18 on the mean values, and
    ``si_published`` is the form behind the paper's figures. Both are NaN with no mask or no
    mass, and ``si`` also when there is no mass outside the mask.

    >>> index = saliency_index(0.3, 0.7, 100 * 100, 1280 * 1024)
    >>> round(float(index.si), 1), round(float(index.si_published), 3)
    (54.7, 0.029)
    """
    inside, outside, mask_px, image_px = (
        np.asarray(value, float) for value in (inside, outside, mask_px, image_px)
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        target = inside / mask_px
        si = target / (outside / (image_px - mask_px)) - 1
        share = target / (inside + outside)
        rest = (1 - share) / (image_px - 1)
        published = (share - rest) / (rest + _PUBLISHED_OFFSET)
    return SaliencyIndex(np.where(outside > 0, si, np.nan), published)


def _pixels(
    fixations_xy: ArrayLike, shape: tuple[int, ...]
) -> tuple[NDArray[np.bool_], Indices, Indices]:
    points = np.asarray(fixations_xy, float).reshape(-1, 2)
    seen = on_image(points, shape)
    return seen, points[:, 0][seen].astype(np.intp), points[:, 1][seen].astype(np.intp)


class _Blur:
    """The blur along one axis, as a banded matrix."""

    def __init__(self, length: int, sigma_px: float) -> None:
        self.length = length
        self.reach = int(min(_CUT_SIGMAS * sigma_px + 0.5, length))
        offsets = np.arange(1 - length, length)
        bell = np.exp(-0.5 * (offsets / sigma_px) ** 2) if self.reach else np.ones(len(offsets))
        bell[abs(offsets) > self.reach] = 0
        self._kernel = bell / bell.sum()

    def matrix(self, dtype: type = float, scale: float = 1) -> Floats:
        """Return a view whose row i is the blur of pixel i."""
        return sliding_window_view((self._kernel * scale).astype(dtype), self.length)[::-1]

    def kept(self) -> Floats:
        """Return the share of each pixel's blur that stays on the image."""
        running = np.concatenate([[0], np.cumsum(self._kernel)])
        kept: Floats = running[self.length :] - running[: self.length]
        return kept

    def spread(self, rows: Floats, positions: Indices, out: Floats, scale: float = 1) -> None:
        """Blur rows that lie at rising positions, multiplying only the matrix's band."""
        matrix = self.matrix(np.float32, scale)
        for start in range(0, self.length, _BAND_ROWS):
            band = slice(start, start + _BAND_ROWS)
            near = slice(*np.searchsorted(positions, [start - self.reach, band.stop + self.reach]))
            np.matmul(matrix[positions[near], band].T, rows[near], out=out[band])
