"""The raw gaze files, ``gaze/0001.tsv`` and onwards."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from popout.errors import RecordError
from popout.gaze.samples import DECIMALS, Sample
from popout.sessions.log_file import LogFile

if TYPE_CHECKING:
    from numpy.typing import NDArray

COLUMNS = ("seq", "frame", "tracker_us", "host_us", *Sample._fields[1:])
HEADER = ("\t".join(COLUMNS) + "\n").encode()
_LINE = b"%d\t%d\t%d\t%d" + b"\t%%.%df" % DECIMALS * 6 + b"\n"


class Seal(NamedTuple):
    """The checksum of a gaze file's first bytes, by which ``verify`` sees any later change."""

    file: str
    size: int
    crc32: int


class GazeWriter:
    def __init__(self, path: Path, next_seq: int) -> None:
        self.name = path.name
        self.next_seq = next_seq
        self.file = LogFile(path, "xb")
        self._size = self._crc32 = 0
        self._latest = HEADER
        self.file.write(HEADER)

    def append(self, samples: Sequence[Sample], frame: int, host_us: int) -> None:
        seq, lines = self.next_seq, []
        for tracker_us, left_x, left_y, left_pupil, right_x, right_y, right_pupil in samples:
            eyes = left_x, left_y, left_pupil, right_x, right_y, right_pupil
            lines.append(_LINE % ((seq, frame, tracker_us, host_us) + eyes))  # noqa: RUF005
            seq += 1
        data = b"".join(lines).replace(b"nan", b"n/a")
        self.file.write(data)
        self._size += len(self._latest)
        self._crc32 = zlib.crc32(self._latest, self._crc32)
        self._latest, self.next_seq = data, seq

    @property
    def seal(self) -> Seal:
        """It leaves out the latest write, so that a torn last line breaks no seal."""
        return Seal(self.name, self._size, self._crc32)

    def ending(self) -> dict[str, Any]:
        """Return a seal of all but the last line, and that line unless a write failed."""
        if self.file.failure:
            return {"seal": self.seal, "last_line": None}
        start = self._latest.rfind(b"\n", 0, -1) + 1
        seal = Seal(self.name, self._size + start, zlib.crc32(self._latest[:start], self._crc32))
        return {"seal": seal, "last_line": self._latest[start:].decode()}


class Gaze(NamedTuple):
    """Samples in the order of their arrival. Missing is NaN."""

    columns: dict[str, "NDArray[Any]"]
    torn: bool  # an unfinished last line was dropped


def read_gaze(path: Path) -> Gaze:
    return parse_gaze(path.read_bytes(), path)


def parse_gaze(data: bytes, path: Path) -> Gaze:
    """Parse a whole file. To parse a later part of one, put ``HEADER`` before it."""
    import pyarrow as pa
    from pyarrow import csv

    end = data.rfind(b"\n") + 1
    types = {name: pa.int64() if name in COLUMNS[:4] else pa.float64() for name in COLUMNS}
    try:
        table = csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[:end] if end else HEADER),
            csv.ReadOptions(use_threads=end > 4_000_000),
            csv.ParseOptions(delimiter="\t", quote_char=False),
            csv.ConvertOptions(column_types=types, include_columns=COLUMNS, null_values=["n/a"]),
        )
    except pa.ArrowException as error:
        raise RecordError(f"{path} is damaged: {str(error)[:200]}") from None
    if any(table[name].null_count for name in COLUMNS[:4]):
        raise RecordError(f"{path} is damaged: a sample has no number or no time.")
    return Gaze({name: table[name].to_numpy() for name in COLUMNS}, end < len(data))


def last_sample(path: Path) -> tuple[int, int] | None:
    """Return ``seq`` and ``frame`` of the last whole line."""
    for line in reversed(path.read_bytes().split(b"\n")[1:-1]):
        cells = line.split(b"\t")
        if len(cells) == len(COLUMNS) and cells[0].isdigit() and cells[1].isdigit():
            return int(cells[0]), int(cells[1])
    return None
