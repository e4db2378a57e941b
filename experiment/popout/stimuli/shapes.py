"""Shapes, sized in degrees. Angles run anticlockwise from horizontal: 0 is —, 45 is /."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.floating]


class Shape(ABC):
    @property
    @abstractmethod
    def extent_deg(self) -> float:
        """The longer of the shape's length and width."""

    @abstractmethod
    def cover(self, x_px: Field, y_px: Field, px_per_deg: float) -> Field:
        """Return the share of each pixel that is inked; x and y count from the shape's centre."""


def angle_between(first_deg: float, second_deg: float) -> float:
    """Return the contrast between two orientations.

    >>> angle_between(10, 170)
    20
    """
    difference = abs(first_deg - second_deg) % 180
    return min(difference, 180 - difference)


def _inside(depth_px: Field) -> Field:
    """Return the share of a pixel whose centre is ``depth_px`` inside an edge."""
    return (depth_px + 0.5).clip(0, 1)


def _strip(offset_px: Field, width_px: float) -> Field:
    return np.minimum(_inside(width_px / 2 - abs(offset_px)), width_px)


@dataclass(frozen=True)
class Bar(Shape):
    length_deg: float
    width_deg: float
    angle_deg: float = 0

    @property
    def extent_deg(self) -> float:
        return max(self.length_deg, self.width_deg)

    def cover(self, x_px: Field, y_px: Field, px_per_deg: float) -> Field:
        angle = math.radians(self.angle_deg % 180)
        cos, sin = math.cos(angle), math.sin(angle)
        along = _strip(x_px * cos - y_px * sin, self.length_deg * px_per_deg)
        return along * _strip(x_px * sin + y_px * cos, self.width_deg * px_per_deg)


@dataclass(frozen=True)
class Cross(Shape):
    """Two bars through one centre."""

    first: Bar
    second: Bar

    @property
    def extent_deg(self) -> float:
        return max(self.first.extent_deg, self.second.extent_deg)

    def cover(self, x_px: Field, y_px: Field, px_per_deg: float) -> Field:
        return np.maximum(
            self.first.cover(x_px, y_px, px_per_deg), self.second.cover(x_px, y_px, px_per_deg)
        )


@dataclass(frozen=True)
class Disc(Shape):
    diameter_deg: float

    @property
    def extent_deg(self) -> float:
        return self.diameter_deg

    def cover(self, x_px: Field, y_px: Field, px_per_deg: float) -> Field:
        return _inside(self.diameter_deg * px_per_deg / 2 - np.hypot(x_px, y_px))


@dataclass(frozen=True)
class Triangle(Shape):
    """As high as its base is wide, apex up, and centred on its bounding square."""

    side_deg: float

    @property
    def extent_deg(self) -> float:
        return self.side_deg

    def cover(self, x_px: Field, y_px: Field, px_per_deg: float) -> Field:
        half_px = self.side_deg * px_per_deg / 2
        return _inside(half_px - y_px) * _inside((half_px + y_px - 2 * abs(x_px)) / math.sqrt(5))


@dataclass(frozen=True)
class Ring(Shape):
    """A ring in proportion to its cell, with or without a bar that hangs out of its bottom.

    Both kinds fill the same place in the cell, so that the bar is their only difference.
    """

    cell_deg: float
    barred: bool = False

    @property
    def extent_deg(self) -> float:
        return 0.7 * self.cell_deg

    def cover(self, x_px: Field, y_px: Field, px_per_deg: float) -> Field:
        cell_px = self.cell_deg * px_per_deg
        outer_px = 0.225 * cell_px
        ring = _strip(np.hypot(x_px, y_px + 0.125 * cell_px) - 0.85 * outer_px, 0.3 * outer_px)
        if not self.barred:
            return ring
        bar = _strip(x_px, 0.075 * cell_px) * _strip(y_px - 0.1 * cell_px, 0.5 * cell_px)
        return np.maximum(ring, bar)
