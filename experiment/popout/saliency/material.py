"""The images that models are scored on, and the fixations that people made on them."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from popout.analysis.density import Floats, Indices
from popout.analysis.images import Image, images_of, versioned_name
from popout.analysis.pool import pooled_records
from popout.analysis.study import load_study
from popout.saliency.metrics import pixels_of
from popout.stimuli.manifest import MANIFEST, StimulusSet
from popout.study import StudyFolder

LAST_NUMBER = 10  # later fixations are pooled with this one


class Fixations(NamedTuple):
    """Places are shares of the image's width and height, so that they fit a map of any size."""

    places: Floats
    number: Indices
    participant: Indices

    def where(self, chosen: NDArray[Any] | slice) -> "Fixations":
        return Fixations(self.places[chosen], self.number[chosen], self.participant[chosen])

    def xy(self, shape: tuple[int, ...]) -> Floats:
        return self.places * (shape[1], shape[0])

    def pixels(self, shape: tuple[int, ...]) -> Indices:
        return pixels_of(self.xy(shape), shape)


class Viewing(NamedTuple):
    """One image under one task: its fixations, and those on all other images of that task."""

    task: str
    own: Fixations
    others: Fixations


@dataclass(frozen=True)
class Material:
    images: dict[str, Image]  # by the name that a map of each must have
    fixations: pd.DataFrame  # image, task, participant, number, x_px, y_px; may have no rows
    simulated: bool = False

    @classmethod
    def load(cls, study: StudyFolder, data: str) -> "Material":
        """Take the images that were looked at or, with no recordings, the current set."""
        if pooled_records(study, data):
            recorded = load_study(study.root, data)
            fixations = _usable(recorded.fixations)
            if len(fixations):
                seen = [recorded.images[name] for name in sorted(set(fixations["image"]))]
                return cls(_by_map_name(study, seen), fixations, recorded.simulated)
        current = images_of([StimulusSet.read(study.generated)]).values()
        tests = [image for image in current if image.entry.task != "training"]
        return cls(_by_map_name(study, tests), pd.DataFrame())

    @property
    def has_gaze(self) -> bool:
        return len(self.fixations) > 0

    def viewings(self, image: Image) -> list[Viewing]:
        found = []
        for task, (fixations, on) in self._by_task.items():
            if (own := on == self._codes[image.name]).any():
                found.append(Viewing(task, fixations.where(own), fixations.where(~own)))
        return found

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {image.name: code for code, image in enumerate(self.images.values())}

    @cached_property
    def _by_task(self) -> dict[str, tuple[Fixations, Indices]]:
        sizes = np.array([image.shape[::-1] for image in self.images.values()])
        found = {}
        for task, rows in self.fixations.groupby("task", observed=True) if self.has_gaze else ():
            on = np.array([self._codes[name] for name in rows["image"]])
            places = (np.floor(rows[["x_px", "y_px"]].to_numpy(float)) + 0.5) / sizes[on]
            who = pd.factorize(rows["participant"], sort=True)[0]
            found[task] = Fixations(places, rows["number"].to_numpy(np.intp), who), on
        return found


def _usable(fixations: pd.DataFrame) -> pd.DataFrame:
    """Keep what the image could have guided, and number it from 1."""
    guided = fixations[fixations["completed"] & ~fixations["before_onset"]]
    earlier = guided.groupby(["participant", "session", "trial"], observed=True).cumcount()
    return guided.assign(number=(earlier + 1).clip(upper=LAST_NUMBER))[guided["on_image"]]


def _by_map_name(study: StudyFolder, images: list[Image]) -> dict[str, Image]:
    """An archived picture gets a name of its own, or a map of its successor would pass for it."""
    exists = (study.generated / MANIFEST).is_file()
    current = StimulusSet.read(study.generated).entries.values() if exists else ()
    in_use = set(map(versioned_name, current))
    stems = Counter(image.path.stem.lower() for image in images)
    found = {}
    for image in images:
        entry = image.entry
        if versioned_name(entry) in in_use:
            found[image.path.stem if stems[image.path.stem.lower()] == 1 else entry.id] = image
        else:
            found[versioned_name(entry)] = image
    return found
