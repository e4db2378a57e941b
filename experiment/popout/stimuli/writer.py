"""Write the files of a stimulus set into an empty folder."""

import hashlib
import io
import json
import math
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from popout.files import write_json, write_whole
from popout.geometry import Box, Point, Rgb
from popout.stimuli.contact_sheet import CONTACT_SHEET, ContactSheet
from popout.stimuli.manifest import ITEMS, MANIFEST, SOURCE, Entry, StimulusSet
from popout.tables import format_rows


class SetWriter:
    def __init__(self, folder: Path, px_per_deg: float, margin_deg: float) -> None:
        self.px_per_deg = px_per_deg
        self._folder = folder
        self._margin_px = margin_deg * px_per_deg
        self._entries: list[Entry] = []
        self._items: dict[str, Sequence[Point]] = {}
        self._slides: dict[str, str] = {}
        self._sheet = ContactSheet()
        for name in ("images", "masks", "slides"):
            (folder / name).mkdir(parents=True)

    def slide(self, name: str, image: Image.Image) -> dict[str, str]:
        """Write a slide unless an equal one is there, and return its manifest columns."""
        content = _png(image)
        digest = hashlib.sha256(content).hexdigest()
        path = self._slides.setdefault(digest, f"slides/{name}.png")
        (self._folder / path).write_bytes(content)
        return {"slide": path, "slide_sha256": digest}

    def add(
        self,
        image_id: str,
        image: Image.Image,
        mask: Image.Image,
        *,
        background: Rgb,
        target_px: Box | None,
        items_px: Sequence[Point] = (),
        targets: int = 1,
        **columns: Any,
    ) -> None:
        """Write an image and its 1-bit mask; ``targets`` of the items make up the target."""
        for name, content in (("image", _png(image)), ("mask", _png(mask))):
            columns[name] = f"{name}s/{image_id}.png"
            columns[f"{name}_sha256"] = hashlib.sha256(content).hexdigest()
            (self._folder / columns[name]).write_bytes(content)
        if target_px:
            trigger = target_px.grown(self._margin_px)
            for name, box in (("target", target_px), ("trigger", trigger)):
                columns |= {f"{name}_{side}_px": round(at, 2) for side, at in box._asdict().items()}
            off_px = math.dist(target_px.centre, (image.width / 2, image.height / 2))
            columns["eccentricity_deg"] = round(off_px / self.px_per_deg, 2)
            if items_px:
                within = sum(trigger.contains(*item) for item in items_px)
                columns["neighbours_in_trigger"] = within - targets
        if items_px:
            self._items[image_id] = items_px
            columns["n_items"] = len(items_px)
        entry = Entry(
            id=image_id,
            width_px=image.width,
            height_px=image.height,
            px_per_deg=self.px_per_deg,
            background=f"#{bytes(background).hex()}",
            **columns,
        )
        self._entries.append(entry)
        group = (
            "training"
            if entry.task == "training"
            else f"{entry.type} {entry.subtype} {entry.block}"
        )
        contrast = (
            "" if entry.contrast is None else f"{entry.contrast:.3g} {entry.contrast_unit or ''}"
        )
        self._sheet.add(group, f"{image_id}\n{contrast}", image, mask)

    def finish(self, **source: Any) -> None:
        """Write the manifest, and beside it ``source``: where the set came from."""
        rows = [list(Entry.model_fields), *(list(dict(entry).values()) for entry in self._entries)]
        write_whole(self._folder / MANIFEST, format_rows(rows))
        write_whole(self._folder / ITEMS, json.dumps(self._items))
        self._sheet.save(self._folder / CONTACT_SHEET)
        write_json(self._folder / SOURCE, {"id": StimulusSet.read(self._folder).id, **source})


def level_columns(level: int, levels: int) -> dict[str, Any]:
    """Place a level, counted from 1, on its series; the upper half is easy.

    >>> level_columns(4, 7)
    {'level': 4, 'psi': 0.5, 'difficulty': 'hard'}
    """
    if levels == 1:
        return {"level": level}
    psi = (level - 1) / (levels - 1)
    return {"level": level, "psi": round(psi, 4), "difficulty": "easy" if psi > 0.5 else "hard"}


def _png(image: Image.Image) -> bytes:
    """Encode with run lengths only: the cheapest search, and it suits plain backgrounds."""
    if image.mode == "L":  # a palette whose index is the grey skips Pillow's costly row filters
        image = image.convert("P")
    content = io.BytesIO()
    image.save(content, "PNG", compress_level=1, compress_type=zlib.Z_RLE)
    return content.getvalue()
