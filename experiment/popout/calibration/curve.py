"""Fit black level, peak and gamma to a photometer's readings, or say why they cannot be right."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from popout.calibration.monitor import PRIMARIES, Channel, Curve, Reading
from popout.errors import InputError

Floats = NDArray[np.float64]

MAX_READINGS = 10_000
MIN_LEVELS, DARKEST_LEVEL, BRIGHTEST_LEVEL = 5, 64, 200
GAMMA_RANGE = 0.5, 5.0
MAX_MISFIT_SHARE, MAX_GAMMA_ERROR = 0.06, 0.25

#: A meter's noise is taken to grow as ``luminance + floor * peak``. The readings choose the floor.
_NOISE_FLOORS = 0.02, 0.1, 0.5, 10.0


class _Fit(NamedTuple):
    black: float
    peak: float
    gamma: float
    noise: float  # the weighted RMS residual, comparable between weightings

    def at(self, shares: Floats) -> Floats:
        return self.black + (self.peak - self.black) * shares**self.gamma


def fit_channels(readings: Sequence[Reading], source: str) -> tuple[Curve, dict[Channel, Curve]]:
    """Fit grey, and each primary that was read at enough levels. Repeats are averaged."""
    if len(readings) > MAX_READINGS:
        raise InputError(f"{source} has over {MAX_READINGS} readings. Keep a few for each level.")
    ramps: dict[Channel, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for reading in readings:
        ramps[reading.channel][reading.level].append(reading.luminance_cd_m2)
    grey = _fit_ramp(ramps["grey"], f"{source}, grey")
    black = {0: ramps["grey"][0]} if 0 in ramps["grey"] else {}
    primaries = {
        name: _fit_ramp(black | ramps[name], f"{source}, {name}")
        for name in PRIMARIES
        if len(ramps[name]) >= MIN_LEVELS
    }
    return grey, primaries


def _fit_ramp(ramp: dict[int, list[float]], where: str) -> Curve:
    levels = sorted(ramp)
    if len(levels) < MIN_LEVELS:
        raise InputError(
            f"{where}: a fit needs at least {MIN_LEVELS} different levels, and there are "
            f"{len(levels)}. Read more, evenly spread from 0 to 255."
        )
    if levels[0] > DARKEST_LEVEL or levels[-1] < BRIGHTEST_LEVEL:
        raise InputError(
            f"{where}: the levels run only from {levels[0]} to {levels[-1]}. "
            "Read from black (0) to white (255), and give levels on that scale."
        )
    shares, values = np.array(levels) / 255, np.array([fmean(ramp[level]) for level in levels])
    top = float(values.max())
    if values[-2:].max() < 0.1 or np.median(values[-2:]) < 2 * np.median(values[:2]):
        raise InputError(
            f"{where}: luminance does not rise with level ({values[0]:g} cd/m2 at {levels[0]}, "
            f"{values[-1]:g} at {levels[-1]}). Check the order of the readings, and that the "
            "meter was uncapped and aimed at the screen."
        )
    _refuse_slips(ramp, shares, values, where)
    weightings = [1 / (values.clip(0) / top + floor) for floor in _NOISE_FLOORS]
    fit, weights = min(((_fit(shares, values, w), w) for w in weightings), key=lambda f: f[0].noise)
    misfit_share = float(np.sqrt(np.mean((fit.at(shares) - values) ** 2))) / top
    gamma_error = _gamma_error(fit, shares, values, weights)
    if misfit_share > MAX_MISFIT_SHARE or not GAMMA_RANGE[0] < fit.gamma < GAMMA_RANGE[1]:
        raise InputError(
            f"{where}: these readings follow no monitor's curve (the nearest, of gamma "
            f"{fit.gamma:.2f}, misses by {misfit_share:.0%} of the peak). Check that each is "
            "beside its own level, switch off dynamic contrast, and measure again."
        )
    if not gamma_error <= MAX_GAMMA_ERROR:
        raise InputError(
            f"{where}: these readings are too few or too noisy to tell gamma. "
            "Read more levels, evenly spread from 0 to 255."
        )
    return Curve(
        black_cd_m2=round(fit.black, 4),
        peak_cd_m2=round(fit.peak, 4),
        gamma=round(fit.gamma, 4),
        gamma_error=round(gamma_error, 4),
        misfit_share=round(misfit_share, 5),
    )


def _fit(shares: Floats, values: Floats, weights: Floats) -> _Fit:
    """Search for gamma on ever finer grids; at each gamma, black and peak follow linearly."""
    weights = (weights / np.exp(np.log(weights).mean())) ** 2
    gamma, reach = fmean(GAMMA_RANGE), (GAMMA_RANGE[1] - GAMMA_RANGE[0]) / 2 + 0.2
    for _ in range(5):
        gammas = np.linspace(gamma - reach, gamma + reach, 21).clip(0.1)
        ramps = shares ** gammas[:, None]
        mean_ramp, mean_value = ramps @ weights / weights.sum(), values @ weights / weights.sum()
        centred = ramps - mean_ramp[:, None]
        span = centred @ (weights * values) / (centred**2 @ weights)
        black = mean_value - span * mean_ramp
        through_zero = ramps @ (weights * values) / (ramps**2 @ weights)
        span, black = np.where(black < 0, through_zero, span), black.clip(0)
        squares = (black[:, None] + span[:, None] * ramps - values) ** 2 @ weights
        best = squares.argmin()
        gamma, reach = float(gammas[best]), reach / 10
    noise = float(np.sqrt(squares[best] / len(values)))
    return _Fit(float(black[best]), float(black[best] + span[best]), gamma, noise)


def _gamma_error(fit: _Fit, shares: Floats, values: Floats, weights: Floats) -> float:
    ramp = shares**fit.gamma
    slope = weights * (fit.peak - fit.black) * ramp * np.log(shares.clip(1e-9))
    others = np.column_stack([weights, weights * ramp])
    unexplained = np.linalg.norm(slope - others @ np.linalg.lstsq(others, slope)[0])
    noise = np.linalg.norm(weights * (fit.at(shares) - values)) / np.sqrt(len(values) - 3)
    return float(noise / max(float(unexplained), 1e-12))


def _refuse_slips(ramp: dict[int, list[float]], shares: Floats, values: Floats, where: str) -> None:
    """Name a reading far from the curve on which all the others lie, such as 16.0 for 160."""
    top = max(0.1, float(np.sort(values)[-2]))  # the highest may itself be the slip
    weights = 1 / (values.clip(0) / top + 0.1)
    fits = [
        _fit(shares[rest], values[rest], weights[rest]) for rest in ~np.eye(len(values), dtype=bool)
    ]
    odd = min(range(len(fits)), key=lambda index: fits[index].noise)
    expected, level = float(fits[odd].at(shares)[odd]), sorted(ramp)[odd]
    scatter = fits[odd].noise * float(np.exp(np.log(weights).mean()) / weights[odd])
    slack = 0.15 * expected + 0.2 * top / len(values)  # few readings say little about the next
    if abs(values[odd] - expected) > max(12 * scatter, slack):
        given = max(ramp[level], key=lambda value: abs(value - expected))
        raise InputError(
            f"{where}: level {level} reads {given:g} cd/m2, but the other readings put it near "
            f"{expected:.4g}. Correct it, read it again, or remove its row."
        )
