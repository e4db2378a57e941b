"""Saliency metrics, with the conventions of pysaliency and the MIT benchmark.

Ties count one half. A fixation counts in the pixel that holds it, as often as it is given.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from popout.analysis.density import ROUNDING, Floats, Indices, density_map, on_image, saliency_index
from popout.errors import InputError

KL_EPSILON = 2.2204e-16
_PART_PX = 32_768  # sums go part by part, which stays in the cache and keeps their precision
_SAFE_MAGNITUDES = 1e-10, 1e10


def score_map(
    saliency: ArrayLike, fixations_xy: ArrayLike, other_fixations_xy: ArrayLike, sigma_px: float
) -> dict[str, float]:
    """Score a map of (height, width) against the fixations on its image.

    Parameters
    ----------
    saliency
        Finite numbers of any range; higher is more salient.
    fixations_xy, other_fixations_xy
        Rows of x, y in pixels from the map's top left: on this image, and on other images.
    sigma_px
        The blur that turns the fixations into the density map for ``cc``, ``kl`` and ``sim``.

    Returns
    -------
    ``auc`` (all pixels as negatives), ``shuffled_auc`` (NaN with no other fixations), ``nss``,
    ``cc``, ``kl`` (MIT form, in nats) and ``sim``.

    >>> score_map([[0, 1], [2, 3]], [(1, 1)], [(0, 0), (1, 1)], 1)["shuffled_auc"]
    0.75
    """
    model = SaliencyMap(saliency)
    fixations = _points(fixations_xy, model.shape, "fixations_xy")
    others = _points(other_fixations_xy, model.shape, "other_fixations_xy")
    if not len(fixations):
        raise InputError("fixations_xy is empty. A score needs at least one fixation.")
    if not (isinstance(sigma_px, Real) and 0 <= sigma_px < math.inf):
        raise InputError(f"sigma_px must be a number of pixels, 0 or more, not {sigma_px!r}.")
    fixated = pixels_of(fixations, model.shape)
    return {
        "auc": float(model.auc_at(fixated).mean()),
        "shuffled_auc": float(model.auc_at(fixated, pixels_of(others, model.shape)).mean()),
        "nss": float(model.nss_at(fixated).mean()),
        **model.against(SaliencyMap(density_map(fixations, model.shape, float(sigma_px)))),
    }


def pixels_of(points_xy: Floats, shape: tuple[int, ...]) -> Indices:
    """Return the index of each point's pixel in the flattened image."""
    x, y = points_xy.astype(np.intp).T
    pixels: Indices = y * shape[1] + x
    return pixels


