"""The dated record of a monitor's state, and the correction that follows from it."""

import glob
from datetime import datetime, timezone
from pathlib import Path
from statistics import fmean
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import AwareDatetime, BeforeValidator, Field, ValidationError

from popout.errors import SetupError
from popout.files import read_text, write_json
from popout.settings.fields import AnyCase, NotNegative, Number, Positive, Settings
from popout.settings.protocol import Level
from popout.settings.rig import Rig
from popout.study import StudyFolder

TARGET_GAMMA = 2.2  # Berga et al., section 2.2

Channel = Literal["grey", "red", "green", "blue"]
PRIMARIES: tuple[Channel, ...] = ("red", "green", "blue")
LENGTHS = ("width_mm", "height_mm", "distance_mm")
Chromaticity = Annotated[Number, Field(gt=0, lt=1)]
_EitherGrey = BeforeValidator(lambda value: "grey" if value == "gray" else value)
_STAMP, _STAMP_GLOB = "%Y-%m-%d_%H%M%S_%f", "????-??-??_??????_??????"


class Reading(Settings):
    """One patch: ``level`` on one channel, or on all three for grey."""

    level: Level
    luminance_cd_m2: Annotated[Number, Field(ge=-1, le=10_000)]  # a meter's zero can be a bit low
    channel: Annotated[Channel, _EitherGrey, AnyCase] = "grey"


class Curve(Settings):
    """Luminance is ``black + (peak - black) * (level / 255) ** gamma``."""

    black_cd_m2: NotNegative
    peak_cd_m2: Positive
    gamma: Positive
    gamma_error: NotNegative  # one standard error
    misfit_share: NotNegative  # the RMS distance of the readings from the curve, over the peak

    def luminance_cd_m2(self, levels: NDArray[np.float64]) -> NDArray[np.float64]:
        return (
            self.black_cd_m2 + (self.peak_cd_m2 - self.black_cd_m2) * (levels / 255) ** self.gamma
        )


class Surroundings(Settings):
    """What the operator measured besides the patches. None is not measured."""

    width_mm: Annotated[Number, Field(ge=50, le=10_000)] | None = None
    height_mm: Annotated[Number, Field(ge=50, le=10_000)] | None = None
    distance_mm: Annotated[Number, Field(ge=100, le=20_000)] | None = None
    white_x: Chromaticity | None = None
    white_y: Chromaticity | None = None
    room_lx: Annotated[NotNegative, Field(le=100_000)] | None = None


class MonitorRecord(Surroundings):
    """The monitor as measured, always without popout's own correction."""

    rig: str
    measured_at: AwareDatetime
    source: str
    grey: Curve
    primaries: dict[Channel, Curve] = Field(default_factory=dict)
    readings: tuple[Reading, ...]

    def with_ruler(self, rig: Rig) -> Rig:
        """Return the rig with each length that was measured in place of its own."""
        lengths = self.model_dump(include=set(LENGTHS), exclude_none=True)
        return rig.model_copy(update=lengths)

    def full_cd_m2(self, channel: Channel) -> float | None:
        """Return what a channel read at level 255, if it was read there."""
        values = [
            r.luminance_cd_m2 for r in self.readings if (r.channel, r.level) == (channel, 255)
        ]
        return fmean(values) if values else None

    @property
    def white_cd_m2(self) -> float:
        """White as it was read: the fitted peak overshoots on a monitor that clips."""
        return self.full_cd_m2("grey") or self.grey.peak_cd_m2

    @property
    def age_days(self) -> float:
        return (datetime.now(timezone.utc) - self.measured_at).total_seconds() / 86400


def dated_path(study: StudyFolder, rig_name: str, when: datetime, suffix: str) -> Path:
    """Name a file of one measurement. Names are in UTC, so that they sort by time."""
    return study.monitor_records / f"{rig_name}_{when.astimezone(timezone.utc):{_STAMP}}{suffix}"


def save_record(study: StudyFolder, record: MonitorRecord) -> Path:
    path = dated_path(study, record.rig, record.measured_at, ".json")
    if path.exists():
        raise SetupError(f"{path} exists, and a record is never replaced. Check this PC's clock.")
    write_json(path, record.model_dump(mode="json"))
    return path


def latest_record(study: StudyFolder, rig: Rig) -> MonitorRecord | None:
    paths = study.monitor_records.glob(f"{glob.escape(rig.name)}_{_STAMP_GLOB}.json")
    if (path := max(paths, default=None)) is None:
        return None
    try:
        return MonitorRecord.model_validate_json(read_text(path, limit_mb=50))
    except ValidationError:
        raise SetupError(
            f"{path} is damaged. Restore it, or run `popout monitor --rig {rig.name}` again."
        ) from None


def correction_table(record: MonitorRecord) -> NDArray[np.uint8]:
    """Return the level to send for each wanted level, to reach gamma 2.2; a row per primary."""
    gammas = np.array([[record.primaries.get(name, record.grey).gamma] for name in PRIMARIES])
    levels = 255 * np.linspace(0, 1, 256) ** (TARGET_GAMMA / gammas)
    return np.asarray(levels.round(), dtype=np.uint8)
