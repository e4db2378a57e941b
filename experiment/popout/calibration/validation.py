"""Our own validation of a tracker's calibration: accuracy, precision and loss for each eye.

The measures are those of Niehorster et al.'s ETDQualitizer, on degrees scaled linearly.
"""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from popout.gaze.samples import EYES, Eye, Sample
from popout.geometry import Point, Screen
from popout.settings.protocol import Calibration

Floats = NDArray[np.float64]

# The paper gives the number of points. Their places and the rule for blinks are our choices.
COLUMN_SHARES = (-0.4, -0.4 / 3, 0.4 / 3, 0.4)
ROW_SHARES = (-0.4, 0.0, 0.4)
BLINK_EDGE_US = 150_000
WILD_DEG = 0.5
WILD_SPREADS = 4
MIN_USABLE_SHARE = 0.15
_DECIMALS = 4


@dataclass(frozen=True, kw_only=True)
class EyeAtPoint:
    """One eye at one point. With too little gaze to tell, all but the loss is None."""

    accuracy_deg: float | None = None
    gaze_x_px: float | None = None
    gaze_y_px: float | None = None
    precision_rms_deg: float | None = None
    precision_sd_deg: float | None = None
    loss_share: float


@dataclass(frozen=True)
class PointResult:
    target_px: Point
    eyes: dict[Eye, EyeAtPoint]

    def error_deg(self, eye: Eye) -> float | None:
        return self.eyes[eye].accuracy_deg

    def as_event(self) -> dict[str, Any]:
        return {"target_px": list(self.target_px), **{eye: asdict(self.eyes[eye]) for eye in EYES}}

    @classmethod
    def from_event(cls, event: dict[str, Any]) -> "PointResult":
        x_px, y_px = event["target_px"]
        return cls((x_px, y_px), {eye: EyeAtPoint(**event[eye]) for eye in EYES})


@dataclass(frozen=True, kw_only=True)
class EyeResult:
    """One eye's means over the points. A missed point is also a bad one."""

    passed: bool
    accuracy_deg: float | None
    precision_rms_deg: float | None
    precision_sd_deg: float | None
    loss_share: float
    bad_points: int
    missed_points: int


@dataclass(frozen=True, kw_only=True)
class Limits:
    max_mean_error_deg: float
    max_point_error_deg: float
    max_bad_points: int

    def is_bad(self, error_deg: float | None) -> bool:
        return error_deg is None or error_deg > self.max_point_error_deg


@dataclass(frozen=True, kw_only=True)
class Validation:
    points: tuple[PointResult, ...]
    eyes: dict[Eye, EyeResult]
    eye: Eye | None  # the better eye; None if neither was seen
    limits: Limits

    @property
    def passed(self) -> bool:
        return self.eye is not None and self.eyes[self.eye].passed

    def summary(self) -> str:
        if self.eye is None:
            return "Validation failed: the tracker saw neither eye."
        best, limits = self.eyes[self.eye], self.limits
        return (
            f"Validation {'passed' if self.passed else 'failed'}: the better eye, the {self.eye}, "
            f"has a mean error of {best.accuracy_deg:.2f} deg "
            f"(limit {limits.max_mean_error_deg:g}), with {best.bad_points} of {len(self.points)} "
            f"points missed or over {limits.max_point_error_deg:g} deg "
            f"(limit {limits.max_bad_points}) and {best.loss_share:.0%} of samples lost."
        )

    def as_event(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "eye": self.eye,
            **{eye: asdict(self.eyes[eye]) for eye in EYES},
            "limits": asdict(self.limits),
            "points": [point.as_event() for point in self.points],
        }

    @classmethod
    def from_event(cls, event: dict[str, Any]) -> "Validation":
        return cls(
            points=tuple(map(PointResult.from_event, event["points"])),
            eyes={eye: EyeResult(**event[eye]) for eye in EYES},
            eye=event["eye"],
            limits=Limits(**event["limits"]),
        )


def validation_points(screen: Screen, area_px: tuple[int, int]) -> list[Point]:
    """Return 4 x 3 points, row by row, a tenth in from the edges of a centred area.

    >>> validation_points(Screen(1920, 1080, 40), (1280, 1024))[:2]
    [(448.0, 130.0), (789.0, 130.0)]
    """
    width_px, height_px = min(area_px[0], screen.width_px), min(area_px[1], screen.height_px)
    x_px, y_px = screen.centre_px
    return [
        (float(round(x_px + across * width_px)), float(round(y_px + down * height_px)))
        for down in ROW_SHARES
        for across in COLUMN_SHARES
    ]


