"""Type 5: a cluster of squares, set apart from the other items by a gap."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np

from popout.geometry import Box, Point
from popout.settings.fields import AnyCase
from popout.stimuli.drawing import Item
from popout.stimuli.layouts import NoRoom, Points, scatter, square
from popout.stimuli.shapes import Bar, Triangle
from popout.stimuli.stage import Length, Picture, Stage
from popout.stimuli.subtype import ItemCount, Subtype

_CENTRES_TRIED = 20


class Grouping(Subtype):
    number = 5
    title = "perceptual grouping"
    task = "free_viewing"
    level_unit = "deg from the group's rim"
    level_range = (0, 15)
    contrast_unit = "deg of gap"

    others: Annotated[Literal["squares", "triangles"], AnyCase]
    radius_deg: Length
    group_items: ItemCount
    other_items: ItemCount

    def draw(self, level: float, stage: Stage) -> Picture:
        group, rest = self._places(level, stage)
        side_deg = stage.layout.shape_deg
        member = Bar(side_deg, side_deg)
        other = member if self.others == "squares" else Triangle(side_deg)
        items = [Item(member, at) for at in group] + [Item(other, at) for at in rest]
        x, y = zip(*group, strict=True)
        aoi = Box(min(x), min(y), max(x), max(y)).grown(stage.layout.scatter_box_deg / 2)
        return replace(stage.region(items, aoi, level), targets=len(group))

    def _places(self, gap_deg: float, stage: Stage) -> tuple[list[Point], list[Point]]:
        for _ in range(_CENTRES_TRIED):
            with suppress(NoRoom):
                return self._around(stage.cells()[stage.inner_cell()], gap_deg, stage)
        raise NoRoom(
            f"there is no room for the group and {self.other_items} items beyond its gap. Lower "
            "the level, group_items or other_items, or change target_eccentricity_deg."
        )

    def _around(
        self, centre: Point, gap_deg: float, stage: Stage
    ) -> tuple[list[Point], list[Point]]:
        def distance_deg(points: Points) -> Points:
            return np.hypot(points[:, 0] - centre[0], points[:, 1] - centre[1])

        rng, area, box_deg = stage.rng, stage.area, stage.layout.scatter_box_deg
        rim_deg, far_deg = self.radius_deg, self.radius_deg + gap_deg
        group = scatter(
            rng, area, self.group_items, box_deg, allowed=lambda at: distance_deg(at) <= rim_deg
        )
        taken = [square(at, box_deg) for at in group]
        return group, scatter(
            rng, area, self.other_items, box_deg, taken, lambda at: distance_deg(at) >= far_deg
        )
