"""The values printed in Berga et al. 2019, section 3, by the keys of our findings."""

import math
from typing import NamedTuple

_ = math.nan


class Published(NamedTuple):
    value: float = math.nan
    statistic: float = math.nan
    p: float = math.nan
    starred: bool = False  # the paper's mark for p < .05, where it gives no p
    remark: str = ""


def _task(stimulus_type: int) -> str:
    return "free_viewing" if stimulus_type <= 5 else "search"


def _by_type(name: str, values: str, p: str = "") -> dict[str, Published]:
    """Read a column of the paper, which has types 1 to 15 in order."""
    return {
        f"{name}.{_task(number)}.{number}": Published(
            float(value.rstrip("*")), p=float(chance), starred=value.endswith("*")
        )
        for number, (value, chance) in enumerate(
            zip(values.split(), p.split() or ["nan"] * 15, strict=True), start=1
        )
    }


PUBLISHED = {
    # Sections 2.3 and 3
    "fixations": Published(90_100),
    "fixations_per_trial": Published(12),
    "fixations_per_trial.free_viewing": Published(15),
    "fixations_per_trial.search": Published(11),
    "fixation_ms": Published(240),
    "short_fixations": Published(0.8),
    "short_saccades": Published(0.8),
    "pupil.mm": Published(2.98),
    "localised.free_viewing.easy": Published(0.38),
    "localised.free_viewing.hard": Published(0.30),
    "localised.free_viewing.difference": Published(_, 3.4, 6.2e-4),
    "localised.search.easy": Published(0.72),
    "localised.search.hard": Published(0.47),
    "localised.search.difference": Published(_, 19.9, 6.9e-88),
    # Section 3.1
    "rt_normal.free_viewing": Published(remark="The paper found the times not normal."),
    "rt_normal.search": Published(remark="The paper found the times not normal."),
    "rt_by_type.free_viewing": Published(_, 52.7, 1.00e-10),
    "rt_by_type.search": Published(_, 372, 1.11e-74, remark="The paper misprints p as 1.11e74."),
    "si_by_type.free_viewing": Published(_, 36, 3.5e-7),
    "si_by_type.search": Published(_, 41, 4.9e-6),
    **_by_type("rt", "523 615 604 736 684 782 742 942 892 593 787 622 606 676 952"),
    **_by_type(
        "si",
        "1.69e-2 6.7e-4 1.1e-3 2.2e-3 1.2e-3 "
        "32e-3 1.4e-2 8.0e-3 1.8e-2 4.0e-2 1.6e-2 4.0e-2 3.9e-2 3.1e-2 13e-3",
    ),
    "rt.search": Published(726),
    "identification": Published(1026),
    "identification.difference": Published(_, -22.4, 1.3e-111, remark="That p is an upper bound."),
    "identification.gap": Published(415),
    # Section 3.2, Table 4 and the captions of Figures 19 to 21
    "rt_si": Published(-0.44, p=2.2e-195),
    "contrast_rt": Published(-0.14, p=7.1e-21),
    "contrast_si": Published(0.05, p=3.4e-3),
    **_by_type(
        "contrast_rt",
        ".23* -.33* .65* -.25* .29* .15* -.33* -.56* -.57* -.41* -.55* -.18* -.04 -.07 -.24*",
    ),
    **_by_type(
        "contrast_si",
        ".53* .11 -.37* -.35* -.06 -.12* -.39* .53* .48* .25* -.29* .05 .17* .01 .23*",
    ),
    **_by_type(
        "rt_si",
        "8.3e-2 5.6e-3 -5.7e-4 -5.1e-2 -.13 -.59 -.45 -.68 -.69 -.51 -.14 -.41 -.57 -.57 -.66",
        ".43 nan .99 .61 .12 4.6e-36 3.3e-9 5.5e-33 1.5e-72 3.4e-23 "
        "9.7e-2 2.7e-3 3.5e-41 2.1e-53 2.9e-59",
    ),
    "subtypes.free_viewing.single.superimposed": Published(_, 6.3, 1.2e-2),
    "subtypes.search.feature.conjunctive": Published(_, 104, 2.5e-24),
    "subtypes.search.feature-absent.conjunctive-absent": Published(_, 159, 1.9e-36),
    "subtypes.search.bar-presence.bar-absence": Published(_, 143, 6.2e-33),
    "subtypes.search.red-on-grey.red-on-red": Published(p=3.8e-9),
    "subtypes.search.blue-on-grey.blue-on-red": Published(p=2.1e-4),
    "subtypes.search.homogeneous.flanking": Published(p=1.0e-9),
    "subtypes.search.homogeneous.tilted-right": Published(p=0.63),
    "subtypes.search.linear.nonlinear-10.nonlinear-20.nonlinear-90": Published(_, 165, 1.3e-35),
    "subtypes.search.steep.steepest": Published(p=8.4e-2),
    "subtypes.search.steep.steep-right": Published(p=1.2e-5),
    # Section 3.3
    "return_ms": Published(1660),
    "return_ms.free_viewing": Published(1410),
    "return_ms.search": Published(1860),
    # Section 3.4
    "fixations.search.easy": Published(4),
    "fixations.search.hard": Published(7),
    "fixations.search.difference": Published(_, -26, 2.1e-147),
    "fixations.free_viewing.easy": Published(15),
    "fixations.free_viewing.hard": Published(16),
    "fixations.free_viewing.difference": Published(
        _, -0.1, 0.069, remark="The paper's Z and p do not agree."
    ),
    "duration_ms.search.easy": Published(199),
    "duration_ms.search.hard": Published(179),
    "duration_ms.search.difference": Published(_, 13, 3.6e-36),
    "duration_ms.free_viewing.easy": Published(199),
    "duration_ms.free_viewing.hard": Published(199),
    "duration_ms.free_viewing.difference": Published(_, 0.57, 0.57),
    "amplitude_deg.search.easy": Published(3.9),
    "amplitude_deg.search.hard": Published(4.7),
    "amplitude_deg.search.difference": Published(_, -16, 1.7e-56),
    "amplitude_deg.free_viewing.easy": Published(3.9),
    "amplitude_deg.free_viewing.hard": Published(4.1),
    "amplitude_deg.free_viewing.difference": Published(_, -1.8, 0.069),
    "rt_si.search": Published(-0.59, remark="The paper prints p = .00."),
    "psi_rt.search": Published(-0.08, p=6.4e-7),
    "psi_si.search": Published(0.05, p=2.4e-3),
    "rt_si.free_viewing": Published(-0.16, p=1.2e-4),
    "psi_rt.free_viewing": Published(
        0.26, p=6.5e-10, remark="The paper prints .26 but calls it negative."
    ),
    "psi_si.free_viewing": Published(-0.04, p=0.32),
    # Section 3.5 and Table 5
    "centre_duration": Published(-0.08, p=3.9e-134),
    "centre_amplitude": Published(0.08, p=1.4e-148),
    "psi_centre.free_viewing": Published(-0.13, p=2.6e-3),
    "psi_centre.search": Published(-0.03, p=0.07),
    **_by_type(
        "psi_centre",
        "-.004 -.32* -.16 .012 -.07 -.34* .24* -.29* -.12* .66* -.31* -.18* .21* -.28* -.03",
    ),
}