def measure_point(
    samples: Sequence[Sample], target_px: Point, screen: Screen, expected_samples: float
) -> PointResult:
    """Measure both eyes while they look at ``target_px``. Absent samples count as lost."""
    table = np.array(samples, dtype=float).reshape(-1, len(Sample._fields))
    target_px = float(target_px[0]), float(target_px[1])
    expected = max(expected_samples, len(table), 1)
    eyes = {}
    for eye in EYES:
        x = Sample._fields.index(f"{eye}_x_px")
        eyes[eye] = _measure_eye(table[:, 0], table[:, x : x + 2], target_px, screen, expected)
    return PointResult(target_px, eyes)


def _measure_eye(
    time_us: Floats, gaze_px: Floats, target_px: Point, screen: Screen, expected: float
) -> EyeAtPoint:
    seen = np.isfinite(gaze_px).all(axis=1)
    loss_share = round(1 - int(seen.sum()) / expected, _DECIMALS)
    needed = max(2, MIN_USABLE_SHARE * expected)
    if seen.sum() < needed:
        return EyeAtPoint(loss_share=loss_share)
    longest_step_us = 1.5 * float(np.median(np.diff(time_us)))
    time_us, offset_deg = time_us[seen], (gaze_px[seen] - target_px) / screen.px_per_deg
    kept = ~_blink_edges(time_us, offset_deg, longest_step_us)
    if kept.sum() < needed:
        return EyeAtPoint(loss_share=loss_share)
    time_us, offset_deg = time_us[kept], offset_deg[kept]
    mean_deg = offset_deg.mean(axis=0)
    x_px, y_px = (mean_deg * screen.px_per_deg + target_px).round(2).tolist()
    steps = (np.diff(offset_deg, axis=0) ** 2).sum(axis=1)[np.diff(time_us) <= longest_step_us]
    return EyeAtPoint(
        accuracy_deg=round(math.hypot(*mean_deg), _DECIMALS),
        gaze_x_px=x_px,
        gaze_y_px=y_px,
        precision_rms_deg=round(math.sqrt(steps.mean()), _DECIMALS) if len(steps) else None,
        precision_sd_deg=round(math.sqrt(offset_deg.var(axis=0).sum()), _DECIMALS),
        loss_share=loss_share,
    )


def _blink_edges(time_us: Floats, gaze_deg: Floats, longest_step_us: float) -> NDArray[np.bool_]:
    """Mark samples that are both next to a gap and far from where the eye rested.

    A closing or opening lid gives valid-looking samples far from the target. The ends of the
    window count as gaps, since the rest of a blink may lie beyond them.
    """
    run = np.concatenate([[0], np.cumsum(np.diff(time_us) > longest_step_us)])
    first_us = time_us[np.searchsorted(run, run, side="left")]
    last_us = time_us[np.searchsorted(run, run, side="right") - 1]
    near_gap = np.minimum(time_us - first_us, last_us - time_us) < BLINK_EDGE_US
    distance_deg = np.hypot(*(gaze_deg - np.median(gaze_deg, axis=0)).T)
    wild_deg = max(WILD_DEG, WILD_SPREADS * float(np.median(distance_deg)))
    return np.asarray(near_gap & (distance_deg > wild_deg))


def judge(points: Sequence[PointResult], settings: Calibration) -> Validation:
    """Pass or fail each eye, and choose the better: one that passes, then the more accurate."""
    limits = Limits(
        max_mean_error_deg=settings.max_mean_error_deg,
        max_point_error_deg=settings.max_point_error_deg,
        max_bad_points=settings.max_bad_points,
    )
    eyes = {eye: _judge_eye([point.eyes[eye] for point in points], limits) for eye in EYES}

    def cost_deg(point: PointResult, eye: Eye) -> float:
        """Missing a point always costs more than the other eye's error there."""
        if (error_deg := point.error_deg(eye)) is not None:
            return error_deg
        return limits.max_point_error_deg + max(point.error_deg(other) or 0 for other in EYES)

    better = min(
        (eye for eye in EYES if eyes[eye].accuracy_deg is not None),
        key=lambda eye: (not eyes[eye].passed, sum(cost_deg(point, eye) for point in points)),
        default=None,
    )
    return Validation(points=tuple(points), eyes=eyes, eye=better, limits=limits)


def _judge_eye(points: list[EyeAtPoint], limits: Limits) -> EyeResult:
    errors_deg = [point.accuracy_deg for point in points]
    accuracy_deg = _mean(errors_deg)
    bad_points = sum(map(limits.is_bad, errors_deg))
    accurate = accuracy_deg is not None and accuracy_deg <= limits.max_mean_error_deg
    loss_share = _mean([point.loss_share for point in points])
    return EyeResult(
        passed=accurate and bad_points <= limits.max_bad_points,
        accuracy_deg=accuracy_deg,
        precision_rms_deg=_mean([point.precision_rms_deg for point in points]),
        precision_sd_deg=_mean([point.precision_sd_deg for point in points]),
        loss_share=1.0 if loss_share is None else loss_share,
        bad_points=bad_points,
        missed_points=errors_deg.count(None),
    )


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(fmean(known), _DECIMALS) if known else None
