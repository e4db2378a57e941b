"""The manifest: one row for each image of a stimulus set."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from popout.errors import InputError, SetupError
from popout.files import sha256_of
from popout.geometry import Box, Point, Rgb
from popout.settings.fields import AnyCase, Name, Number, Positive, Settings, Whole
from popout.study import StudyFolder
from popout.tables import read_table

MANIFEST = "manifest.csv"
ITEMS = "items.json"
SOURCE = "source.json"

#: Columns that follow from the protocol's margin. They are for readers, and no part of a set's ID.
_FROM_MARGIN = {
    *(f"trigger_{side}_px" for side in Box._fields),
    "neighbours_in_trigger",
}


def _inside_the_folder(path: str) -> str:
    path = path.replace("\\", "/")
    if path.startswith("/") or ":" in path or ".." in path.split("/") or not path.isprintable():
        raise ValueError("it should be a path inside the manifest's folder")
    return path


InnerPath = Annotated[str, AfterValidator(_inside_the_folder)]


class Entry(Settings):
    """One image. Pixels count from the image's top left; paths from the manifest's folder."""

    id: str
    type: Whole  # 1 to 15; 0 for a lab's own images
    type_name: str
    subtype: Name
    level: Whole
    task: Annotated[Literal["free_viewing", "search", "training"], AnyCase]
    block: Name | None = None  # only where the set, not the protocol, names the block
    image: InnerPath
    mask: InnerPath
    slide: InnerPath | None = None  # a picture of the target, for the instruction slide
    width_px: Whole
    height_px: Whole
    px_per_deg: Positive
    background: Annotated[Name, Field(pattern="^#[0-9a-f]{6}$")]
    psi: Number | None = None  # the level, from 0 to 1
    level_value: Number | None = None  # the number in the catalogue's list of levels
    contrast: Number | None = None  # to the nearest distractor, or else what the level varies
    contrast_unit: str | None = None
    paper_label: Number | None = None  # the paper's name for the level, where that differs
    difficulty: Annotated[Literal["easy", "hard"], AnyCase] | None = None
    n_items: Whole | None = None
    discriminable: bool = True
    target_left_px: Number | None = None  # the trigger box before its margin
    target_top_px: Number | None = None
    target_right_px: Number | None = None
    target_bottom_px: Number | None = None
    eccentricity_deg: Number | None = None  # from the image's centre to the target's
    trigger_left_px: Number | None = None  # with the margin in force when the set was made
    trigger_top_px: Number | None = None
    trigger_right_px: Number | None = None
    trigger_bottom_px: Number | None = None
    neighbours_in_trigger: Whole | None = None
    image_sha256: Name
    mask_sha256: Name
    slide_sha256: Name | None = None

    @model_validator(mode="after")
    def _whole_target(self) -> "Entry":
        edges = [getattr(self, f"target_{side}_px") for side in Box._fields]
        if edges.count(None) not in (0, 4):
            raise ValueError("give all four target_*_px columns, or none")
        if (box := self.target_box) and (box.left > box.right or box.top > box.bottom):
            raise ValueError("the target's left and top must not exceed its right and bottom")
        return self

    @property
    def background_rgb(self) -> Rgb:
        red, green, blue = bytes.fromhex(self.background[1:])
        return red, green, blue

    @property
    def target_box(self) -> Box | None:
        edges = self.target_left_px, self.target_top_px, self.target_right_px, self.target_bottom_px
        known = [edge for edge in edges if edge is not None]
        return Box(*known) if len(known) == 4 else None

    def trigger_box(self, margin_deg: float) -> Box | None:
        box = self.target_box
        return box.grown(margin_deg * self.px_per_deg) if box else None


@dataclass(frozen=True)
class StimulusSet:
    folder: Path
    entries: dict[str, Entry]

    @classmethod
    def read(cls, folder: Path) -> "StimulusSet":
        if not (folder / MANIFEST).is_file():
            raise SetupError(f"There are no stimuli in {folder}. Run `popout stimuli generate`.")
        entries = read_table(folder / MANIFEST, Entry)
        if not entries:
            raise InputError(f"{folder / MANIFEST} lists no images. Make the stimuli again.")
        ((commonest, count),) = Counter(entry.id for entry in entries).most_common(1)
        if count > 1:
            raise InputError(f"{folder / MANIFEST} has {count} rows with id {commonest}. Keep one.")
        return cls(folder, {entry.id: entry for entry in entries})

    @classmethod
    def find(cls, study: StudyFolder, set_id: str) -> "StimulusSet":
        """Return the set that a recording used, whether it is current or archived."""
        for folder in (study.archive / set_id, study.generated):
            if (folder / MANIFEST).is_file() and (found := cls.read(folder)).id == set_id:
                return found
        raise SetupError(
            f"Stimulus set {set_id} is in neither {study.generated} nor {study.archive}, "
            "or its manifest was changed. Restore it from a backup."
        )

    @cached_property
    def id(self) -> str:
        """A hash of what the manifest says, not of how a spreadsheet saved it."""
        rows = [
            self.entries[key].model_dump(exclude_defaults=True, exclude=_FROM_MARGIN)
            for key in sorted(self.entries)
        ]
        return hashlib.sha256(json.dumps(rows, sort_keys=True).encode()).hexdigest()[:16]

    @property
    def size_px(self) -> tuple[int, int]:
        """The smallest screen that holds every image."""
        entries = self.entries.values()
        return max(e.width_px for e in entries), max(e.height_px for e in entries)

    @property
    def px_per_deg(self) -> float:
        return next(iter(self.entries.values())).px_per_deg

    @cached_property
    def items_px(self) -> dict[str, list[Point]]:
        """The centre of every drawn item, the target too, for the images that have items."""
        path = self.folder / ITEMS
        items = json.loads(path.read_bytes()) if path.is_file() else {}
        return {key: [(x, y) for x, y in points] for key, points in items.items()}

    @cached_property
    def source(self) -> dict[str, Any]:
        """How the set was made, and the ID that it had then. Empty if that is not known."""
        try:
            return dict(json.loads((self.folder / SOURCE).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    @cached_property
    def hashes(self) -> dict[str, str | None]:
        """The SHA-256 of each file that the manifest names."""
        return {
            name: digest
            for e in self.entries.values()
            for name, digest in (
                (e.image, e.image_sha256),
                (e.mask, e.mask_sha256),
                (e.slide, e.slide_sha256),
            )
            if name
        }

    def problems(self) -> list[str]:
        """Name each file that is missing or differs from its hash."""
        found = []
        for name, digest in self.hashes.items():
            if not (self.folder / name).is_file():
                found.append(f"{name} is missing")
            elif sha256_of(self.folder / name) != digest:
                found.append(f"{name} has changed")
        return found
