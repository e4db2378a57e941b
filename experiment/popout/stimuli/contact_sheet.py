"""One picture of a whole set, with each area of interest outlined."""

import math
from pathlib import Path

from PIL import Image, ImageChops, ImageDraw, ImageFont

CONTACT_SHEET = "contact-sheet.png"
_COLUMNS = 14
_TILE_PX = 160
_GAP_PX = 4
_LABEL_PX = 24
_MAX_TILES = 1400
_PAPER, _OUTLINE = (210, 210, 228), (0, 130, 255)


def thumbnail(image: Image.Image, mask: Image.Image, tile_px: int = _TILE_PX) -> Image.Image:
    """Shrink an image to at most ``tile_px``, and draw a line just outside its mask."""
    factor = math.ceil(max(image.size) / tile_px)
    small = (image.convert("RGB") if image.mode == "P" else image).reduce(factor).convert("RGB")
    inside = mask.resize(small.size, Image.Resampling.NEAREST)
    for step in ((-1, 0), (1, 0), (0, -1), (0, 1)):
        moved = Image.new("1", small.size)
        moved.paste(inside, step)
        small.paste(_OUTLINE, mask=ImageChops.logical_xor(inside, moved))
    return small


class ContactSheet:
    """Each subtype starts a new half row, so that seven levels line up in columns."""

    def __init__(self) -> None:
        self._tiles: dict[int, tuple[Image.Image, str]] = {}
        self._next = 0
        self._group = ""

    def add(self, group: str, label: str, image: Image.Image, mask: Image.Image) -> None:
        if group != self._group:
            self._next += -self._next % (_COLUMNS // 2)
            self._group = group
        if self._next < _MAX_TILES:
            self._tiles[self._next] = thumbnail(image, mask), label
        self._next += 1

    def save(self, path: Path) -> None:
        width_px = _TILE_PX + _GAP_PX
        height_px = max(tile.height for tile, _ in self._tiles.values()) + _LABEL_PX + _GAP_PX
        rows = max(self._tiles) // _COLUMNS + 1
        sheet = Image.new("RGB", (_COLUMNS * width_px + _GAP_PX, rows * height_px), _PAPER)
        pen, font = ImageDraw.Draw(sheet), ImageFont.load_default_imagefont()
        for place, (tile, label) in self._tiles.items():
            left, top = place % _COLUMNS * width_px + _GAP_PX, place // _COLUMNS * height_px
            sheet.paste(tile, (left, top + _LABEL_PX))
            lines = [
                line[:26]
                for line in label.encode("latin-1", "replace").decode("latin-1").split("\n")
            ]
            pen.text((left, top), "\n".join(lines), "black", font, spacing=0)
        sheet.save(path, compress_level=1)
