"""The images that a study's recordings used, told apart by their hashes."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from popout.errors import SetupError
from popout.stimuli.manifest import Entry, StimulusSet


@dataclass(frozen=True)
class Image:
    """One picture with its mask. ``name`` is its ID, and a hash if the ID has several pictures."""

    name: str
    entry: Entry
    folder: Path

    @property
    def path(self) -> Path:
        return self.folder / self.entry.image

    @property
    def shape(self) -> tuple[int, int]:
        return self.entry.height_px, self.entry.width_px

    @property
    def sigma_px(self) -> float:
        """The blur of density maps: 1 deg (Berga et al., section 2.5)."""
        return self.entry.px_per_deg

    def picture(self) -> Pillow.Image:
        return self._open(self.entry.image, self.entry.image_sha256).convert("RGB")

    def mask(self) -> NDArray[np.bool_]:
        """True on the target; all false where there is none."""
        drawn = self._open(self.entry.mask, self.entry.mask_sha256)
        mask = np.zeros(drawn.size[::-1], bool)
        if box := drawn.getbbox():  # converting only this part is several times quicker
            left, top, right, bottom = box
            mask[top:bottom, left:right] = np.asarray(drawn.crop(box).convert("L")) > 127
        return mask

    def _open(self, name: str, sha256: str) -> Pillow.Image:
        path = self.folder / name
        content = path.read_bytes() if path.is_file() else b""
        if hashlib.sha256(content).hexdigest() != sha256:
            raise SetupError(
                f"{path} is missing, or is not the file that the recordings used. "
                "Restore it from a backup."
            )
        return Pillow.open(io.BytesIO(content))


def images_of(sets: Iterable[StimulusSet]) -> dict[tuple[str, str], Image]:
    """Map each set's ID and stimulus ID to its image. Sets share the images that are the same."""
    found = [(stimuli, entry) for stimuli in sets for entry in stimuli.entries.values()]
    versions: dict[str, set[str]] = defaultdict(set)
    for _, entry in found:
        versions[entry.id].add(versioned_name(entry))
    return {
        (stimuli.id, entry.id): Image(
            entry.id if len(versions[entry.id]) == 1 else versioned_name(entry),
            entry,
            stimuli.folder,
        )
        for stimuli, entry in found
    }


def versioned_name(entry: Entry) -> str:
    """Name one of the pictures that an ID has had."""
    return f"{entry.id}-{entry.image_sha256[:8]}{entry.mask_sha256[:4]}"
