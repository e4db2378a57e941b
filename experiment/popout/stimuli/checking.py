"""What ``stimuli check`` asks of a set."""

import hashlib
import json
from collections import Counter
from typing import Any

from popout.errors import SetupError
from popout.files import write_whole
from popout.settings.differences import differences
from popout.settings.protocol import Protocol
from popout.stimuli.catalogue import load_catalogue
from popout.stimuli.manifest import MANIFEST, StimulusSet
from popout.study import StudyFolder

_MAX_LINES = 20
_ADOPTED = "adopted-stimuli.sha256"


def shortened(lines: list[str]) -> str:
    more = [f"... and {len(lines) - _MAX_LINES} more"] * (len(lines) > _MAX_LINES)
    return "\n".join([*lines[:_MAX_LINES], *more])


def faults(stimuli: StimulusSet) -> list[str]:
    """Name each file that is not as it was when the set was made."""
    edited = stimuli.source.get("id", stimuli.id) != stimuli.id
    return [f"{MANIFEST} has changed"] * edited + stimuli.problems()


def repair_advice(stimuli: StimulusSet) -> str:
    source = stimuli.source
    if source.get("made") != "generated":
        return f"Restore {stimuli.folder} from a backup, or make or import the stimuli again."
    return (
        f"Run `popout stimuli generate --seed {source.get('seed')} --rig {source.get('rig')}` to "
        "draw the same set again."
    )


def require_current(study: StudyFolder, stimuli: StimulusSet) -> None:
    """Refuse a drawn set whose catalogue has since been edited, the seed aside."""
    if not (drawn_from := stimuli.source.get("catalogue")):
        return
    now = _catalogue_now(study)
    changes = [str(change) for change in differences(drawn_from, now) if change.key != "seed"]
    adopted = study.scratch / _ADOPTED
    if changes and not (adopted.is_file() and adopted.read_text("utf-8") == _stamp(stimuli, now)):
        raise SetupError(
            f"The catalogue has changed since the images were drawn:\n{shortened(changes)}\n"
            "Run `popout stimuli generate`, or undo the change."
        )


def mark_adopted(study: StudyFolder, stimuli: StimulusSet) -> None:
    """A set that was drawn elsewhere, and chosen here, is current until the next edit."""
    write_whole(study.scratch / _ADOPTED, _stamp(stimuli, _catalogue_now(study)))


def _catalogue_now(study: StudyFolder) -> dict[str, Any]:
    return load_catalogue(study.catalogue_file).model_dump(mode="json")


def _stamp(stimuli: StimulusSet, catalogue: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps([stimuli.id, catalogue]).encode()).hexdigest()


def own_blocks(stimuli: StimulusSet, protocol: Protocol) -> list[str]:
    """Name a lab's own blocks as the protocol must spell them, and say what they lack."""
    entries = [entry for entry in stimuli.entries.values() if entry.block]
    sizes = Counter(entry.block for entry in entries)
    listed = [block for family in protocol.families for block in family]
    explained = {e.block for e in entries if e.slide} | {b.name for b in listed if b.text}
    searched = {entry.block for entry in entries if entry.task == "search"}
    lines = [f"Block {name}: {size} image{'s' * (size > 1)}." for name, size in sizes.items()]
    lines += [
        f"Nothing tells the participant what to find in block {name}. Give it a slide in the "
        "table, or a text under families in the protocol."
        for name in sizes
        if name in searched - explained
    ]
    lines += [
        f"The protocol's block {block.name} has no images. Correct its name, or remove it."
        for block in listed
        if block.type is None and block.name not in sizes
    ]
    return lines


def summary(stimuli: StimulusSet) -> str:
    tasks = Counter(entry.task for entry in stimuli.entries.values())
    width_px, height_px = stimuli.size_px
    return (
        f"Set {stimuli.id}: {tasks['free_viewing'] + tasks['search']} images "
        f"({tasks['free_viewing']} free viewing, {tasks['search']} search) and "
        f"{tasks['training']} for training, within {width_px} x {height_px} px at "
        f"{stimuli.px_per_deg:g} px/deg."
    )
