"""Images, masks, fixation maps, density maps and scanpaths, a folder each, under the same names."""

import shutil
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from popout.analysis.csv_text import csv_text
from popout.analysis.density import density_map
from popout.analysis.export.recordings import write_text
from popout.analysis.images import Image
from popout.analysis.study import Study

FOLDERS = ("images", "masks", "fixation_maps", "density_maps", "scanpaths")
_SCANPATH = [
    *("participant", "session", "trial", "number", "x_px", "y_px"),
    *("start_ms", "duration_ms", "before_onset", "on_image"),
]
_OF_IMAGE = (
    *("id", "type", "type_name", "subtype", "level", "psi", "contrast", "contrast_unit"),
    *("difficulty", "n_items", "width_px", "height_px", "px_per_deg"),
)


class Viewing(NamedTuple):
    """Everyone's fixations on one image under one task."""

    name: str
    image: Image
    task: str
    fixations: pd.DataFrame
    points_px: NDArray[np.float64]  # those that the maps count


def viewings(study: Study, names: dict[str, str], labels: dict[str, str]) -> list[Viewing]:
    """Leave out unfinished trials, and images on which nobody's fixation fell."""
    fixations = study.fixations[study.fixations["completed"]]
    scanpaths = fixations[_SCANPATH].assign(participant=fixations["participant"].map(labels))
    points_px = fixations[["x_px", "y_px"]].to_numpy(float)
    # As in scoring, only what the image could have guided counts in a map.
    counted = (fixations["on_image"] & ~fixations["before_onset"]).to_numpy(bool)
    groups = fixations.groupby(["image", "task"], observed=True).indices
    groups = {key: rows for key, rows in groups.items() if counted[rows].any()}
    tasks = Counter(image for image, _ in groups)
    return [
        Viewing(
            name=names[image] + (f"+{task}" if tasks[image] > 1 else ""),
            image=study.images[image],
            task=task,
            fixations=scanpaths.take(rows),
            points_px=points_px[rows[counted[rows]]],
        )
        for (image, task), rows in sorted(groups.items())
    ]


def write_index(folder: Path, shown: list[Viewing]) -> None:
    for name in FOLDERS:
        (folder / name).mkdir(parents=True)
    rows = [
        (
            viewing.name,
            viewing.task,
            viewing.fixations["participant"].nunique(),
            len(viewing.points_px),
            *(getattr(viewing.image.entry, name) for name in _OF_IMAGE),
        )
        for viewing in shown
    ]
    columns = ["name", "task", "participants", "fixations", *_OF_IMAGE]
    write_text(folder / "images.csv", csv_text(pd.DataFrame(rows, columns=columns)))


def write_maps(folder: Path, viewing: Viewing) -> None:
    name, image, _, fixations, points_px = viewing
    shutil.copyfile(image.path, folder / "images" / f"{name}{image.path.suffix.lower()}")
    write_text(folder / "scanpaths" / f"{name}.csv", csv_text(fixations))
    fixated = np.zeros(image.shape, np.uint8)
    x_px, y_px = points_px.astype(int).T
    fixated[y_px, x_px] = 255
    density = density_map(points_px, image.shape, image.sigma_px)
    for kind, grey in (
        ("masks", image.mask() * np.uint8(255)),
        ("fixation_maps", fixated),
        ("density_maps", cv2.convertScaleAbs(density, alpha=255 / float(density.max()))),
    ):
        _write_png(folder / kind / f"{name}.png", grey)


def _write_png(path: Path, grey: NDArray[np.generic]) -> None:
    # OpenCV encodes far faster than Pillow, but on Windows it cannot open every path itself.
    path.write_bytes(cv2.imencode(".png", np.asarray(grey))[1].data)
