"""Screens and boxes. Pixels count from the top left, y down; pixel i spans i to i + 1."""

from dataclasses import dataclass
from typing import NamedTuple

Point = tuple[float, float]
Rgb = tuple[int, int, int]


class Box(NamedTuple):
    """A rectangle in pixels whose edges count as inside."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def centre(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def contains(self, x_px: float, y_px: float) -> bool:
        return self.left <= x_px <= self.right and self.top <= y_px <= self.bottom

    def grown(self, by_px: float) -> "Box":
        return Box(self.left - by_px, self.top - by_px, self.right + by_px, self.bottom + by_px)

    def moved(self, dx_px: float, dy_px: float) -> "Box":
        return Box(self.left + dx_px, self.top + dy_px, self.right + dx_px, self.bottom + dy_px)


@dataclass(frozen=True)
class Screen:
    """A screen or canvas, with degrees scaled linearly as in the paper."""

    width_px: int
    height_px: int
    px_per_deg: float

    @property
    def centre_px(self) -> Point:
        return self.width_px / 2, self.height_px / 2

    def deg_to_px(self, length_deg: float) -> float:
        return length_deg * self.px_per_deg

    def origin_of(self, width_px: int, height_px: int) -> tuple[int, int]:
        """Return the top left corner of a centred image, on a whole pixel.

        >>> Screen(1920, 1080, 40).origin_of(1280, 1024)
        (320, 28)
        """
        return (self.width_px - width_px) // 2, (self.height_px - height_px) // 2
