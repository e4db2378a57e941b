"""What can be set about the simulated observer. Every default is our choice, not a finding."""

import math
from typing import Annotated

from pydantic import Field

from popout.settings.fields import NotNegative, Number, Positive, Settings, Share

Milliseconds = Annotated[Number, Field(ge=0, le=600_000)]
Degrees = Annotated[Number, Field(ge=0, le=30)]


class Traits(Settings):
    """The rig's ``options`` for the observer. docs/simulation.md explains each."""

    fixation_ms: Annotated[Number, Field(ge=100, le=2000)] = 240
    saccade_deg: Annotated[Degrees, Field(ge=1)] = 5.5
    free_viewing_pull: Share = 0.35
    find_ms: Annotated[Milliseconds, Field(ge=300)] = 550
    contrast_effect_ms: Milliseconds = 1500
    slope_ms_per_item: Annotated[Number, Field(ge=0, le=1000)] = 30
    threshold: Number | None = 0.15
    threshold_spread: Positive = 0.06
    lapse_share: Share = 0.02
    passing_look_share: Share = 0.15
    give_up_ms: Annotated[Milliseconds, Field(ge=300)] = 4500
    patience_ms: Milliseconds = 5000

    left_offset_deg: Degrees = 0.3
    right_offset_deg: Degrees = 0.35
    offset_direction_deg: Number | None = None
    drift_deg_per_min: Degrees = 0.015
    noise_deg: Degrees = 0.05
    blinks_per_min: Annotated[NotNegative, Field(le=120)] = 12
    dropout_share: Share = 0.005
    latency_ms: Annotated[NotNegative, Field(le=500)] = 8
    latency_jitter_ms: Annotated[NotNegative, Field(le=100)] = 1.5
    clock_offset_s: Annotated[NotNegative, Field(le=1e9)] = 7200
    clock_drift_ppm: Annotated[Number, Field(ge=-10_000, le=10_000)] = 20

    def chance_of_finding(self, strength: float) -> float:
        """Give the psychometric function: logistic, and at half its height at the threshold.

        >>> Traits(threshold=0.4, lapse_share=0).chance_of_finding(0.4)
        0.5
        """
        if self.threshold is None:
            return 1 - self.lapse_share
        rise = math.tanh((strength - self.threshold) / self.threshold_spread / 2)
        return (1 - self.lapse_share) * (1 + rise) / 2
