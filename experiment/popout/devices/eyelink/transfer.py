"""Copy an EDF from the Host PC."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from popout.devices.eyelink.library import failure


def receive_file(link: Any, name: str, folder: Path) -> None:
    """Leave the whole file in ``folder``, or nothing."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=folder.resolve()) as staging:
        # pylink hands the path to C as bytes, where Windows misreads accents. A bare name is safe.
        before = Path.cwd()
        os.chdir(staging)
        try:
            size = link.receiveDataFile(name, name)
        finally:
            os.chdir(before)
        files = list(Path(staging).iterdir())  # newer hosts send a video file along
        received = sum(path.stat().st_size for path in files)
        if not (0 < size <= received and Path(staging, name).is_file()):
            raise failure(f"fetch {name}", f"{received} of {max(size, 0)} bytes arrived")
        for path in sorted(files, key=lambda path: path.name == name):
            with path.open("r+b") as file:
                os.fsync(file.fileno())
            path.replace(folder / path.name)
