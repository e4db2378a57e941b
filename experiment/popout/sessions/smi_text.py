"""Samples from the text that SMI's IDF Converter or BeGaze exports."""

import re

import numpy as np

from popout.errors import InputError
from popout.gaze.samples import EYES
from popout.sessions.export_lines import Columns, Lines

SIGNATURE = re.compile(rb"^Time *([\t,;]) *Type *\1", re.MULTILINE | re.IGNORECASE)
EVENTS_SIGNATURE = re.compile(rb"^Table Header for \w", re.MULTILINE)
#: The first of these that the file has is the pupil.
_PUPILS = ("dia x [px]", "dia [px]", "pupil diameter [mm]", "mapped diameter [mm]")


def read_smi(lines: Lines) -> list[Columns]:
    """Return the samples under each header, since exports are often joined end to end."""
    headers = lines.matching(r"(?i)Time *[\t,;] *Type *[\t,;]")
    samples = np.setdiff1d(lines.numbered(), lines.matching(r"[^\t,;]*[\t,;] *MSG"), True)
    parts = []
    for header, rows in zip(
        headers, np.split(samples, samples.searchsorted(headers))[1:], strict=True
    ):
        text = lines.text(header).lower()
        separator = text.removeprefix("time").lstrip(" ")[0]
        places = _places([name.strip() for name in text.split(separator)])
        if len(places) == 1:
            raise lines.error(
                header,
                "there are no columns L POR X [px] and L POR Y [px], nor their like for R. "
                "Export the file again with the gaze position (point of regard).",
            )
        columns = dict(zip(places, lines.numbers(rows, [*places.values()], separator), strict=True))
        lines.check_times(columns["tracker_us"], rows)
        if (fractional := columns["tracker_us"] % 1 != 0).any():
            raise lines.error(
                rows[fractional.argmax()],
                "the time is not in whole microseconds. Export the file again.",
            )
        for eye in EYES:
            if f"{eye}_x_px" in columns:
                x_px, y_px = columns[f"{eye}_x_px"], columns[f"{eye}_y_px"]
                x_px[(x_px == 0) & (y_px == 0)] = np.nan
        parts.append(columns)
    if not any(len(part["tracker_us"]) for part in parts):
        raise InputError(f"{lines.path} holds no samples. Export it again with the raw data.")
    return parts


def _places(header: list[str]) -> dict[str, int]:
    """Say where each of our columns is. Gaze of both eyes together (B) stands for each eye."""
    places = {"tracker_us": 0}
    for eye in EYES:
        for side in eye[0], "b":
            x, y = f"{side} por x [px]", f"{side} por y [px]"
            if x in header and y in header:
                places |= {f"{eye}_x_px": header.index(x), f"{eye}_y_px": header.index(y)}
                if pupils := [name for p in _PUPILS if (name := f"{eye[0]} {p}") in header]:
                    places[f"{eye}_pupil"] = header.index(pupils[0])
                break
    return places
