"""The base of every stimulus type. One instance is one subtype of the catalogue."""

from abc import abstractmethod
from typing import Annotated, ClassVar, Literal

from PIL import Image
from pydantic import Field, field_validator

from popout.settings.fields import Count, Number, Settings, Whole
from popout.stimuli.stage import Picture, Stage

Channel = Annotated[Whole, Field(ge=0, le=255)]
Colour = tuple[Channel, Channel, Channel]
Angle = Annotated[Number, Field(ge=-360, le=360)]
ItemCount = Annotated[Count, Field(le=2000)]


class Subtype(Settings):
    """Subclass this in a file of ``popout/stimuli/types``; the file's name is its catalogue key."""

    number: ClassVar[int]
    title: ClassVar[str]
    task: ClassVar[Literal["free_viewing", "search"]] = "search"
    level_unit: ClassVar[str]
    level_range: ClassVar[tuple[float, float]]
    whole_levels: ClassVar[bool] = False
    contrast_unit: ClassVar[str] = "deg"

    levels: Annotated[tuple[Number, ...], Field(min_length=1, max_length=50)]  # hardest first

    @field_validator("levels")
    @classmethod
    def _in_range(cls, levels: tuple[float, ...]) -> tuple[float, ...]:
        lowest, highest = cls.level_range
        for level in levels:
            if not lowest <= level <= highest or (cls.whole_levels and level % 1):
                raise ValueError(
                    f"{level:g} is not a {'whole ' * cls.whole_levels}number "
                    f"from {lowest:g} to {highest:g} ({cls.level_unit})"
                )
        return levels

    @abstractmethod
    def draw(self, level: float, stage: Stage) -> Picture:
        """Draw one image at one of ``levels``, with no random numbers but the stage's."""

    def slide(self, stage: Stage) -> Image.Image:
        """Show the target for the instructions; by default, a cut-out of the easiest level."""
        picture = self.draw(self.levels[-1], stage)
        x_deg, y_deg = (picture.target_deg or stage.area).centre
        side_px = min(round(stage.layout.slide_deg * stage.px_per_deg), *picture.image.size)
        left, top = (
            min(max(round(centre_deg * stage.px_per_deg - side_px / 2), 0), size_px - side_px)
            for centre_deg, size_px in zip((x_deg, y_deg), picture.image.size, strict=True)
        )
        return picture.image.crop((left, top, left + side_px, top + side_px))
