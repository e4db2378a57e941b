"""A picture of a validation. Shape and text carry every verdict, so colour is never needed."""

from PIL import Image, ImageDraw, ImageFont

from popout.calibration.validation import Validation
from popout.gaze.samples import EYES, Eye
from popout.geometry import Point, Screen

GROUND, PANEL, TEXT, FAINT = "#1c1f24", "#2a2e35", "#e6e8eb", "#9aa1ab"
GOOD, BAD = "#56b4e9", "#e69f00"  # Okabe and Ito's sky blue and orange

# The layout is in units of a picture 900 wide, drawn at twice the size for smooth edges.
_WIDTH, _MARGIN, _HEAD, _FOOT = 900, 16, 68, 36
_PANEL_WIDTH = (_WIDTH - 3 * _MARGIN) / 2
_LEGEND = (
    "Cross: target.  Ring: limit of {limit:g} deg.  Dot: mean gaze.  Square: over the limit.  "
    "Numbers: error in deg."
)


class _Pen:
    def __init__(self, image: Image.Image):
        self.draw, self.scale = ImageDraw.Draw(image), image.width / _WIDTH

    def _scaled(self, *values: float) -> list[float]:
        return [value * self.scale for value in values]

    def text(self, at: Point, text: str, size: float, colour: str, anchor: str = "la") -> None:
        font = ImageFont.load_default(max(1, size * self.scale))
        self.draw.text((at[0] * self.scale, at[1] * self.scale), text, colour, font, anchor)

    def line(self, start: Point, end: Point, colour: str) -> None:
        self.draw.line(self._scaled(*start, *end), colour, round(1.5 * self.scale))

    def box(self, corner: Point, width: float, height: float, colour: str) -> None:
        self.draw.rectangle(self._scaled(*corner, corner[0] + width, corner[1] + height), colour)

    def circle(self, at: Point, radius: float, fill: str | None, outline: str | None) -> None:
        x, y, radius = self._scaled(*at, radius)
        self.draw.circle((x, y), radius, fill, outline)


def draw_validation(validation: Validation, screen: Screen, width_px: int = 900) -> Image.Image:
    """Draw the screen once for each eye, with every target and where that eye looked."""
    height = _HEAD + _PANEL_WIDTH * screen.height_px / screen.width_px + _FOOT
    image = Image.new("RGB", (2 * width_px, 2 * round(height * width_px / _WIDTH)), GROUND)
    pen = _Pen(image)
    for index, eye in enumerate(EYES):
        left = _MARGIN + index * (_PANEL_WIDTH + _MARGIN)
        _draw_heading(pen, validation, eye, left)
        _draw_panel(pen, validation, eye, screen, left)
    legend = _LEGEND.format(limit=validation.limits.max_point_error_deg)
    pen.text((_WIDTH / 2, height - _FOOT / 2), legend, 13, FAINT, "mm")
    return image.reduce(2)


def _draw_heading(pen: _Pen, validation: Validation, eye: Eye, left: float) -> None:
    result = validation.eyes[eye]
    title = f"{eye.capitalize()} eye{' (the better)' if eye == validation.eye else ''}"
    pen.text((left, 14), title, 19, TEXT)
    verdict = "not seen" if result.accuracy_deg is None else "passed" if result.passed else "failed"
    pen.text((left + _PANEL_WIDTH, 14), verdict, 19, GOOD if result.passed else BAD, "ra")
    measures = {"error": result.accuracy_deg, "RMS": result.precision_rms_deg}
    figures = [f"{name} {value:.2f} deg" for name, value in measures.items() if value is not None]
    figures += [f"loss {result.loss_share:.0%}", f"bad points {result.bad_points}"]
    pen.text((left, 42), "    ".join(figures), 14, FAINT)


def _draw_panel(pen: _Pen, validation: Validation, eye: Eye, screen: Screen, left: float) -> None:
    zoom = _PANEL_WIDTH / screen.width_px
    ring = zoom * screen.deg_to_px(validation.limits.max_point_error_deg)
    pen.box((left, _HEAD), _PANEL_WIDTH, zoom * screen.height_px, PANEL)

    def place(x_px: float, y_px: float) -> Point:
        """Gaze beyond the screen is drawn at its edge."""
        x_px, y_px = min(max(x_px, 0), screen.width_px), min(max(y_px, 0), screen.height_px)
        return left + zoom * x_px, _HEAD + zoom * y_px

    for point in validation.points:
        found = point.eyes[eye]
        x, y = place(*point.target_px)
        bad = validation.limits.is_bad(found.accuracy_deg)
        pen.circle((x, y), ring, None, FAINT)
        pen.line((x - 5, y), (x + 5, y), TEXT)
        pen.line((x, y - 5), (x, y + 5), TEXT)
        label = "no gaze"
        if found.gaze_x_px is not None and found.gaze_y_px is not None:
            label, gaze = f"{found.accuracy_deg:.2f}", place(found.gaze_x_px, found.gaze_y_px)
            pen.line((x, y), gaze, BAD if bad else GOOD)
            if bad:
                pen.box((gaze[0] - 4.5, gaze[1] - 4.5), 9, 9, BAD)
            else:
                pen.circle(gaze, 4, GOOD, None)
        away = -1 if point.target_px[1] > screen.centre_px[1] else 1
        pen.text((x, y + away * (ring + 11)), label, 13, BAD if bad else TEXT, "mm")
