"""Where items go. Lengths are in degrees, and a ``Box`` here is in degrees too."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from popout.errors import InputError
from popout.geometry import Box, Point

Points = NDArray[np.float64]
Kind = TypeVar("Kind")

_CANDIDATES = 3000
_RESTARTS = 30


class NoRoom(InputError):
    """The items do not fit where they must go."""


def square(centre: Point, side_deg: float) -> Box:
    return Box(*centre, *centre).grown(side_deg / 2)


def grid(centre: Point, rows: int, columns: int, pitch_deg: Point) -> list[Point]:
    """Return cell centres row by row, with a horizontal and a vertical pitch.

    >>> grid((5, 5), 1, 2, (2, 2))
    [(4.0, 5.0), (6.0, 5.0)]
    """
    return [
        (
            centre[0] + (column - (columns - 1) / 2) * pitch_deg[0],
            centre[1] + (row - (rows - 1) / 2) * pitch_deg[1],
        )
        for row in range(rows)
        for column in range(columns)
    ]


def scatter(
    rng: np.random.Generator,
    area: Box,
    count: int,
    box_deg: float,
    taken: Sequence[Box] = (),
    allowed: Callable[[Points], NDArray[np.bool_]] | None = None,
) -> list[Point]:
    """Return random centres whose square boxes lie in ``area`` and overlap nothing.

    ``taken`` are boxes to keep clear of. ``allowed`` maps an array of (x, y) rows to the rows
    that may be used.
    """
    inner = area.grown(-box_deg / 2)
    fits = inner.left <= inner.right and inner.top <= inner.bottom
    for _ in range(_RESTARTS if fits else 0):
        free = rng.uniform(inner[:2], inner[2:], (_CANDIDATES + 10 * count, 2))
        if allowed:
            free = free[allowed(free)]
        x, y = free.T
        for box in taken:
            x, y = _outside(x, y, box.grown(box_deg / 2))
        centres: list[Point] = []
        while len(x) and len(centres) < count:
            centres.append((float(x[0]), float(y[0])))
            x, y = _outside(x, y, square(centres[-1], 2 * box_deg))
        if len(centres) == count:
            return centres
    raise NoRoom(
        f"there is no room for {count} more items in boxes of {box_deg:g} deg. "
        "Use fewer or smaller items, or a larger canvas."
    )


def _outside(x: Points, y: Points, box: Box) -> tuple[Points, Points]:
    clear = (x < box.left) | (x > box.right) | (y < box.top) | (y > box.bottom)
    return x[clear], y[clear]


def split_evenly(rng: np.random.Generator, kinds: Sequence[Kind], count: int) -> list[Kind]:
    """Return ``count`` kinds in random order; which kinds get one extra is random too."""
    order = rng.permutation(len(kinds))
    return [kinds[index] for index in rng.permutation(np.resize(order, count))]
