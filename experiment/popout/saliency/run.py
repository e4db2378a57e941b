"""Run models over a study's images and over the battery."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from popout.analysis.density import Floats
from popout.analysis.images import Image
from popout.errors import InputError
from popout.saliency import battery, confounds
from popout.saliency.displays import Display, all_displays
from popout.saliency.material import Material
from popout.saliency.models import BUILT_IN, HUMANS, FolderModel, Model
from popout.saliency.scoring import ImageScorer, ImageScores, Options, Row

_BIAS_GRID = 64, 80
_EXAMPLES = 5
_MOST_THREADS = 4

Job = TypeVar("Job")
Done = TypeVar("Done")


@dataclass(frozen=True)
class Results:
    material: Material
    models: list[str]
    tables: dict[str, pd.DataFrame]  # a table with no rows is absent
    mean_maps: dict[str, Floats]  # each model's standardised maps, averaged over the images
    examples: dict[str, dict[str, Floats]]  # by image, then by model


def score_models(material: Material, models: Sequence[Model], options: Options) -> Results:
    """Check that no map is missing before any work is done, then score."""
    for model in models:
        if isinstance(model, FolderModel):
            model.require(list(material.images))
    in_battery = [model for model in models if options.battery and _has_battery(model)]
    shown = _examples(material)
    tables: dict[str, list[Row]] = defaultdict(list)
    mean_maps: dict[str, Floats] = {model.name: np.zeros(_BIAS_GRID) for model in models}
    examples = {}

    def score(name: str) -> ImageScores:
        image = material.images[name]
        return ImageScorer(name, image, material.viewings(image), options).score(models)

    for name, scores in _each(score, list(material.images), models, "Scoring"):
        for table, rows in scores.tables.items():
            tables[table] += rows
        for model_name in scores.maps.keys() - {HUMANS}:
            standard = confounds.standardised(scores.maps[model_name], _BIAS_GRID)
            mean_maps[model_name] += standard / len(material.images)
        if name in shown:
            examples[name] = scores.maps
    if in_battery:
        tables["battery"] = run_battery(in_battery, all_displays())
    frames = {name: pd.DataFrame(rows) for name, rows in tables.items()}
    return Results(material, [model.name for model in models], frames, mean_maps, examples)


def run_battery(models: Sequence[Model], displays: Sequence[Display]) -> list[Row]:
    def read(display: Display) -> list[Floats]:
        drawn, sites = display.draw()
        picture = np.asarray(drawn)
        return [battery.read(model.map_of(display.name, picture), sites) for model in models]

    by_condition = defaultdict(list)
    for display, readings in _each(read, displays, models, "Battery"):
        by_condition[display.condition].append(readings)
    return [
        {"model": model.name, **row}
        for n, model in enumerate(models)
        for row in battery.judge({key: np.array(rows)[:, n] for key, rows in by_condition.items()})
    ]


def write_images(material: Material, folder: Path) -> int:
    """Save every image under the name that its map must have, and return how many there are."""
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Name a new folder, so that nothing is replaced.")
    sources: dict[Path, Image | Display] = {
        **{folder / "stimuli" / f"{name}.png": image for name, image in material.images.items()},
        **{folder / "battery" / f"{display.name}.png": display for display in all_displays()},
    }

    def save(path: Path) -> None:
        source = sources[path]
        picture = source.picture() if isinstance(source, Image) else source.draw()[0]
        path.parent.mkdir(parents=True, exist_ok=True)
        picture.save(path, compress_level=1)

    return len(list(_each(save, list(sources), [], "Writing")))


def _has_battery(model: Model) -> bool:
    """A folder may leave out the whole battery, but not a part of it."""
    if isinstance(model, FolderModel):
        names = [display.name for display in all_displays()]
        if not model.has_any(names):
            return False
        model.require(names)
    return True


def _examples(material: Material) -> set[str]:
    """Choose the easiest image of a few types that are spread over the set."""
    by_ease = sorted(material.images.items(), key=lambda item: item[1].entry.psi or 0)
    easiest = {image.entry.type: name for name, image in by_ease if image.entry.target_box}
    names = [easiest[key] for key in sorted(easiest)] if len(easiest) > 1 else list(material.images)
    return {names[round(n)] for n in np.linspace(0, len(names) - 1, _EXAMPLES)}


def _each(
    work: Callable[[Job], Done], jobs: Sequence[Job], models: Sequence[Model], label: str
) -> Iterator[tuple[Job, Done]]:
    """Yield results in order, with progress.

    A user's function stays on the main thread: it may be unsafe on others, and a framework that
    it calls will use the other cores itself.
    """
    progress = tqdm(jobs, label, unit="image", disable=None, leave=False)
    if any(not isinstance(model, FolderModel) and model.name not in BUILT_IN for model in models):
        yield from ((job, work(job)) for job in progress)
        return
    cv2.setNumThreads(1)  # each image has a thread already, and idle ones would spin
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        try:
            yield from zip(progress, pool.map(work, jobs), strict=True)
        finally:
            pool.shutdown(cancel_futures=True)
