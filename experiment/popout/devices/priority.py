"""Put the frame loop ahead of other programs, such as the console's browser."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

if sys.platform == "win32":
    _HIGH = psutil.HIGH_PRIORITY_CLASS
else:
    _HIGH = -15


@contextmanager
def raised_priority() -> Iterator[None]:
    """Windows lets everyone do this; elsewhere it takes a right that the user may not have.

    PsychoPy's ``rush`` asks Linux for a real-time policy, which can lock a PC up.
    """
    process = psutil.Process()
    before = process.nice()
    with suppress(psutil.AccessDenied):
        process.nice(_HIGH)
    try:
        yield
    finally:
        with suppress(psutil.AccessDenied):
            process.nice(before)
