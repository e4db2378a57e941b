"""The study folder: where everything lives."""

import json
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from popout.errors import SetupError

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from popout.settings.protocol import Protocol
    from popout.settings.rig import Rig

TREES = ("recorded", "pilot", "simulated")
SESSIONS = ("training", "1", "2")
DEFAULT_FILES = (
    "stimuli/catalogue.yaml",
    "sessions/protocol.yaml",
    "calibration/smi-red.yaml",
    "calibration/eyelink.yaml",
    "calibration/mouse.yaml",
)


@dataclass(frozen=True)
class StudyFolder:
    root: Path

    @classmethod
    def open(cls, root: Path | str) -> "StudyFolder":
        study = cls(Path(root).resolve())
        if not study.protocol_file.is_file():
            around = [path for path in study.root.parents if cls(path).protocol_file.is_file()]
            fix = "Name one with --study, or make one with `popout init DIR`."
            raise SetupError(
                f"{study.root} is not a study folder: it has no sessions/protocol.yaml. "
                + (f"Go up to {around[0]}, which is one." if around else fix)
            )
        return study

    @classmethod
    def create(cls, root: Path) -> "StudyFolder":
        """Copy the default settings into ``root``. Files already there are kept."""
        package = Path(__file__).parent
        defaults = package / "defaults" if (package / "defaults").is_dir() else package.parents[1]
        for name in DEFAULT_FILES:
            if not (root / name).exists():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(defaults / name, root / name)
        return cls.open(root)

    @property
    def protocol_file(self) -> Path:
        return self.root / "sessions" / "protocol.yaml"

    @property
    def catalogue_file(self) -> Path:
        return self.root / "stimuli" / "catalogue.yaml"

    @property
    def generated(self) -> Path:
        return self.root / "stimuli" / "generated"

    @property
    def archive(self) -> Path:
        return self.root / "stimuli" / "archive"

    @property
    def monitor_records(self) -> Path:
        return self.root / "calibration" / "monitor"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def scratch(self) -> Path:
        """Locks and the operator's inbox. Nothing here is data."""
        return self.root / ".popout"

    def tree(self, data: str) -> Path:
        return self.root / "sessions" / data

    def results(self, data: str) -> Path:
        return self.root / "results" / data

    def protocol(self, overrides: Iterable[str] = ()) -> "Protocol":
        from popout.settings.protocol import Protocol
        from popout.settings.yaml_file import load_settings

        return load_settings(self.protocol_file, Protocol, overrides)

    def rig_files(self) -> dict[str, Path]:
        return {path.stem.lower(): path for path in sorted(self.root.glob("calibration/*.yaml"))}

    def rig(self, name: str | None = None, overrides: Iterable[str] = ()) -> "Rig":
        """Load a rig; with no name, the protocol's ``default_rig``."""
        from popout.settings.rig import Rig
        from popout.settings.yaml_file import load_settings

        name = (name or self.protocol().default_rig).lower()
        files = self.rig_files()
        if name not in files:
            raise SetupError(f"There is no calibration/{name}.yaml. Rigs: {', '.join(files)}.")
        return load_settings(files[name], Rig, overrides).model_copy(update={"name": name})

    def stimulus_sets_in_use(self) -> set[str]:
        """Return the ID of every stimulus set that some participant was enrolled with."""
        enrolments = self.root.glob("sessions/*/sub-*/participant.json")
        return {json.loads(path.read_bytes())["stimulus_set"] for path in enrolments}

    def lock(self, name: str) -> "BaseFileLock":
        """Return a lock that waits only a moment. The system frees it when its process dies."""
        from filelock import FileLock

        self.scratch.mkdir(exist_ok=True)
        return FileLock(self.scratch / f"{name}.lock", timeout=0.25)

    def running(self) -> list[tuple[str, str]]:
        """List the tree and lower-case ID of each participant who is being run right now."""
        from filelock import Timeout

        found = []
        for path in sorted(self.scratch.glob("run-*.lock")):
            try:
                with self.lock(path.stem).acquire(timeout=0):
                    pass
            except Timeout:
                _, data, participant = path.stem.split("-", 2)
                found.append((data, participant))
        return found
