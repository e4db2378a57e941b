"""A file that is only ever appended to."""

import os
from pathlib import Path

from popout.errors import RecordError


class LogFile:
    """Unbuffered, so that a killed process loses nothing that it wrote.

    After one failed write it takes no more: a torn line must stay the last one.
    """

    def __init__(self, path: Path, mode: str) -> None:
        self.path = path
        self._file = path.open(mode, buffering=0)
        self.failure: RecordError | None = None

    def write(self, data: bytes) -> None:
        if self.failure:
            raise self.failure
        try:
            while data := data[self._file.write(data) :]:
                pass
        except OSError as error:
            raise self._fail(error) from error

    def sync(self) -> None:
        try:
            os.fsync(self._file.fileno())
        except OSError as error:
            raise self._fail(error) from error

    def close(self) -> None:
        self.failure = self.failure or RecordError(f"{self.path} is already closed.")
        self._file.close()

    def _fail(self, error: OSError) -> RecordError:
        self.failure = RecordError(
            f"Cannot write {self.path}: {error.strerror}. What was recorded so far is safe. "
            "If the disk is full, free some space. Then give the same command to continue."
        )
        return self.failure
