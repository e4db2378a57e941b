"""Measure drawn items from their pixels alone, and edit a study's YAML as a user would."""

import math
from typing import NamedTuple

import numpy as np
import yaml
from PIL import Image
from scipy import ndimage


class Blob(NamedTuple):
    x: float
    y: float
    area: float  # in pixels, counting each by how much of it is inked
    angle: float
    length: float  # of the rectangle that has the same second moments
    width: float
    rgb: tuple
    size: tuple  # of the bounding box
    in_mask: float  # the share of its pixels


def rgb_of(stimuli, entry):
    with Image.open(stimuli.folder / entry.image) as image:
        return np.asarray(image.convert("RGB"))


def mask_of(stimuli, entry):
    with Image.open(stimuli.folder / entry.mask) as image:
        return np.asarray(image.convert("L")) > 0


def blobs_of(stimuli, entry):
    """Return each group of touching pixels that differ from the background."""
    rgb, mask, background = rgb_of(stimuli, entry), mask_of(stimuli, entry), entry.background_rgb
    inked = np.any([rgb[..., n] != background[n] for n in range(3)], axis=0)
    labels, _ = ndimage.label(inked, np.ones((3, 3)))
    found = []
    for label, window in enumerate(ndimage.find_objects(labels), start=1):
        own = labels[window] == label
        colours = rgb[window][own]
        ink = abs(colours - np.array(background)).sum(axis=1)
        weight = ink / ink.max()
        rows, columns = own.nonzero()
        area = weight.sum()
        x, y = weight @ columns / area, weight @ rows / area
        right, up = columns - x, y - rows
        xx, yy, xy = (weight @ product / area for product in (right**2, up**2, right * up))
        spread = math.hypot(xx - yy, 2 * xy)
        found.append(
            Blob(
                x + window[1].start + 0.5,
                y + window[0].start + 0.5,
                area,
                math.degrees(math.atan2(2 * xy, xx - yy)) / 2 % 180,
                math.sqrt(6 * (xx + yy + spread)),
                math.sqrt(max(6 * (xx + yy - spread), 0)),
                tuple(colours[ink.argmax()].tolist()),
                own.shape[::-1],
                mask[window][own].mean(),
            )
        )
    return found


def off_by(first_deg, second_deg):
    return abs((first_deg - second_deg + 90) % 180 - 90)


def edit_yaml(path, **changes):
    """Set keys; two underscores separate nested ones."""
    content = yaml.safe_load(path.read_text(encoding="utf-8"))
    for key, value in changes.items():
        *steps, last = key.split("__")
        inner = content
        for step in steps:
            inner = inner[step]
        inner[last] = value
    path.write_text(yaml.safe_dump(content), encoding="utf-8")


def keep_types(study, *keys, **changes):
    """Shrink the catalogue to some types; the first also gives the training images."""
    types = yaml.safe_load(study.catalogue_file.read_text(encoding="utf-8"))["types"]
    kept = {key: types[key] for key in keys}
    edit_yaml(study.catalogue_file, types=kept, training__type=keys[0], **changes)
    return study
