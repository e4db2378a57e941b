"""Errors whose message is written for the user: what is wrong, and what to do."""


class PopoutError(Exception):
    """Shown as a plain message, without a traceback."""


class InputError(PopoutError, ValueError):
    """A file, setting or argument that cannot be used."""


class SetupError(PopoutError):
    """The study or the rig is not ready for what was asked."""


class TrackerError(PopoutError):
    """The tracker cannot be reached, or has stopped answering."""


class RecordError(PopoutError):
    """A recording cannot be written or read."""
