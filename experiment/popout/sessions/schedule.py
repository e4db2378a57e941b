"""Draw the order of one participant's blocks and trials."""

import random
from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from popout.errors import SetupError
from popout.settings.protocol import Block, Protocol, Subset
from popout.stimuli.manifest import Entry, StimulusSet


@dataclass(frozen=True)
class PlannedBlock:
    name: str
    task: str  # free_viewing, search or training
    text: str
    stimuli: tuple[str, ...]


Schedule = dict[str, list[PlannedBlock]]


def draw_schedule(protocol: Protocol, stimuli: StimulusSet, participant: str) -> Schedule:
    """Give session 1 one block of every family and session 2 the rest; leave out empty ones."""
    rng = random.Random(f"{protocol.seed}/{participant.lower()}")
    limit = protocol.subset.trials_per_block
    first: list[PlannedBlock] = []
    second: list[PlannedBlock] = []
    for family in _families(protocol, stimuli):
        blocks = [
            replace(block, stimuli=tuple(rng.sample(block.stimuli, len(block.stimuli))[:limit]))
            for block in rng.sample(family, len(family))
        ]
        first += blocks[:1]
        second += blocks[1:]
    if not first:
        raise SetupError("No image is in any block. Check families and subset in the protocol.")
    rng.shuffle(first)
    rng.shuffle(second)
    searches = any(block.task == "search" for block in first + second)
    training = _training(protocol, stimuli, rng) if searches else []
    sessions = {"training": training, "1": first, "2": second}
    return {name: blocks for name, blocks in sessions.items() if blocks}


def _families(protocol: Protocol, stimuli: StimulusSet) -> list[list[PlannedBlock]]:
    entries = [entry for _, entry in sorted(stimuli.entries.items()) if entry.task != "training"]
    named = {block.name for family in protocol.families for block in family}
    own = sorted({entry.block for entry in entries if entry.block} - named)
    wanted = [*protocol.families, *([Block.model_construct(name=name)] for name in own)]
    filled = {b.name for family in wanted for b in family if _plan(b, entries, Subset())}
    _check_subset(protocol.subset, filled, entries)
    untyped = {block.name for family in protocol.families for block in family if not block.type}
    if own and (stray := sorted(untyped - filled)):
        raise SetupError(
            f"Block {stray[0]} of the protocol has no type and no images. "
            f"Your images' other blocks are: {', '.join(own)}."
        )
    _check_subtypes([block for family in protocol.families for block in family], entries)
    families = [
        [planned for block in family for planned in _plan(block, entries, protocol.subset)]
        for family in wanted
    ]
    uses = Counter(key for family in families for block in family for key in block.stimuli)
    if twice := [key for key, count in uses.items() if count > 1]:
        raise SetupError(f"{twice[0]} is in two blocks of the protocol. Give each image one block.")
    return families


def _check_subset(subset: Subset, blocks: set[str], entries: list[Entry]) -> None:
    types = sorted({entry.type for entry in entries})
    if unknown := [str(number) for number in subset.types if number not in types]:
        raise SetupError(f"There is no type {unknown[0]}. Types: {', '.join(map(str, types))}.")
    if unknown := [name for name in subset.blocks if name not in blocks]:
        raise SetupError(f"There is no block {unknown[0]}. Blocks: {', '.join(sorted(blocks))}.")


def _check_subtypes(blocks: list[Block], entries: list[Entry]) -> None:
    """An imported set may lack a subtype. It is a slip if images are left over as well."""
    for block in blocks:
        present = {entry.subtype for entry in entries if entry.type == block.type}
        named = {name for other in blocks if other.type == block.type for name in other.subtypes}
        if (unknown := sorted(set(block.subtypes) - present)) and present - named:
            raise SetupError(
                f"Block {block.name} of the protocol names a subtype {unknown[0]}, which the "
                f"stimuli lack. Use: {', '.join(sorted(present))}."
            )


def _plan(block: Block, entries: list[Entry], subset: Subset) -> list[PlannedBlock]:
    """Return the block's images, as two blocks if some are viewed and some searched."""
    members = [e for e in entries if (e.block == block.name if e.block else e.type == block.type)]
    by_task: dict[str, list[str]] = {}
    for entry in members:
        if (
            (not block.subtypes or entry.subtype in block.subtypes)
            and (not subset.types or entry.type in subset.types)
            and (not subset.blocks or block.name in subset.blocks)
        ):
            by_task.setdefault(block.task or entry.task, []).append(entry.id)
    return [
        PlannedBlock(
            block.name if len(by_task) == 1 else f"{block.name}-{task}",
            task,
            block.text if task == "search" else "",
            tuple(keys),
        )
        for task, keys in by_task.items()
    ]


def _training(protocol: Protocol, stimuli: StimulusSet, rng: random.Random) -> list[PlannedBlock]:
    """A shortened training still has an image with a target and one without."""
    entries = [entry for _, entry in sorted(stimuli.entries.items()) if entry.task == "training"]
    rng.shuffle(entries)
    present = [entry.id for entry in entries if entry.target_box]
    absent = [entry.id for entry in entries if not entry.target_box]
    limit = protocol.subset.trials_per_block
    keys = [key for key in chain(*zip_longest(present, absent)) if key][: limit and max(limit, 2)]
    rng.shuffle(keys)
    blocks = [block for family in protocol.families for block in family]
    text = next((b.text for b in blocks if entries and b.type == entries[0].type), "")
    return [PlannedBlock("training", "training", text, tuple(keys))] if keys else []
