"""The protocol: timing, dwell rule, keys, texts and blocks of ``sessions/protocol.yaml``."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, model_validator

from popout.settings.fields import (
    AnyCase,
    Count,
    Name,
    NotNegative,
    Positive,
    Settings,
    Share,
    Whole,
)

Task = Annotated[Literal["free_viewing", "search"], AnyCase]
Duration = Annotated[Whole, Field(ge=50, le=3_600_000)]
Tolerance = Annotated[Whole, Field(ge=0, le=60_000)]
Level = Annotated[Whole, Field(ge=0, le=255)]

#: Keys that put no character into a text field, so the operator's typing cannot press them.
SILENT_KEYS = ("escape", "pause", "insert", "pageup", "pagedown", *(f"f{n}" for n in range(1, 13)))
OTHER_KEYS = (
    *"abcdefghijklmnopqrstuvwxyz0123456789",
    *("space", "return", "tab", "left", "right", "up", "down"),
    *(f"num_{n}" for n in range(10)),
)


class Timing(Settings):
    blank_ms: Duration
    free_viewing_ms: Duration
    feedback_ms: Duration
    search_limit_ms: Duration | None = None
    hold_after_trigger_ms: Tolerance = 0


class DwellSettings(Settings):
    dwell_ms: Duration
    aoi_margin_deg: Annotated[NotNegative, Field(le=20)]
    flicker_ms: Tolerance
    blink_ms: Tolerance
    blink_lost_share: Share
    inside_share: Share


class FixationCue(Settings):
    enabled: bool = False
    hold_ms: Duration = 300
    radius_deg: Positive = 1.5


class Calibration(Settings):
    background_rgb: tuple[Level, Level, Level]
    dot_rgb: tuple[Level, Level, Level]
    dot_deg: Positive
    move_ms: Duration
    settle_ms: Duration
    measure_ms: Duration
    max_mean_error_deg: Positive
    max_point_error_deg: Positive
    max_bad_points: Annotated[Whole, Field(ge=0, le=11)]
    max_drift_deg: Positive


class Alerts(Settings):
    long_search_ms: Duration
    no_gaze_ms: Duration
    tracker_silent_ms: Duration
    near_miss_deg: Positive


class Usable(Settings):
    max_loss_share: Share
    max_late_frame_share: Share


class Keys(Settings):
    proceed: Name = Field(alias="continue")
    absent: Name
    pause: Name
    resume: Name
    recalibrate: Name
    skip: Name
    quit: Name

    @model_validator(mode="after")
    def _usable(self) -> "Keys":
        keys = self.model_dump(by_alias=True)
        for role, key in keys.items():
            for_operator = role in ("resume", "recalibrate", "skip", "quit")
            allowed = SILENT_KEYS if for_operator else SILENT_KEYS + OTHER_KEYS
            if key not in allowed:
                raise ValueError(f"{role} is {key!r}; use one of {', '.join(allowed)}")
            if list(keys.values()).count(key) > 1:
                raise ValueError(f"{key!r} has two roles; give each role a key of its own")
        return self


class Texts(Settings):
    welcome: str
    seating: str
    calibration: str
    training: str
    free_viewing: str
    search: str
    feedback_found: str
    feedback_absent: str
    feedback_missed: str
    training_again: str
    rest: str
    closing_validation: str
    session_done: str
    paused: str


def _block_name(name: str) -> str:
    if not re.fullmatch("[a-z0-9_-]+", name):
        raise ValueError("a block's name has only a to z, digits, - and _, such as my-keys")
    return name


class Block(Settings):
    name: Annotated[Name, AfterValidator(_block_name)]
    type: Whole | None = None
    subtypes: tuple[Name, ...] = ()
    task: Task | None = None
    text: str = ""


class Subset(Settings):
    types: tuple[Whole, ...] = ()
    blocks: tuple[Name, ...] = ()
    trials_per_block: Count | None = None


class Protocol(Settings):
    seed: Annotated[Whole, Field(ge=0)]
    default_rig: Name
    timing: Timing
    dwell: DwellSettings
    fixation_cue: FixationCue = FixationCue()
    calibration: Calibration
    alerts: Alerts
    usable: Usable
    keys: Keys
    texts: Texts
    families: tuple[tuple[Block, ...], ...]
    subset: Subset = Subset()

    @model_validator(mode="after")
    def _distinct_blocks(self) -> "Protocol":
        names = [block.name for family in self.families for block in family]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two blocks in families are named {twice[0]}; rename one")
        return self
