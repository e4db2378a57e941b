"""Whether images fit on a rig's screen."""

import math

from popout.settings.rig import Rig


def fit_problem(size_px: tuple[int, int], px_per_deg: float, rig: Rig) -> str | None:
    """Say why images of this size and scale do not fit, and from what distance they would."""
    width_px, height_px = size_px
    if width_px <= rig.width_px and height_px <= rig.height_px:
        return None
    shrink = min(rig.width_px / width_px, rig.height_px / height_px)
    fitting_px_per_deg = math.floor(px_per_deg * shrink * 10) / 10
    distance_mm = math.floor(rig.distance_mm * fitting_px_per_deg / rig.measured_px_per_deg)
    return (
        f"The images are {width_px} x {height_px} px ({width_px / px_per_deg:.1f} x "
        f"{height_px / px_per_deg:.1f} deg), but the screen of rig {rig.name} has only "
        f"{rig.width_px} x {rig.height_px}. They would fit at a viewing distance of {distance_mm} "
        f"mm: set distance_mm: {distance_mm} and px_per_deg: {fitting_px_per_deg:g} in "
        f"calibration/{rig.name}.yaml, and make the stimuli again for this rig."
    )
