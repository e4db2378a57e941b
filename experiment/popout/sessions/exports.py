"""Samples from a file, whether popout or a tracker's own software wrote it."""

import codecs
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from popout.errors import InputError
from popout.gaze.samples import EYES, Sample
from popout.sessions import eyelink_asc, smi_text
from popout.sessions.export_lines import Columns, Lines
from popout.sessions.gaze_log import COLUMNS, parse_gaze

MAX_MB = 4000
_SIGNATURE_WITHIN_BYTES = 200_000
#: Samples may arrive out of order by this much. A longer step back starts another recording.
_REORDERED_US = 1_000_000


def read_samples(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read a popout gaze file, an EyeLink ASC file or an SMI sample export.

    The columns are ``tracker_us`` (strictly rising) and, for ``left`` and ``right``, ``_x_px``,
    ``_y_px`` and ``_pupil`` (in the tracker's unit). Missing is NaN. A warning reports a torn
    last line, and samples left out because they contradict another of the same time.
    """
    path = Path(path)
    parts, torn = _parse(_read(path), path)
    if torn:
        warnings.warn(f"{path}: the last line is unfinished and was left out.", stacklevel=2)
    time_us = np.concatenate([part["tracker_us"] for part in parts]).astype(np.int64)
    values = np.full((len(Sample._fields) - 1, len(time_us)), np.nan)
    for column, name in zip(values, Sample._fields[1:], strict=True):
        first = 0
        for part in parts:
            size = len(part["tracker_us"])
            column[first : first + size] = part.get(name, np.nan)
            first += size
    for x_px, y_px, pupil in np.split(values, len(EYES)):
        lost = ~(np.isfinite(x_px) & np.isfinite(y_px))
        x_px[lost] = y_px[lost] = np.nan
        pupil[(pupil <= 0) | (pupil == np.inf)] = np.nan

    if (time_us[1:] <= time_us[:-1]).any():
        _refuse_overlap(time_us, path)
        unique_us, first_rows, twin = np.unique(time_us, return_index=True, return_inverse=True)
        kept = values[:, first_rows]
        same = np.isclose(values, kept[:, twin], rtol=0, atol=0, equal_nan=True).all(axis=0)
        if not same.all():
            warnings.warn(
                f"{path}: {(~same).sum()} of its samples repeat an earlier sample's time with "
                f"other values and were left out, the first at {time_us[same.argmin()]} us.",
                stacklevel=2,
            )
        time_us, values = unique_us, kept.reshape(len(values), -1)
    samples = pd.DataFrame(values.T, columns=Sample._fields[1:], copy=False)
    samples.insert(0, "tracker_us", time_us)
    return samples


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_MB * 1e6:
            raise InputError(f"{path} is larger than the limit of {MAX_MB} MB.")
        data = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    return data if b"\n" in data else data.replace(b"\r", b"\n")


def _parse(data: bytes, path: Path) -> tuple[list[Columns], bool]:
    head = data[:_SIGNATURE_WITHIN_BYTES]
    if head.startswith("\t".join(COLUMNS[:3]).encode()):
        gaze = parse_gaze(data, path)
        return [gaze.columns], gaze.torn
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"{path} is UTF-16 text. Save it again as UTF-8.")
    if head.startswith(b"SR_RESEARCH"):
        raise InputError(f"{path} is an EDF file. Convert it to text with edf2asc first.")
    for signature, read in [
        (smi_text.SIGNATURE, smi_text.read_smi),
        (eyelink_asc.SIGNATURE, eyelink_asc.read_asc),
    ]:
        if signature.search(head):
            lines = Lines(data, path)
            return read(lines), lines.torn
    if smi_text.EVENTS_SIGNATURE.search(head):
        raise InputError(
            f"{path} holds SMI's detected events, not samples. "
            "Export the raw data from BeGaze or the IDF Converter."
        )
    raise InputError(
        f"{path} is not a popout gaze file, an EyeLink ASC file with its START lines, or an SMI "
        "sample export (with the columns Time, Type, Trial...). Give it as the program wrote it."
    )


def _refuse_overlap(time_us: NDArray[Any], path: Path) -> None:
    """Sorting would shuffle two recordings that cover the same time into one."""
    starts = np.append(0, np.flatnonzero(np.diff(time_us) < -_REORDERED_US) + 1)
    first_us, last_us = np.minimum.reduceat(time_us, starts), np.maximum.reduceat(time_us, starts)
    order = first_us.argsort()
    if (overlaps := first_us[order[1:]] < last_us[order[:-1]]).any():
        start = max(starts[order[overlaps.argmax() :][:2]])
        raise InputError(
            f"{path}: at sample {start + 1} the time goes back from {time_us[start - 1]} to "
            f"{time_us[start]} us, so it holds more than one recording. Give each its own file."
        )
