"""What ``stimuli check`` asks of a set."""

from collections import Counter

from popout.settings.differences import differences
from popout.stimuli.catalogue import Catalogue
from popout.stimuli.manifest import MANIFEST, StimulusSet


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


def catalogue_changes(stimuli: StimulusSet, catalogue: Catalogue) -> list[str]:
    """Name the keys, the seed aside, that have been edited since the set was generated."""
    then = stimuli.source.get("catalogue")
    changed = differences(then, catalogue.model_dump(mode="json")) if then else []
    return [change.key for change in changed if change.key != "seed"]


def summary(stimuli: StimulusSet) -> str:
    tasks = Counter(entry.task for entry in stimuli.entries.values())
    width_px, height_px = stimuli.size_px
    return (
        f"Set {stimuli.id}: {tasks['free_viewing'] + tasks['search']} images "
        f"({tasks['free_viewing']} free viewing, {tasks['search']} search) and "
        f"{tasks['training']} for training, within {width_px} x {height_px} px at "
        f"{stimuli.px_per_deg:g} px/deg."
    )
