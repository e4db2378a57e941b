"""What suits a command that computes, writes its results and ends."""

import atexit
import gc

_NEW_OBJECTS = 500_000


def collect_rarely() -> None:
    """Call before the imports. Libraries and figures make many objects and little garbage."""
    gc.set_threshold(_NEW_OBJECTS)
    atexit.register(gc.freeze)  # or the interpreter searches them all once more as it ends
