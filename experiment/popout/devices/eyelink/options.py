"""The ``options`` group of an EyeLink rig."""

from ipaddress import IPv4Address
from typing import Annotated, Literal

from pydantic import Field

from popout.settings.fields import AnyCase, Number, Positive, Settings

Proportion = Annotated[Number, Field(ge=0.2, le=1)]


class EyeLinkOptions(Settings):
    address: IPv4Address  # no default, so that nothing is dialled that the rig does not name
    eyes: Annotated[Literal["both", "left", "right"], AnyCase] = "both"
    calibration_type: Annotated[Literal["hv3", "hv5", "hv9", "hv13"], AnyCase] = "hv13"
    calibration_width_share: Proportion = 0.88
    calibration_height_share: Proportion = 0.83
    camera_setup: bool = True
    setup_timeout_s: Annotated[Positive, Field(le=3600)] = 600