#: The subtypes that section 3.2 compares, with their type.
COMPARED_SUBTYPES = (
    (2, ("single", "superimposed")),
    (6, ("feature", "conjunctive")),
    (6, ("feature-absent", "conjunctive-absent")),
    (7, ("bar-presence", "bar-absence")),
    (9, ("red-on-grey", "red-on-red")),
    (9, ("blue-on-grey", "blue-on-red")),
    (13, ("homogeneous", "flanking")),
    (13, ("homogeneous", "tilted-right")),
    (14, ("linear", "nonlinear-10", "nonlinear-20", "nonlinear-90")),
    (15, ("steep", "steepest")),
    (15, ("steep", "steep-right")),
)

#: What ``paper_contrast`` holds for each type, after Table 4.
CONTRAST_LABELS = {
    1: "Corner angle (deg)",
    2: "Angle between segments (deg)",
    3: "Gap between bars (deg)",
    4: "Contour length (bars)",
    5: "Gap around the group (deg)",
    6: "Set size (items)",
    7: "Set size (items)",
    8: "Spectral exponent β",
    9: "Saturation difference (0 to 1)",
    10: "Lightness difference (0 to 1)",
    11: "Target diameter (deg)",
    12: "Angle difference (deg)",
    13: "Angle from the first distractors (deg)",
    14: "Angle difference (deg)",
    15: "Angle difference (deg)",
}
