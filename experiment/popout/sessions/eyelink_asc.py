"""Samples from the text that SR Research's edf2asc makes of an EDF file."""

import re

import numpy as np
from numpy.typing import NDArray

from popout.errors import InputError
from popout.gaze.samples import EYES, Sample
from popout.sessions.export_lines import Columns, Lines

SIGNATURE = re.compile(rb"^(\*\* CONVERTED FROM|START\s+\d|MSG\s+\d|SAMPLES\s+[A-Z])", re.MULTILINE)
_LOST_PX = 1e8


def read_asc(lines: Lines) -> list[Columns]:
    """Return the samples of each recording block; the eyes and the rate may differ between them."""
    samples, headings = lines.numbered(), lines.matching(r"(START|SAMPLES)\s")
    before_any, *blocks = np.split(samples, samples.searchsorted(headings))
    if len(before_any):
        raise lines.error(
            before_any[0],
            "no START line before this sample says which eye it is of. "
            "Run edf2asc again with its default options.",
        )
    if not len(samples):
        raise InputError(
            f"{lines.path} holds no samples. Run edf2asc again without -e or -ns, "
            "on a file that was recorded with samples."
        )
    return [
        _read_block(lines, heading, rows)
        for heading, rows in zip(headings, blocks, strict=True)
        if len(rows)
    ]


def _read_block(lines: Lines, heading: int, rows: NDArray[np.intp]) -> Columns:
    words = lines.text(heading).split()
    eyes = [eye for eye in EYES if eye.upper() in words]
    if not eyes:
        raise lines.error(heading, "this names neither LEFT nor RIGHT. Run edf2asc again.")
    if words[0] == "SAMPLES" and "GAZE" not in words:
        raise lines.error(
            heading, "these samples are not screen positions. Run edf2asc again with -sg."
        )
    names = [name for name in Sample._fields if name.split("_")[0] in eyes]
    time_ms, *values = lines.numbers(rows, range(1 + len(names)))
    lines.check_times(time_ms, rows)
    time_us = np.rint(time_ms * 1000)
    if any(re.fullmatch(r"2000([.,]0*)?", word) for word in words[2:]):
        _restore_half_milliseconds(time_us)
    columns = {"tracker_us": time_us}
    for name, column in zip(names, values, strict=True):
        columns[name] = np.where(np.abs(column) < _LOST_PX, column, np.nan)
    return columns


def _restore_half_milliseconds(time_us: NDArray[np.float64]) -> None:
    """Without ``-ftime``, a 2000 Hz file gives each whole millisecond twice."""
    if (time_us % 1000).any():
        return
    intervals_us = np.diff(time_us)
    if intervals_us[:2].tolist() == [1000, 0]:  # the block began on a half
        time_us[0] += 500
    time_us[1:][intervals_us == 0] += 500
