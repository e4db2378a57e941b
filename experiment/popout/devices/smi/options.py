"""The ``options`` group of an SMI rig."""

from ipaddress import IPv4Address
from pathlib import PureWindowsPath
from typing import Annotated

from pydantic import Field, field_validator

from popout.settings.fields import Positive, Settings, Whole

Port = Annotated[Whole, Field(ge=1, le=65535)]


class SmiOptions(Settings):
    address: IPv4Address = IPv4Address("127.0.0.1")
    command_port: Port = 4444
    listen_port: Port = 5555
    save_folder: str = "C:/popout-data"
    calibration_points: Whole = 9
    check_level: Annotated[Whole, Field(ge=0, le=3)] = 2
    native_validation: bool = True
    reply_timeout_s: Annotated[Positive, Field(le=60)] = 3
    point_timeout_s: Annotated[Positive, Field(le=600)] = 20

    @field_validator("calibration_points")
    @classmethod
    def _offered_by_iview_x(cls, points: int) -> int:
        if points not in (2, 5, 9, 13):
            raise ValueError("iView X calibrates with 2, 5, 9 or 13 points")
        return points

    @field_validator("save_folder")
    @classmethod
    def _fits_in_a_command(cls, folder: str) -> str:
        plain = folder.isascii() and folder.isprintable() and not set(folder) & set('"<>|?*')
        if not (plain and len(folder) <= 120 and PureWindowsPath(folder).is_absolute()):
            raise ValueError(
                "it should be a whole path on the iView X PC, such as D:/gaze, "
                "of at most 120 characters, with no accents or quotes"
            )
        return folder