class SaliencyMap:
    """A checked map, which keeps what several metrics share. Pixels are flat indices."""

    def __init__(self, saliency: ArrayLike, name: str = "The saliency map") -> None:
        values = _numbers(saliency, name)
        if values.ndim != 2 or not values.size:
            raise InputError(
                f"{name} has the shape {values.shape}. It must be (height, width), "
                "with one number for each pixel."
            )
        self.low, self.high = float(values.min()), float(values.max())
        if not (math.isfinite(self.low) and math.isfinite(self.high)):
            y, x = np.nonzero(~np.isfinite(values))
            raise InputError(
                f"{name} has NaN or infinity in {len(x)} of its pixels, "
                f"first at x = {x[0]}, y = {y[0]}."
            )
        largest = max(-self.low, self.high)
        if largest and not _SAFE_MAGNITUDES[0] < largest < _SAFE_MAGNITUDES[1]:
            values = values.astype(float) / largest
            self.low, self.high = self.low / largest, self.high / largest
        self.values: Floats = np.ascontiguousarray(values)
        self.shape = values.shape
        self.flat = self.values.ravel()
        self._standings: dict[bytes, tuple[Indices, Indices]] = {}

    @cached_property
    def mean(self) -> float:
        return float(self.flat.mean(dtype=float))

    @cached_property
    def sd(self) -> float:
        """The population SD; exactly 0 for a constant map."""
        if self.low == self.high:
            return 0.0
        squares = sum(float(part @ part) for part in self._parts(self.mean, self.high - self.low))
        return (self.high - self.low) * math.sqrt(squares / self.flat.size)

    @cached_property
    def ranked(self) -> "SaliencyMap":
        """Each pixel's rank from 0 to 1, with the mean rank for ties: the equalised map."""
        raised = self.values > self.values.min()  # most of a density map is 0, and needs no sorting
        _, group, counts = np.unique(self.values[raised], return_inverse=True, return_counts=True)
        lowest = self.flat.size - len(group)
        ranks = np.full(self.shape, lowest / 2)
        ranks[raised] = (lowest + np.cumsum(counts) - counts / 2)[group]
        return SaliencyMap(ranks / self.flat.size)

    def auc_at(self, pixels: Indices, negatives: Indices | None = None) -> Floats:
        """Return the share of the negatives (default: all pixels) that each pixel beats."""
        if negatives is None:
            below, not_above = self._standing_at(pixels)
            return (below + not_above) / (2 * self.flat.size)
        if not len(negatives):
            return np.full(len(pixels), np.nan)
        below, not_above = _standing(self.flat[pixels], self.flat[negatives], self.low)
        return (below + not_above) / (2 * len(negatives))

    def nss_at(self, pixels: Indices) -> Floats:
        nss: Floats = (self.flat[pixels].astype(float) - self.mean) / (self.sd or math.inf)
        return nss

    def precision_at(self, positives: Indices) -> Floats:
        """Return the precision as recall rises, one distinct positive pixel at a time.

        The mean is the average precision. Tied pixels are retrieved together.
        """
        below = np.sort(self._standing_at(positives)[0])  # it rises with the value
        precision: Floats = (len(below) - below.searchsorted(below)) / (self.flat.size - below)
        return precision[::-1]

    def correlation(self, reference: "SaliencyMap") -> float:
        """Return Pearson's r: NaN for a constant reference, else 0 for a constant map."""
        if not reference.sd:
            return math.nan
        if not self.sd:
            return 0.0
        mine, theirs = (
            self._parts(self.mean, self.sd),
            reference._parts(reference.mean, reference.sd),
        )
        total = sum(float(a @ b) for a, b in zip(mine, theirs, strict=True))
        return min(1.0, max(-1.0, total / self.flat.size))

    def spearman(self, reference: "SaliencyMap") -> float:
        return self.ranked.correlation(reference.ranked)

    def against(self, density: "SaliencyMap") -> dict[str, float]:
        """Return ``cc``, ``kl`` and ``sim`` against a human density map."""
        kl = sim = 0.0
        for model, human in zip(self._shares(), density._shares(), strict=True):
            sim += float(np.minimum(model, human).sum())
            model += KL_EPSILON
            np.divide(human, model, out=model)
            model += KL_EPSILON
            np.log(model, out=model)
            kl += float(np.multiply(model, human, out=model).sum())
        return {"cc": self.correlation(density), "kl": kl, "sim": sim}

    def distribution(self) -> Floats:
        """Return the map with sum 1. A negative minimum is taken off; a flat map is uniform."""
        return np.concatenate(list(self._shares())).reshape(self.shape)

    def index_in(self, mask: Indices) -> dict[str, float]:
        """Return the saliency index of a mask's pixels in both forms."""
        origin, total = self._origin_and_total
        inside = (self.flat[mask].astype(float) - origin).sum() / total
        outside = 1 - inside if 1 - inside > ROUNDING else 0
        index = saliency_index(inside, outside, len(mask), self.flat.size)
        return {name: float(value) for name, value in index._asdict().items()}

    def _standing_at(self, pixels: Indices) -> tuple[Indices, Indices]:
        """Rank pixels among all. AUC and precision ask about the same ones, so it is kept."""
        distinct, which = np.unique(pixels, return_inverse=True)
        if (key := distinct.tobytes()) not in self._standings:
            self._standings[key] = _standing(self.flat[distinct], self.flat, self.low)
        below, not_above = self._standings[key]
        return below[which], not_above[which]

    @property
    def _origin_and_total(self) -> tuple[float, float]:
        floor = min(self.low, 0.0)
        if floor == self.high:
            return floor - max(-floor, 1), max(-floor, 1) * self.flat.size
        return floor, (self.mean - floor) * self.flat.size

    def _shares(self) -> Iterator[Floats]:
        return self._parts(*self._origin_and_total)

    def _parts(self, origin: float, unit: float) -> Iterator[Floats]:
        """Yield (values - origin) / unit in single precision, part by part."""
        # Subtracting in single precision would lose a map that varies little around its origin.
        exact = abs(origin) > self.high - self.low
        shift = np.float64(origin) if exact else origin
        for start in range(0, self.flat.size, _PART_PX):
            part = self.flat[start : start + _PART_PX]
            yield np.multiply(part - shift if origin else part, 1 / unit, dtype=np.float32)


