"""A rig: one screen and one tracker, as ``calibration/NAME.yaml`` describes them."""

import math
from typing import Annotated, Any

from pydantic import Field

from popout.geometry import Screen
from popout.settings.fields import (
    Model,
    Name,
    NotNegative,
    Number,
    Positive,
    Settings,
    Whole,
    validate,
)

Pixels = Annotated[Whole, Field(ge=200, le=16384)]


class Rig(Settings):
    name: str = ""  # from the file name
    tracker: Name
    screen_index: Annotated[Whole, Field(ge=0)] = 0
    width_px: Pixels
    height_px: Pixels
    width_mm: Positive
    height_mm: Positive
    distance_mm: Positive
    px_per_deg: Annotated[Number, Field(ge=5, le=400)]
    refresh_hz: Annotated[Number, Field(ge=20, le=1000)]
    sample_rate_hz: Annotated[Number, Field(ge=20, le=4000)]
    link_latency_ms: Annotated[NotNegative, Field(le=500)] = 0
    correct_gamma: bool = False
    head_restraint: str = "not stated"
    options: dict[str, Any] = Field(default_factory=dict)

    @property
    def screen(self) -> Screen:
        return Screen(self.width_px, self.height_px, self.px_per_deg)

    @property
    def simulated(self) -> bool:
        return self.tracker in ("mouse", "observer")

    @property
    def measured_px_per_deg(self) -> float:
        """Pixels in the central degree, from the width and distance in millimetres."""
        return 2 * self.distance_mm * math.tan(math.radians(0.5)) * self.width_px / self.width_mm

    def tracker_options(self, model: type[Model]) -> Model:
        """Type the ``options`` group with the tracker's own model."""
        return validate(model, self.options, lambda _: f"calibration/{self.name}.yaml, options")
