"""What a stimulus type draws on, and what it hands back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from PIL import Image
from pydantic import Field, model_validator

from popout.geometry import Box, Point, Rgb, Screen
from popout.settings.fields import Count, NotNegative, Positive, Settings
from popout.stimuli.drawing import WHITE, Item, render
from popout.stimuli.layouts import NoRoom, grid, scatter, square
from popout.stimuli.shapes import Bar, Shape

Length = Annotated[Positive, Field(le=20)]
Cells = Annotated[Count, Field(le=100)]

_AS_NEAR_DEG = 0.25  # places this much further from the wanted eccentricity are as good
_NEAR_ENOUGH_DEG = 2.5


class Layout(Settings):
    """The sizes that all types share."""

    width_deg: Annotated[Positive, Field(ge=5, le=120)]
    height_deg: Annotated[Positive, Field(ge=5, le=120)]
    bar_length_deg: Length
    bar_width_deg: Length
    shape_deg: Length
    scatter_box_deg: Length
    band_margin_share: Annotated[NotNegative, Field(le=0.4)]
    grid_rows: Cells
    grid_columns: Cells
    grid_pitch_deg: Length
    target_rows: tuple[Count, Count]
    target_columns: tuple[Count, Count]
    aoi_deg: Length
    min_target_deg: Length
    slide_deg: Annotated[Length, Field(ge=1)]
    target_eccentricity_deg: NotNegative | None = None

    @model_validator(mode="after")
    def _consistent(self) -> "Layout":
        for name, (first, last), cells, side_deg in (
            ("rows", self.target_rows, self.grid_rows, self.height_deg),
            ("columns", self.target_columns, self.grid_columns, self.width_deg),
        ):
            if not first <= last <= cells:
                raise ValueError(f"target_{name} must be a first and a last of the {cells} {name}")
            if (cells - 1) * self.grid_pitch_deg + self.bar_length_deg > side_deg:
                raise ValueError(
                    f"{cells} {name} of bars do not fit in {side_deg:g} deg; "
                    f"lower grid_{name}, grid_pitch_deg or bar_length_deg"
                )
        longest_deg = max(self.bar_length_deg, self.bar_width_deg, self.shape_deg)
        for key in ("scatter_box_deg", "grid_pitch_deg", "aoi_deg"):
            if getattr(self, key) < longest_deg:
                raise ValueError(f"items of {longest_deg:g} deg need a {key} at least as large")
        return self

    def canvas(self, px_per_deg: float) -> Screen:
        width_px, height_px = self.width_deg * px_per_deg, self.height_deg * px_per_deg
        return Screen(round(width_px), round(height_px), px_per_deg)


@dataclass(frozen=True, kw_only=True)
class Picture:
    """An image with what is known about it. Places are in degrees from its top left."""

    image: Image.Image
    background: Rgb
    contrast: float
    discriminable: bool
    aoi_deg: Sequence[Point] = ()  # the corners of the mask
    target_deg: Box | None = None  # the trigger box before its margin
    items_deg: Sequence[Point] = ()
    targets: int = 1  # how many of the items make up the target
    paper_label: float | None = None


@dataclass(frozen=True)
class Stage:
    """The canvas, the shared sizes and the random numbers of one image."""

    layout: Layout
    px_per_deg: float
    rng: np.random.Generator

    @property
    def canvas(self) -> Screen:
        return self.layout.canvas(self.px_per_deg)

    @property
    def area(self) -> Box:
        return Box(0, 0, self.layout.width_deg, self.layout.height_deg)

    @property
    def band(self) -> Box:
        """The area without its top and bottom margins."""
        margin_deg = self.layout.band_margin_share * self.layout.height_deg
        return self.area._replace(top=margin_deg, bottom=self.area.bottom - margin_deg)

    def bar(self, angle_deg: float) -> Bar:
        return Bar(self.layout.bar_length_deg, self.layout.bar_width_deg, angle_deg % 180)

    def cells(self) -> list[Point]:
        layout = self.layout
        pitch_deg = layout.grid_pitch_deg, layout.grid_pitch_deg
        return grid(self.area.centre, layout.grid_rows, layout.grid_columns, pitch_deg)

    def pick(self, places: Sequence[Point]) -> int:
        """Choose the target's place: any, or one of those nearest to the fixed eccentricity."""
        wanted_deg = self.layout.target_eccentricity_deg
        if not places:
            raise NoRoom("the target has no place. Use a larger grid, or a smaller target.")
        if wanted_deg is None:
            return int(self.rng.integers(len(places)))
        off_deg = abs(np.hypot(*(np.array(places) - self.area.centre).T) - wanted_deg)
        if off_deg.min() > _NEAR_ENOUGH_DEG:
            raise self._too_far()
        return int(self.rng.choice(np.flatnonzero(off_deg <= off_deg.min() + _AS_NEAR_DEG)))

    def inner_cell(self) -> int:
        """Choose the target's index in ``cells()``."""
        (top, bottom), (left, right) = self.layout.target_rows, self.layout.target_columns
        inner = [
            row * self.layout.grid_columns + column
            for row in range(top - 1, bottom)
            for column in range(left - 1, right)
        ]
        cells = self.cells()
        return inner[self.pick([cells[index] for index in inner])]

    def scattered(self, area: Box, count: int, target_scale: float = 1) -> list[Point]:
        """Return ``count`` random centres, the target's first."""
        box_deg = self.layout.scatter_box_deg
        target_deg = box_deg * max(target_scale, 1)
        if self.layout.target_eccentricity_deg is None:
            (target,) = scatter(self.rng, area, 1, target_deg)
        else:
            turns = np.exp(2j * np.pi * self.rng.random(1000))
            circle = complex(*self.area.centre) + self.layout.target_eccentricity_deg * turns
            inner = area.grown(-target_deg / 2)
            places = [(z.real, z.imag) for z in circle.tolist() if inner.contains(z.real, z.imag)]
            if not places:
                raise self._too_far()
            target = places[0]
        return [target, *scatter(self.rng, area, count - 1, box_deg, [square(target, target_deg)])]

    def _too_far(self) -> NoRoom:
        return NoRoom(
            f"the target has no place near {self.layout.target_eccentricity_deg:g} deg from the "
            "centre. Change target_eccentricity_deg."
        )

    def aoi_square(self, centre: Point, side_deg: float | None = None) -> list[Point]:
        """Return the corners of a square on the target, shifted inwards at an edge."""
        side_deg = side_deg or self.layout.aoi_deg
        inner = self.area.grown(-side_deg / 2)
        x, y = np.clip(centre, inner[:2], inner[2:]).tolist()
        return corners(square((x, y), side_deg))

    def target_square(self, centre: Point, extent_deg: float) -> Box:
        return square(centre, max(extent_deg, self.layout.min_target_deg))

    def singleton(
        self,
        items: Sequence[Item],
        target: int,
        contrast: float,
        background: Rgb = WHITE,
        aoi_deg: float | None = None,
    ) -> Picture:
        """Draw items of which the one at index ``target`` is the target."""
        shape, centre, _ = items[target]
        return Picture(
            image=render(items, self.canvas, background),
            background=background,
            contrast=contrast,
            discriminable=contrast > 0,
            aoi_deg=self.aoi_square(centre, aoi_deg),
            target_deg=self.target_square(centre, shape.extent_deg),
            items_deg=[
                item.at_deg for item in items if item.rgb != background or item == items[target]
            ],
        )

    def region(self, items: Sequence[Item], aoi: Box, contrast: float) -> Picture:
        """Draw items of which a whole region is the target."""
        area = self.area
        aoi = Box(*np.clip(aoi, 0, area[2:] * 2).tolist())
        return Picture(
            image=render(items, self.canvas),
            background=WHITE,
            contrast=contrast,
            discriminable=contrast > 0,
            aoi_deg=corners(aoi),
            target_deg=aoi,
            items_deg=[item.at_deg for item in items],
            targets=sum(aoi.contains(*item.at_deg) for item in items),
        )

    def two_textures(self, left: Shape, right: Shape, contrast: float) -> Picture:
        """Fill the grid with one shape on each side of an upright border."""
        cells, pitch_deg = self.cells(), self.layout.grid_pitch_deg
        columns = cells[: self.layout.grid_columns]
        borders = [(x - pitch_deg / 2, self.area.centre[1]) for x, _ in columns[2:-1]]
        border_deg = borders[self.pick(borders)][0]
        items = [Item(left if cell[0] < border_deg else right, cell) for cell in cells]
        strip = self.area._replace(left=border_deg - pitch_deg, right=border_deg + pitch_deg)
        return self.region(items, strip, contrast)

    def portrait(
        self, target: Shape, rgb: Rgb, background: Rgb = WHITE, among: Shape | None = None
    ) -> Image.Image:
        """Draw a slide: the target alone, or in the middle of eight distractors."""
        side_deg = self.layout.slide_deg
        cells = grid((side_deg / 2, side_deg / 2), 3, 3, (side_deg / 3, side_deg / 3))
        items = [Item(target, cells.pop(4), rgb)]
        items += [Item(among, cell, rgb) for cell in cells] if among else []
        side_px = round(side_deg * self.px_per_deg)
        return render(items, Screen(side_px, side_px, self.px_per_deg), background)


def corners(box: Box) -> list[Point]:
    left, top, right, bottom = box
    return [(left, top), (right, top), (right, bottom), (left, bottom)]
