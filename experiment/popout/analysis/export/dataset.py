"""The whole dataset: what it says of itself, its participants and its stimuli."""

import hashlib
import os
import re
import shutil
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from popout.analysis.export import maps
from popout.analysis.export.recordings import write_session, write_sidecar, write_text
from popout.analysis.images import images_of
from popout.analysis.study import Study, load_study
from popout.errors import InputError, SetupError
from popout.gaze.detection import PRESETS
from popout.sessions.ids import known_ids
from popout.stimuli.manifest import StimulusSet
from popout.study import StudyFolder
from popout.tables import format_rows

BIDS_VERSION = "1.11.1"
_UNFINISHED = "unfinished-export"
_WORKERS = min(4, os.cpu_count() or 1)
_SIMULATED = (
    "SIMULATED GAZE. It comes from a program or a mouse, not from an eye tracker, and is no "
    "evidence about people."
)
_PARTICIPANT_COLUMNS = {
    "vision": "The correction worn: none, glasses, contacts or other.",
    "sessions_completed": "The sessions that were run to their end.",
    "simulated": "Whether the gaze comes from a program or a mouse.",
}


class Exported(NamedTuple):
    participants: int
    sessions: int
    maps: int
    simulated: bool


def export_study(folder: StudyFolder, data: str, target: Path, detector: str) -> Exported:
    """Write one tree of recordings into ``target``, which must be new or empty."""
    _check_target(folder, target)
    labels = _labels(folder, data)
    study = load_study(folder.root, data, detector)
    with _whole_or_absent(target) as root, threadpool_limits(1, "blas"):
        names, stim_files = _copy_stimuli(study, root)
        shown = maps.viewings(study, names, labels)
        derived = root / "derivatives" / "saliency"
        maps.write_index(derived, shown)
        session = partial(write_session, root=root, detector=detector, simulated=study.simulated)
        _run_all(
            [
                partial(
                    session,
                    record,
                    label=labels[record.participant.id],
                    stim_files=stim_files[record.header["stimulus_set"]],
                )
                for record in study.records
            ]
            + [partial(maps.write_maps, derived, viewing) for viewing in shown]
        )
        people = _write_participants(study, root, labels)
        if not people:
            raise SetupError(f"No gaze has been recorded in {folder.tree(data)} yet.")
        _describe(study, root, derived)
        return Exported(people, len(list(root.glob("sub-*/ses-*"))), len(shown), study.simulated)


def _check_target(folder: StudyFolder, target: Path) -> None:
    for own in ("sessions", "stimuli"):
        if target.resolve().is_relative_to((folder.root / own).resolve()):
            raise InputError(f"{target} is inside the study's {own} folder. Name another place.")
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(
            f"{target} is not an empty folder. An export never overwrites or adds to files, so "
            "that nobody who withdrew stays in it. Name a new folder, or delete this one first."
        )


def _labels(folder: StudyFolder, data: str) -> dict[str, str]:
    """Map each ID to its BIDS label, which has only letters and digits."""
    labels = {name: re.sub("[^A-Za-z0-9]", "", name) for name in known_ids(folder, data)}
    owners: dict[str, str] = {}
    for name, label in labels.items():
        if (other := owners.setdefault(label.lower(), name)) != name:
            raise SetupError(
                f"{other} and {name} would both be sub-{label}, since BIDS allows only letters "
                f"and digits. Move one of them out of {folder.tree(data)}."
            )
    return labels


@contextmanager
def _whole_or_absent(target: Path) -> Iterator[Path]:
    """Build in a subfolder, so that even a killed export cannot be taken for a dataset."""
    root, made = target / _UNFINISHED, not target.exists()
    root.mkdir(parents=True)
    try:
        yield root
    except BaseException:
        shutil.rmtree(target if made else root, ignore_errors=True)
        raise
    for path in sorted(root.iterdir(), key=lambda path: path.name == "dataset_description.json"):
        path.rename(target / path.name)
    root.rmdir()


def _run_all(jobs: list[partial[None]]) -> None:
    """Threads are enough: formatting, compressing and blurring all let go of the interpreter."""
    pool = ThreadPoolExecutor(_WORKERS)
    try:
        futures = [pool.submit(job) for job in jobs]
        for future in tqdm(futures, "Exporting", unit="part", disable=None, delay=1, leave=False):
            future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _copy_stimuli(study: Study, root: Path) -> tuple[dict[str, str], dict[str, dict[str, str]]]:
    """Return each image's file name without its ending, and each set's ``stim_file`` by ID."""
    set_ids = sorted({record.header["stimulus_set"] for record in study.records})
    sets = [StimulusSet.find(study.folder, set_id) for set_id in set_ids]
    for stimuli in sets:
        if problems := stimuli.problems():
            raise SetupError(f"In {stimuli.folder}, {problems[0]}. Restore it from a backup.")
    images = images_of(sets)
    names = _file_names({image.name for image in images.values()})
    shown = {(r.header["stimulus_set"], t.stimulus) for r in study.records for t in r.trials}
    stim_files: dict[str, dict[str, str]] = {set_id: {} for set_id in set_ids}
    for set_id, stimulus in sorted(shown):
        image = images[set_id, stimulus]
        name = stim_files[set_id][stimulus] = names[image.name] + image.path.suffix.lower()
        (root / "stimuli").mkdir(exist_ok=True)
        shutil.copyfile(image.path, root / "stimuli" / name)
    return names, stim_files


def _file_names(names: Iterable[str]) -> dict[str, str]:
    """Keep to the characters that BIDS allows, and keep names apart on any file system.

    >>> list(_file_names(["bars-1", "café/2", "caf?/2"]).values())
    ['bars-1', 'caf-2-b431c73d', 'caf-2-87353c6d']
    """
    plain = {name: re.sub("[^A-Za-z0-9_]+", "-", name).strip("-")[:100] for name in names}
    uses = Counter(text.lower() for text in plain.values())
    return {
        name: text
        if text and uses[text.lower()] == 1
        else f"{text or 'image'}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        for name, text in plain.items()
    }


def _write_participants(study: Study, root: Path, labels: dict[str, str]) -> int:
    rows = []
    for person in dict.fromkeys(record.participant for record in study.records):
        subject = f"sub-{labels[person.id]}"
        if (root / subject).is_dir():
            done = [r.session for r in study.records if r.participant == person and r.completed]
            vision = person.enrolment.get("vision")
            rows.append((subject, vision, " ".join(done) or None, study.simulated))
    header = ("participant_id", *_PARTICIPANT_COLUMNS)
    write_text(root / "participants.tsv", format_rows([header, *rows], "\t"))
    about = {name: {"Description": text} for name, text in _PARTICIPANT_COLUMNS.items()}
    write_sidecar(root / "participants.json", about)
    return len(rows)


def _describe(study: Study, root: Path, derived: Path) -> None:
    """The maps get a README only: a description would claim that their layout is BIDS's."""
    kind = "simulated gaze" if study.simulated else f"{study.data} data"
    name = f"Eye movements in free viewing and visual search ({kind})"
    description = {
        "Name": name,
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "popout", "Version": version("popout")}],
    }
    write_sidecar(root / "dataset_description.json", description)
    for folder, source in ((root, "dataset_readme.txt"), (derived, "maps_readme.txt")):
        paragraphs = [
            name,
            *([_SIMULATED] if study.simulated else []),
            Path(__file__).with_name(source).read_text(encoding="utf-8").strip(),
            textwrap.fill(PRESETS[study.detector].description, 100),
        ]
        write_text(folder / "README", "\n\n".join(paragraphs) + "\n")
