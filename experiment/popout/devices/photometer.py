"""Photometers, through the drivers in PsychoPy's plug-ins."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, NamedTuple

from popout.errors import InputError, SetupError


class _Driver(NamedTuple):
    package: str
    module: str
    class_name: str


_CS100A = _Driver("psychopy-minolta", "psychopy_minolta.minolta", "CS100A")
_LS100 = _Driver("psychopy-minolta", "psychopy_minolta.minolta", "LS100")
_PR655 = _Driver("psychopy-photoresearch", "psychopy_photoresearch.pr", "PR655")
_S470 = _Driver("psychopy-gammasci", "psychopy_gammasci.gammasci", "S470")
_COLORCAL = _Driver("psychopy-crs", "psychopy_crs.colorcal", "ColorCAL")
DRIVERS = {
    "cs100a": _CS100A,
    "ls100": _LS100,
    "ls110": _LS100,
    "pr655": _PR655,
    "pr670": _PR655,
    "s470": _S470,
    "colorcal": _COLORCAL,
}
_FIX = "Check its cable, battery and remote mode, and that no other program has the port."


class Light(NamedTuple):
    luminance_cd_m2: float
    xy: tuple[float, float] | None  # only from a meter that measures colour


class Photometer:
    def __init__(self, device: Any, name: str):
        self._device, self.name = device, name

    def read(self) -> Light:
        try:
            luminance_cd_m2 = float(self._device.getLum())
        except Exception as error:  # the drivers pass on whatever a bad reply causes
            raise SetupError(f"The {self.name} gave no reading ({error!r}). {_FIX}") from error
        # For a failure Minolta's drivers return -1, and the ColorCAL's clears ``ok``.
        if not (-1 < luminance_cd_m2 < math.inf and getattr(self._device, "ok", True)):
            raise SetupError(f"The {self.name} gave no reading. {_FIX}")
        xy = getattr(self._device, "lastXY", None)
        return Light(luminance_cd_m2, (xy[0], xy[1]) if xy else None)


@contextmanager
def open_photometer(model: str, port: str) -> Iterator[Photometer]:
    driver = DRIVERS.get(model.lower().replace("-", ""))
    if driver is None:
        raise InputError(f"There is no photometer {model!r}. Use one of {', '.join(DRIVERS)}.")
    name = f"{model.upper()} on {port}"
    try:
        device_class = getattr(import_module(driver.module), driver.class_name)
    except ImportError:
        raise SetupError(
            f"PsychoPy's driver for the {model.upper()} is not installed. "
            f"Run `pip install {driver.package}`."
        ) from None
    try:
        device = device_class(port)
    except Exception as error:
        raise SetupError(f"Cannot open the {name} ({error!r}). {_FIX}") from error
    try:
        if not device.OK:
            raise SetupError(f"The {name} does not answer. {_FIX}")
        yield Photometer(device, name)
    finally:
        if driver is _PR655 and device.OK:
            with suppress(OSError):  # a pulled cable must not hide the error that it caused
                device.endRemoteMode()
        if device.com:
            device.com.close()
