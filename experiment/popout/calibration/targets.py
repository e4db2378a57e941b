"""A monitor record beside the paper's targets (Berga et al., section 2.2) and the rig's sizes."""

import math
from typing import NamedTuple

import numpy as np

from popout.calibration.monitor import (
    LENGTHS,
    PRIMARIES,
    TARGET_GAMMA,
    MonitorRecord,
    correction_table,
)
from popout.settings.rig import Rig

PEAK_CD_M2, WHITE_XY, ROOM_LX = 160, (0.313, 0.329), 30

# The paper gives no tolerances; these are ours.
PEAK_SHARE, GAMMA_WITHIN, WHITE_WITHIN, ROOM_WITHIN_LX = 0.1, 0.1, 0.01, 10
LENGTH_SHARE, MISFIT_SHARE, SUM_SHARE = 0.02, 0.02, 0.05

_PLAIN_MODE = (
    "Switch off dynamic contrast and picture modes, lower the contrast, and measure again."
)


class Comparison(NamedTuple):
    name: str
    on_target: bool | None  # None if it was not measured
    detail: str
    fix: str


def compare(record: MonitorRecord, rig: Rig) -> list[Comparison]:
    grey = record.grey
    return [
        Comparison(
            "Peak luminance",
            abs(record.white_cd_m2 / PEAK_CD_M2 - 1) <= PEAK_SHARE,
            f"white is {record.white_cd_m2:.1f} cd/m2; the target is {PEAK_CD_M2}",
            "Change the monitor's brightness, and measure again.",
        ),
        _gamma(record, rig),
        Comparison(
            "Shape of the curve",
            grey.misfit_share <= MISFIT_SHARE,
            f"the readings lie {grey.misfit_share:.1%} of the peak from the fitted curve",
            _PLAIN_MODE,
        ),
        *_sum_of_primaries(record),
        _white(record),
        _room(record),
        *(_length(name, getattr(record, name), rig) for name in LENGTHS),
    ]


def _gamma(record: MonitorRecord, rig: Rig) -> Comparison:
    curves = {"grey": record.grey, **record.primaries}
    near = all(
        round(abs(curve.gamma - TARGET_GAMMA), 2) <= GAMMA_WITHIN for curve in curves.values()
    )
    each = ", ".join(f"{name} {curve.gamma:.2f}" for name, curve in record.primaries.items())
    detail = f"{record.grey.gamma:.2f}{f' ({each})' if each else ''}; the target is {TARGET_GAMMA}"
    levels = min(len(np.unique(row)) for row in correction_table(record))
    return Comparison(
        "Gamma",
        near or rig.correct_gamma,
        detail + (", and popout corrects to it" if rig.correct_gamma else ""),
        f"Choose gamma {TARGET_GAMMA} in the monitor's menu and measure again. Or let popout apply "
        f"a correction, which keeps {levels} of the 256 levels apart: set correct_gamma: true in "
        f"calibration/{rig.name}.yaml.",
    )


def _sum_of_primaries(record: MonitorRecord) -> list[Comparison]:
    """Colours come out as meant only if red, green and blue add up to white."""
    full = {name: value for name in PRIMARIES if (value := record.full_cd_m2(name)) is not None}
    if len(full) < len(PRIMARIES):
        return []
    share = (sum(full.values()) - 2 * record.grey.black_cd_m2) / record.white_cd_m2
    each = ", ".join(f"{name} {value:.1f}" for name, value in full.items())
    detail = f"{each} cd/m2 add up to {share:.0%} of white"
    return [Comparison("Colours", abs(share - 1) <= SUM_SHARE, detail, _PLAIN_MODE)]


def _white(record: MonitorRecord) -> Comparison:
    target = f"the target is x {WHITE_XY[0]}, y {WHITE_XY[1]}"
    if record.white_x is None or record.white_y is None:
        return Comparison("White point", None, target, "Give --white-x and --white-y.")
    return Comparison(
        "White point",
        math.dist((record.white_x, record.white_y), WHITE_XY) <= WHITE_WITHIN,
        f"x {record.white_x:.3f}, y {record.white_y:.3f}; {target}",
        "Set the monitor's colour temperature to 6500 K (D65), and measure again.",
    )


def _room(record: MonitorRecord) -> Comparison:
    target = f"the target is {ROOM_LX} lx"
    if record.room_lx is None:
        return Comparison("Room light", None, target, "Give --room-lx.")
    return Comparison(
        "Room light",
        abs(record.room_lx - ROOM_LX) <= ROOM_WITHIN_LX,
        f"{record.room_lx:g} lx; {target}",
        "Adjust the room's indirect light, and measure again.",
    )


def _length(key: str, ruler_mm: float | None, rig: Rig) -> Comparison:
    name, rig_mm = f"{key.removesuffix('_mm').capitalize()} by the ruler", getattr(rig, key)
    if ruler_mm is None:
        option = key.replace("_", "-")
        return Comparison(name, None, f"the rig says {rig_mm:g} mm", f"Give --{option}.")
    return Comparison(
        name,
        abs(ruler_mm / rig_mm - 1) <= LENGTH_SHARE,
        f"{ruler_mm:g} mm; the rig says {rig_mm:g}",
        f"Set {key}: {ruler_mm:g} in calibration/{rig.name}.yaml, then run `popout check`.",
    )
