"""Runs of consecutive samples, each a start and an exclusive stop, worked on all at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
Codes = NDArray[np.uint8]


def runs(flags: Flags) -> tuple[Indices, Indices]:
    """Return the runs of true values.

    >>> runs(np.array([True, False, True, True]))
    (array([0, 2]), array([1, 4]))
    """
    padded = np.zeros(len(flags) + 2, bool)
    padded[1:-1] = flags
    edges = (padded[1:] != padded[:-1]).nonzero()[0]
    return edges[::2], edges[1::2]


def runs_of(indices: Indices) -> tuple[Indices, Indices]:
    """Return the runs of consecutive numbers among sorted indices."""
    return joined(indices, indices + 1, within=0)


def joined(start: Indices, stop: Indices, within: int) -> tuple[Indices, Indices]:
    """Join sorted runs that overlap or have at most ``within`` samples between them."""
    apart = np.ones(len(start) + 1, bool)
    np.greater(start[1:] - stop[:-1], within, out=apart[1:-1])
    return start[apart[:-1]], stop[apart[1:]]


def count_in(start: Indices, stop: Indices, marked: Indices) -> Indices:
    """Count the sorted indices ``marked`` in each run."""
    return marked.searchsorted(stop) - marked.searchsorted(start)


class Members:
    """Every index in some runs, none of them empty, to work on the values inside them.

    >>> inside = Members(np.array([1, 7]), np.array([3, 8]))
    >>> inside.index.tolist(), inside.sums(inside.index).tolist()
    ([1, 2, 7], [3, 7])
    """

    def __init__(self, start: Indices, stop: Indices) -> None:
        self._length = stop - start
        self._offset = self._length.cumsum() - self._length
        self.index: Indices = self.each(start - self._offset)
        self.index += np.arange(len(self.index))

    def each(self, per_run: NDArray[Any]) -> NDArray[Any]:
        return per_run.repeat(self._length)

    def sums(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.add.reduceat(values, self._offset)

    def peaks(self, values: Floats) -> Indices:
        """Return the index at which each run's values are highest."""
        highest = (values == self.each(np.maximum.reduceat(values, self._offset))).nonzero()[0]
        first: Indices = highest[highest.searchsorted(self._offset)]
        return self.index[first]


def paint(codes: Codes, start: Indices, stop: Indices, code: int | Codes) -> None:
    """Give the runs one code, or a code each."""
    if len(start):
        inside = Members(start, stop)
        codes[inside.index] = code if isinstance(code, int) else inside.each(code)