def earth_movers_distance(first: Floats, second: Floats, cell: tuple[float, float]) -> float:
    """Return the mean distance that mass moves between two small grids; needs POT.

    ``cell`` is a cell's height and width, in the unit of the result.
    """
    import ot

    y, x = np.indices(first.shape).reshape(2, -1) * np.array(cell)[:, None]
    excess = first.ravel() / first.sum(dtype=float) - second.ravel() / second.sum(dtype=float)
    give, take = excess > 0, excess < 0  # mass that both grids have in a cell need not move
    if not (give.any() and take.any()):
        return 0.0
    supply, demand = excess[give].astype(float), excess[take].astype(float)
    distances = np.hypot(x[give, None] - x[take], y[give, None] - y[take])
    cost = ot.emd2(supply / supply.sum(), demand / demand.sum(), distances, numItermax=10**8)
    return float(cost * supply.sum())


def _standing(values: Floats, pool: Floats, low: float) -> tuple[Indices, Indices]:
    """Count the pool's members below each value, and those not above it. None is under ``low``.

    The counts are exact, but nearly all of the pool is only binned: just the members that share
    a bin with a value, and differ from it, are sorted. Bins come from the bits of a positive
    float, which rise with it.
    """

    def bits(numbers: Floats) -> NDArray[np.int32]:
        return (numbers - low).astype(np.float32, copy=False).view(np.int32) & 0x7FFFFFFF

    def bins(numbers: Floats) -> NDArray[np.int32]:
        keys = bits(numbers)
        keys >>= shift
        keys -= first
        return keys.clip(0, last, out=keys)

    lowest, highest = int(bits(values).min()), int(bits(values).max())
    shift = ((highest - lowest) // (len(pool) // 8 + 1)).bit_length()
    first = (lowest >> shift) - 1
    last = (highest >> shift) + 1 - first
    own = bins(values)
    typical = np.full(last + 1, np.nan, pool.dtype)  # one of the values in each bin that has any
    typical[own] = values
    counts, close = np.zeros(last + 1, np.intp), []
    for start in range(0, len(pool), _PART_PX):
        part = pool[start : start + _PART_PX]
        keys = bins(part).astype(np.intp)
        np.add.at(counts, keys, 1)
        close.append(part.compress(abs(part - typical.take(keys, mode="clip")) > 0))
    rising = np.sort(np.concatenate(close))
    np.subtract.at(counts, bins(rising), 1)
    through = np.cumsum(counts)[own]
    return (
        through - counts[own] * (typical[own] >= values) + rising.searchsorted(values, "left"),
        through - counts[own] * (typical[own] > values) + rising.searchsorted(values, "right"),
    )


def _numbers(given: ArrayLike, name: str) -> Floats:
    try:
        values = np.asarray(given)
        if values.dtype == object and values.ndim:  # such as a table with nullable columns
            values = values.astype(float)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{name} is not an array of numbers: {error}") from None
    if values.dtype.kind not in "biuf":
        raise InputError(f"{name} is not an array of real numbers: it is {type(given).__name__}.")
    if isinstance(given, np.ma.MaskedArray) and np.any(given.mask):
        raise InputError(f"{name} has masked values. Fill them or leave them out.")
    single = np.can_cast(values.dtype, np.float32)
    return values.astype(np.float32 if single else float, copy=False)


def _points(given: ArrayLike, shape: tuple[int, ...], name: str) -> Floats:
    points = _numbers(given, name)
    if not points.size:
        return points.reshape(0, 2)
    if points.ndim != 2 or points.shape[1] != 2:
        raise InputError(f"{name} has the shape {points.shape}. It must be (n, 2): rows of x, y.")
    if len(off := np.flatnonzero(~on_image(points, shape))):
        x, y = points[off[0]]
        raise InputError(
            f"{name} has {len(off)} of its rows NaN or outside the map of {shape[1]} x {shape[0]} "
            f"pixels, first row {off[0]}: x = {x:g}, y = {y:g}. "
            "Leave them out, and check that x comes first."
        )
    return points
