"""Put the EyeLink's camera image together from the lines and marks that pylink hands over."""

from collections.abc import Sequence

from PIL import Image, ImageDraw

_SHOWN_WIDTH_PX = 576
_WHITE, _GREEN, _RED = (255, 255, 255), (0, 255, 0), (255, 0, 0)
_MARK_RGB = {3: _GREEN, 4: _RED, 5: _RED}  # the pupil's box, the search limits, the pointer


class Camera:
    def __init__(self) -> None:
        self.mark_size = 192, 160  # marks count in the announced size, not in the image's
        self._palette = bytes(level for level in range(256) for _ in "rgb")
        self._rows: dict[int, bytes] = {}
        self.picture = Image.new("RGB", self.mark_size)

    def set_palette(self, red: Sequence[int], green: Sequence[int], blue: Sequence[int]) -> None:
        colours = list(zip(red, green, blue, strict=True))[:256]
        self._palette = bytes(int(level) & 255 for rgb in colours for level in rgb)

    def add_line(self, width: int, line: int, lines: int, indices: Sequence[int]) -> bool:
        """Take a line, counted from 1, and tell whether it has completed a new ``picture``."""
        self._rows[line] = bytes(index & 255 for index in indices[:width])
        if line != lines:
            return False
        rows = (self._rows.get(row + 1, b"")[:width].ljust(width, b"\0") for row in range(lines))
        image = Image.frombytes("P", (width, lines), b"".join(rows))
        image.putpalette(self._palette)
        size = _SHOWN_WIDTH_PX, round(_SHOWN_WIDTH_PX * lines / width)
        self.picture = image.convert("RGB").resize(size, Image.Resampling.BILINEAR)
        return True

    def draw_line(self, x1: float, y1: float, x2: float, y2: float, colour: int) -> None:
        ends = self._place(x1, y1), self._place(x2, y2)
        ImageDraw.Draw(self.picture).line(ends, _MARK_RGB.get(colour, _WHITE))

    def draw_lozenge(self, x: float, y: float, width: float, height: float, colour: int) -> None:
        (left, top), (right, bottom) = self._place(x, y), self._place(x + width, y + height)
        radius = min(right - left, bottom - top) // 2 - 1
        if radius > 0:
            ImageDraw.Draw(self.picture).rounded_rectangle(
                (left, top, right, bottom), radius, outline=_MARK_RGB.get(colour, _WHITE)
            )

    def _place(self, x: float, y: float) -> tuple[int, int]:
        width, height = self.mark_size
        return round(x * self.picture.width / width), round(y * self.picture.height / height)
