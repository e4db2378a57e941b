"""Type 4: a row of horizontal bars among bars at random angles."""

from popout.geometry import Box
from popout.stimuli.drawing import Item
from popout.stimuli.stage import Picture, Stage
from popout.stimuli.subtype import Subtype


class Contour(Subtype):
    number = 4
    title = "contour integration"
    task = "free_viewing"
    level_unit = "bars in the contour"
    level_range = (2, 13)
    whole_levels = True
    contrast_unit = "bars"

    def draw(self, level: float, stage: Stage) -> Picture:
        layout, cells, bars = stage.layout, stage.cells(), int(level)
        starts = [
            row * layout.grid_columns + column
            for row in range(layout.target_rows[0] - 1, layout.target_rows[1])
            for column in range(layout.grid_columns - bars + 1)
        ]
        lines = [Box(*cells[start], *cells[start + bars - 1]) for start in starts]
        chosen = stage.pick([line.centre for line in lines])
        angles_deg = stage.rng.uniform(0, 180, len(cells))
        angles_deg[starts[chosen] : starts[chosen] + bars] = 0
        items = [Item(stage.bar(a), at) for a, at in zip(angles_deg.tolist(), cells, strict=True)]
        left, y, right, _ = lines[chosen]
        reach_deg = layout.bar_length_deg / 2 + 0.5 / stage.px_per_deg
        aoi = Box(
            left - reach_deg, y - layout.aoi_deg / 2, right + reach_deg, y + layout.aoi_deg / 2
        )
        return stage.region(items, aoi, level)
