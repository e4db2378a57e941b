"""What the participant sees, as plain values that any display can draw."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from popout.geometry import Box, Rgb
from popout.stimuli.manifest import Entry

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True, kw_only=True)
class Shown:
    """A stimulus as one trial presents it. Positions are screen pixels."""

    trial: int
    block: str
    task: str  # free_viewing or search; training trials are searches
    entry: Entry
    path: Path
    origin_px: tuple[int, int]
    trigger_box_px: Box | None


class Dot(NamedTuple):
    """A target to look at, with a small black centre."""

    x_px: float
    y_px: float
    diameter_px: float
    rgb: Rgb


@dataclass(frozen=True, kw_only=True, eq=False)
class Scene:
    """A background, with nothing else (a blank), a stimulus, a dot, or text and pictures."""

    background_rgb: Rgb
    stimulus: Shown | None = None
    dot: Dot | None = None
    text: str = ""
    pictures: tuple["Path | Image", ...] = ()  # at their own size, in a row under the text
    awaits_key: str | None = None  # the key that the participant is asked to press

    @property
    def is_blank(self) -> bool:
        return not (self.stimulus or self.dot or self.text or self.pictures)
