"""Read what iView X sends: samples and replies, one to a line."""

import re
from math import nan
from typing import NamedTuple

from popout.gaze.samples import Sample

#: What follows the time. We do not use %DY: it comes last so that a datagram cut short cannot
#: shorten a value that we use.
GAZE_TOKENS = "%ET %SX %SY %DX %DY"

_NUMBER = r"\s+([-+]?\d{1,5}(?:\.\d{0,20})?)"
_START = r"\s*ET_SPL\s+(\d{1,18})\s+"
_BOTH_EYES = re.compile(rf"{_START}[bB]{_NUMBER * 8}\s*", re.ASCII)
_ONE_EYE = re.compile(rf"{_START}([lrLR]){_NUMBER * 4}\s*", re.ASCII)
_REPLY = re.compile(r"\s*(ET_[A-Z]{3})(?:\s+(.*))?", re.ASCII)
_LOST = nan, nan, nan


class Reply(NamedTuple):
    name: str
    text: str

    def numbers(self, count: int) -> list[float] | None:
        """Return the arguments, if they are exactly ``count`` plain numbers."""
        match = re.fullmatch(_NUMBER * count, f" {self.text}", re.ASCII)
        return [float(number) for number in match.groups()] if match else None


def lines_of(datagram: bytes) -> list[str]:
    return [line for line in datagram.decode("latin-1").rstrip("\0").split("\n") if line]


def parse_line(line: str) -> Sample | Reply | None:
    """Return what a line holds, or None if it is garbled or in another stream format."""
    if match := _BOTH_EYES.fullmatch(line):
        time, left_x, right_x, left_y, right_y, left_pupil, right_pupil, _, _ = match.groups()
        return Sample(
            int(time), *_eye(left_x, left_y, left_pupil), *_eye(right_x, right_y, right_pupil)
        )
    if match := _ONE_EYE.fullmatch(line):
        time, side, x, y, pupil, _ = match.groups()
        if side in "lL":
            return Sample(int(time), *_eye(x, y, pupil), *_LOST)
        return Sample(int(time), *_LOST, *_eye(x, y, pupil))
    if (match := _REPLY.fullmatch(line)) and match[1] != "ET_SPL":
        return Reply(match[1], " ".join((match[2] or "").split()))
    return None


def _eye(x: str, y: str, pupil: str) -> tuple[float, float, float]:
    """Lost gaze is 0, 0. When iView X averages the eyes, only the diameter shows the loss."""
    values = x_px, y_px, diameter = float(x), float(y), float(pupil)
    return values if diameter > 0 and (x_px or y_px) else _LOST
