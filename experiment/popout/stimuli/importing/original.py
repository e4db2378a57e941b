"""What either kind of source folder says about one of its images."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from popout.geometry import Rgb


@dataclass(frozen=True, kw_only=True)
class Original:
    image: Path
    mask: Path | None
    columns: dict[str, Any]  # for the manifest
    slide: Path | None = None
    background: Rgb | None = None  # None: taken from the image
    textured: bool = False  # the image has no background, so its blank is its mean grey
    px_per_deg: float | None = None  # the scale it was drawn for; None: whatever the rig's is
    target_deg: float | None = None  # the target's extent; None: that of the mask
