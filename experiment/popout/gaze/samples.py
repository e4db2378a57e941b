"""One gaze sample, as every tracker delivers it."""

from typing import Literal, NamedTuple

Eye = Literal["left", "right"]
EYES: tuple[Eye, ...] = ("left", "right")

#: Decimals kept in the log. Decisions round the same way, so a replay sees the same numbers.
DECIMALS = 2


class Sample(NamedTuple):
    """Screen pixels from the top left, y down. Every value is finite, or NaN when missing."""

    tracker_us: int
    left_x_px: float
    left_y_px: float
    left_pupil: float
    right_x_px: float
    right_y_px: float
    right_pupil: float


def as_logged(samples: list[Sample], eye: Eye) -> list[tuple[int, float, float]]:
    """Return time, x and y of one eye, exactly as the gaze log holds them."""
    x = 1 if eye == "left" else 4
    # NumPy's floats round otherwise than the log's formatting does.
    return [
        (int(s[0]), round(float(s[x]), DECIMALS), round(float(s[x + 1]), DECIMALS)) for s in samples
    ]
