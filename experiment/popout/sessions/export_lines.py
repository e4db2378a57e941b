"""The lines of a vendor's text export, parsed a column at a time."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from popout.errors import InputError

Columns = dict[str, NDArray[np.float64]]

_LINES_AT_ONCE = 50_000
_MISSING = pa.array([".", "", "-", "n/a"], pa.large_string())


class Lines:
    """Lines as bytes: messages between the samples may be in any encoding."""

    def __init__(self, data: bytes, path: Path) -> None:
        self.data, self.path = data, path
        self.torn = False
        raw = np.frombuffer(data, np.uint8)
        self._bounds = np.concatenate([[0], np.flatnonzero(raw[:-1] == ord("\n")) + 1, [len(raw)]])
        self._first_bytes = raw[self._bounds[:-1]]
        buffers = [None, pa.py_buffer(self._bounds), pa.py_buffer(data)]
        self._lines = pa.Array.from_buffers(pa.large_string(), len(self._first_bytes), buffers)

    def text(self, row: int) -> str:
        return self.data[self._bounds[row] : self._bounds[row + 1]].decode(errors="replace")

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {row + 1}: {problem}")

    def numbered(self) -> NDArray[np.intp]:
        """Return the rows that begin with a digit."""
        return np.flatnonzero((self._first_bytes >= ord("0")) & (self._first_bytes <= ord("9")))

    def matching(self, pattern: str) -> NDArray[np.intp]:
        """Return the rows that begin with a regular expression."""
        found = compute.match_substring_regex(
            self._lines.view(pa.large_binary()), f"^(?:{pattern})"
        )
        return np.flatnonzero(found.to_numpy(zero_copy_only=False))

    def numbers(
        self, rows: NDArray[np.intp], places: Sequence[int], separator: str | None = None
    ) -> NDArray[np.float64]:
        """Return an array for each place: the cells there, split at white space by default."""
        needed = max(places) + 1
        # With no line end, a row is known to be whole only if a cell follows those needed.
        if len(rows) and rows[-1] == len(self._lines) - 1 and not self.data.endswith(b"\n"):
            self.torn = len(self.text(rows[-1]).split(separator)) <= needed
            rows = rows[: len(rows) - self.torn]
        values = np.empty((len(places), len(rows)))
        for first in range(0, len(rows), _LINES_AT_ONCE):
            chunk = rows[first : first + _LINES_AT_ONCE]
            lines = self._lines.take(chunk)
            if separator:
                cells = compute.split_pattern(lines, separator, max_splits=needed)
            else:
                lines = compute.ascii_rtrim_whitespace(lines)
                cells = compute.ascii_split_whitespace(lines, max_splits=needed)
            short = compute.list_value_length(cells).to_numpy() < needed
            if short.any():
                raise self.error(
                    chunk[short.argmax()], "this sample is cut short. Remove the line."
                )
            for column, place in zip(values, places, strict=True):
                texts = compute.list_element(cells, place)
                column[first : first + len(chunk)] = self._parse(texts, chunk)
        return values

    def _parse(self, texts: pa.Array, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        texts = compute.ascii_trim_whitespace(texts)
        if b"," in texts.buffers()[2].to_pybytes():
            texts = compute.replace_substring(texts, ",", ".")
        texts = compute.if_else(compute.is_in(texts, _MISSING), None, texts)
        try:
            return np.asarray(texts.cast(pa.float64()))
        except (pa.ArrowInvalid, UnicodeDecodeError):
            if len(rows) == 1:
                cell = texts.view(pa.large_binary())[0].as_py()[:40].decode(errors="replace")
                problem = f"{cell!r} is not a number. Correct or remove the line."
                raise self.error(rows[0], problem) from None
        half = len(rows) // 2  # narrow the failure down to its line
        return np.append(
            self._parse(texts[:half], rows[:half]), self._parse(texts[half:], rows[half:])
        )

    def check_times(self, time_us: NDArray[np.float64], rows: NDArray[np.intp]) -> None:
        if not (usable := np.abs(time_us) < 2**53).all():
            raise self.error(rows[usable.argmin()], "this sample has no usable time. Remove it.")
