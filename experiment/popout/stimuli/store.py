"""Put a new set in the place of the current one, without losing a set that matters."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from filelock import Timeout

from popout.errors import PopoutError, SetupError
from popout.stimuli.contact_sheet import CONTACT_SHEET
from popout.stimuli.manifest import ITEMS, MANIFEST, SOURCE, StimulusSet
from popout.study import StudyFolder

_OWN_FILES = {MANIFEST, ITEMS, SOURCE, CONTACT_SHEET, ".DS_Store", "Thumbs.db"}


def install(study: StudyFolder, build: Callable[[Path], None]) -> StimulusSet:
    """Have ``build`` fill a hidden folder, then make that the study's current set."""
    fresh, spent = (study.generated.with_name(name) for name in (".building", ".replaced"))
    try:
        held = study.lock("stimuli").acquire()
    except Timeout:
        raise SetupError("Another popout is making the stimuli. Wait until it ends.") from None
    with held:
        _refuse_while_running(study)
        _clear_up(study, fresh, spent)  # what a killed command left
        try:
            build(fresh)
            new = StimulusSet.read(fresh)
            _refuse_while_running(study)
            _set_damaged_copy_aside(study, new.id)
            if study.generated.exists():
                place = _archive_place(study, new.id) or spent
                place.parent.mkdir(exist_ok=True)
                study.generated.rename(place)
            fresh.rename(study.generated)
        finally:
            _clear_up(study, fresh, spent)
    return StimulusSet(study.generated, new.entries)


def _refuse_while_running(study: StudyFolder) -> None:
    if running := study.running():
        raise SetupError(
            f"Participant {running[0][1]} is being run, so the stimuli cannot be replaced. "
            "Try again when that session has ended."
        )


def _clear_up(study: StudyFolder, fresh: Path, spent: Path) -> None:
    if spent.exists() and not study.generated.exists():  # the swap stopped half-way
        spent.rename(study.generated)
    for folder in (fresh, spent):
        if folder.is_symlink():
            folder.unlink()
        elif folder.exists():
            shutil.rmtree(folder)


def _aside(study: StudyFolder, name: str) -> Path:
    return study.archive / f"{name}-{datetime.now():%Y-%m-%d_%H%M%S_%f}"


def _set_damaged_copy_aside(study: StudyFolder, set_id: str) -> None:
    """Keep a damaged copy in the archive from hiding a whole set of the same ID."""
    copy = study.archive / set_id
    if copy.exists() and not _is_whole(copy, set_id):
        copy.rename(_aside(study, set_id))


def _is_whole(folder: Path, set_id: str) -> bool:
    with suppress(PopoutError):
        found = StimulusSet.read(folder)
        return found.id == set_id and not found.problems()
    return False


def _archive_place(study: StudyFolder, new_id: str) -> Path | None:
    """Return where the current set must be kept, or None if nothing is lost with it."""
    files = [path for path in study.generated.rglob("*") if not path.is_dir()]
    try:
        old = StimulusSet.read(study.generated)
    except PopoutError:
        return _aside(study, "unreadable") if files else None
    whole = not old.problems()
    untouched = (
        whole
        and old.source.get("id") == old.id
        and all(
            path.name in _OWN_FILES or path.relative_to(old.folder).as_posix() in old.hashes
            for path in files
        )
    )
    if whole:
        _set_damaged_copy_aside(study, old.id)
    if old.id == new_id or (study.archive / old.id).exists():
        return None if untouched else _aside(study, old.id)
    if untouched and old.source.get("made") == "generated" and not _may_be_in_use(study, old.id):
        return None
    return study.archive / old.id


def _may_be_in_use(study: StudyFolder, set_id: str) -> bool:
    try:
        return set_id in study.stimulus_sets_in_use()
    except (OSError, ValueError, LookupError, TypeError):  # a damaged enrolment could name it
        return True
