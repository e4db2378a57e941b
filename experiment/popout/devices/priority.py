"""Put the frame loop ahead of other programs, such as the console's browser."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil


@contextmanager
def raised_priority() -> Iterator[None]:
    """Windows lets everyone do this; elsewhere it takes a right that the user may not have.

    PsychoPy's ``rush`` asks Linux for a real-time policy, which can lock a PC up.
    """
    process = psutil.Process()
    before = process.nice()
    with suppress(psutil.AccessDenied):
        process.nice(psutil.HIGH_PRIORITY_CLASS if sys.platform == "win32" else -15)
    try:
        yield
    finally:
        with suppress(psutil.AccessDenied):
            process.nice(before)
