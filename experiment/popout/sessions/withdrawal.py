"""Remove a participant: their record, every result made from it, and their traces."""

import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import Timeout

from popout.errors import SetupError
from popout.files import write_whole
from popout.sessions.event_log import parse_event
from popout.sessions.ids import retired_file, retired_ids, spelling
from popout.sessions.participant import Participant
from popout.study import StudyFolder


@dataclass(frozen=True)
class Withdrawal:
    """Making one deletes nothing; `carry_out` does."""

    study: StudyFolder
    person: Participant

    @classmethod
    def plan(cls, study: StudyFolder, data: str, typed: str) -> "Withdrawal":
        """An ID that is already retired is found too, so that its withdrawal can be finished."""
        name = spelling(study, data, typed)
        plan = cls(study, Participant.at(study, data, name))
        if (data, name.lower()) in study.running():
            raise plan._still_running()
        return plan

    @property
    def retired(self) -> bool:
        return self.person.id.lower() in map(str.lower, retired_ids(self.study, self.person.data))

    def paths(self) -> list[Path]:
        """Every result pools its tree, so all of them go. The record goes last."""
        results = sorted(self.study.results(self.person.data).glob("*"))
        if self.retired and not self.person.folder.exists():
            results = []  # they went before the record did, so these were made without it
        record = [self.person.folder] if self.person.folder.exists() else []
        return [*results, *self._traces(), *record]

    def listing(self) -> list[str]:
        lines = []
        for path in self.paths():
            name = path.relative_to(self.study.root).as_posix()
            if path.is_symlink():
                followed = path == self.person.folder
                name += f" and {path.resolve()}" if followed else " (only the link)"
            elif path.is_dir():
                sizes = [file.stat().st_size for file in path.rglob("*") if file.is_file()]
                files = "1 file" if len(sizes) == 1 else f"{len(sizes)} files"
                name += f"/ ({files}, {sum(sizes) / 1e6:.1f} MB)"
            lines.append(name)
        return lines

    def reminders(self) -> list[str]:
        """What popout cannot reach. Ask before `carry_out`, which deletes the file names."""
        logs = (path.read_bytes() for path in sorted(self.person.folder.glob("*/events.jsonl")))
        lines = (line for log in logs for line in log.split(b"\n") if b"tracker_file_" in line)
        files = {
            event["name"]: str(event.get("location", event["name"]))
            for event in map(parse_event, lines)
            if event and event["event"].startswith("tracker_file_") and "name" in event
        }
        folder = self.person.folder.name
        return [
            "Exports: delete each one whole, and export again. Its maps and scanpaths hold "
            "this gaze too.",
            f"Backups and copies: delete {folder}, and reports and tables made before today.",
            *([f"The tracker's PC: delete {', '.join(files.values())}."] if files else []),
        ]

    def carry_out(self) -> None:
        """The ID is retired first, so it stays unusable even if this is cut short."""
        study, person = self.study, self.person
        try:
            held = study.lock(person.lock_name).acquire()
        except Timeout:
            raise self._still_running() from None
        with held:
            paths = self.paths()
            if not self.retired:
                with study.lock("withdrawn").acquire(timeout=10):
                    names = [*retired_ids(study, person.data), person.id]
                    write_whole(retired_file(study, person.data), "\n".join(names) + "\n")
            for path in paths:
                if path == person.folder and path.is_symlink():
                    _delete(path.resolve())
                _delete(path)
        with suppress(OSError):  # on Windows, while `status` looks at it
            (study.scratch / f"{person.lock_name}.lock").unlink()

    def _traces(self) -> list[Path]:
        """Find the logs and scratch files that name the participant, in their name or text."""
        study, person = self.study, self.person
        leads = ["sub-", f"{person.data}-", "participant[= ]+", r"withdraw (?:--\S+ (?:\S+ )?)*"]
        leads += [] if person.id.isdigit() else [r"(?<![\w-])"]  # a bare number is seldom an ID
        name = re.escape(person.id)
        mention = re.compile(rf"(?:{'|'.join(leads)}){name}(?:_ses-|(?![\w-]))".encode(), re.I)

        def names_them(path: Path) -> bool:
            if path.suffix in (".lock", ".inbox"):  # anyone else's may be in use
                return path.name == f"{person.lock_name}.inbox"
            return bool(mention.search(os.fsencode(path.stem)) or mention.search(path.read_bytes()))

        candidates = [*study.logs.rglob("*"), *study.scratch.rglob("*")]
        return sorted(path for path in candidates if path.is_file() and names_them(path))

    def _still_running(self) -> SetupError:
        return SetupError(f"{self.person.id} is being run. Stop the session, then withdraw them.")


def _delete(path: Path) -> None:
    try:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise SetupError(
            f"Cannot delete {path}: {error.strerror}. Close any program that has it open, "
            "then withdraw the same ID again to finish."
        ) from None
