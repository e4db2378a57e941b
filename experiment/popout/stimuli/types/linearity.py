"""Type 14: bars that turn steadily across the grid, and one that breaks the pattern."""

from popout.stimuli.drawing import Item
from popout.stimuli.stage import Picture, Stage
from popout.stimuli.subtype import Angle, Subtype


class Linearity(Subtype):
    number = 14
    title = "distractor linearity"
    level_unit = "deg from the pattern"
    level_range = (0, 90)

    step_deg: Angle  # from each bar to the next on its right, and to the next below

    def draw(self, level: float, stage: Stage) -> Picture:
        cells, target = stage.cells(), stage.inner_cell()
        steps = [sum(divmod(index, stage.layout.grid_columns)) for index in range(len(cells))]
        angles_deg = [self.step_deg * step for step in steps]
        angles_deg[target] += level
        items = [Item(stage.bar(a), cell) for a, cell in zip(angles_deg, cells, strict=True)]
        return stage.singleton(items, target, level)
