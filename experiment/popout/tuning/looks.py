"""Where a participant looked during one search, told without the trigger box.

Every setting of the trigger is judged against these same looks.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from popout.analysis.events import event_means, recorded_events
from popout.geometry import Box, Point

REACH_DEG = 2.0  # a fixation this close to the target may be meant for it
ITEM_DEG = 1.0  # unless it is this close to another item, and closer than to the target's centre


class Look(NamedTuple):
    """Fixations in a row that are all at the target, or all elsewhere."""

    at_target: bool
    start_us: float
    end_us: float
    fixated_ms: float  # without blinks and saccades


def find_looks(
    points: NDArray[np.float64], target_px: Box, items_px: Sequence[Point], px_per_deg: float
) -> list[Look]:
    """Tell the looks in rows of rising time (us), x and y (px)."""
    time_us, x_px, y_px = points.T
    events = recorded_events(time_us, x_px, y_px, px_per_deg)
    fixation = events.kind == "fixation"
    first, last = events.first[fixation], events.last[fixation]
    centres = (event_means(x_px, events) + 1j * event_means(y_px, events))[fixation]
    at_target = _at_target(centres, target_px, items_px, px_per_deg)

    looks: list[Look] = []
    fixations = zip(
        at_target.tolist(), time_us[first].tolist(), time_us[last].tolist(), strict=True
    )
    for hit, start_us, end_us in fixations:
        look = Look(hit, start_us, end_us, (end_us - start_us) / 1000)
        if looks and looks[-1].at_target == hit:
            before = looks.pop()
            look = Look(hit, before.start_us, end_us, before.fixated_ms + look.fixated_ms)
        looks.append(look)
    return looks


def _at_target(
    centres: NDArray[np.complex128], target_px: Box, items_px: Sequence[Point], px_per_deg: float
) -> NDArray[np.bool_]:
    others = np.array(items_px, float).reshape(-1, 2).view(complex)[:, 0]
    others = others[~inside(target_px, others.real, others.imag)]
    to_other = abs(centres[:, None] - others).min(axis=1, initial=np.inf)
    to_target = abs(centres - complex(*target_px.centre))
    at_other = to_other < np.minimum(to_target, ITEM_DEG * px_per_deg)
    in_reach = inside(target_px.grown(REACH_DEG * px_per_deg), centres.real, centres.imag)
    return np.asarray(inside(target_px, centres.real, centres.imag) | (in_reach & ~at_other))


def inside(box: Box, x_px: NDArray[np.float64], y_px: NDArray[np.float64]) -> NDArray[np.bool_]:
    return (box.left <= x_px) & (x_px <= box.right) & (box.top <= y_px) & (y_px <= box.bottom)
