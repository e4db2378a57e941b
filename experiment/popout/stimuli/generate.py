"""Draw the catalogue's images for a rig."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from tqdm import tqdm

from popout.errors import InputError, SetupError
from popout.geometry import Box, Point, Screen
from popout.settings.rig import Rig
from popout.stimuli.catalogue import Catalogue, load_catalogue
from popout.stimuli.drawing import centre_px
from popout.stimuli.fit import fit_problem
from popout.stimuli.layouts import NoRoom
from popout.stimuli.manifest import StimulusSet
from popout.stimuli.stage import Stage
from popout.stimuli.store import install
from popout.stimuli.subtype import Subtype
from popout.stimuli.writer import SetWriter, level_columns
from popout.study import StudyFolder


class Job(NamedTuple):
    """One image to draw."""

    id: str
    key: str
    name: str
    subtype: Subtype
    level: int
    task: str


def generate_set(
    study: StudyFolder, seed: int | None = None, rig: Rig | str | None = None
) -> StimulusSet:
    """Make the study's current set; by default with the catalogue's seed, for the default rig."""
    catalogue = load_catalogue(study.catalogue_file)
    if seed is not None:
        catalogue = catalogue.model_copy(update={"seed": seed})
    rig = rig if isinstance(rig, Rig) else study.rig(rig)
    margin_deg = study.protocol().dwell.aoi_margin_deg
    require_fit(catalogue, rig)

    def build(folder: Path) -> None:
        writer = SetWriter(folder, rig.px_per_deg, margin_deg)
        draw_jobs([*_experiment_jobs(catalogue), *training_jobs(catalogue)], catalogue, writer)
        writer.finish(
            made="generated",
            seed=catalogue.seed,
            rig=rig.name,
            catalogue=catalogue.model_dump(mode="json"),
        )

    return install(study, build)


def require_fit(catalogue: Catalogue, rig: Rig) -> None:
    canvas = catalogue.layout.canvas(rig.px_per_deg)
    if problem := fit_problem((canvas.width_px, canvas.height_px), rig.px_per_deg, rig):
        raise SetupError(problem)


def _experiment_jobs(catalogue: Catalogue) -> Iterator[Job]:
    for key, name, subtype in catalogue.subtypes():
        for copy in range(1, catalogue.images_per_level + 1):
            for level in range(1, len(subtype.levels) + 1):
                image_id = f"t{subtype.number:02}-{name}-k{level}" + f"-{copy}" * (copy > 1)
                yield Job(image_id, key, name, subtype, level, subtype.task)


def training_jobs(catalogue: Catalogue) -> Iterator[Job]:
    for key, name, subtype in catalogue.subtypes():
        if key == catalogue.training.type:
            for number, wanted in enumerate(catalogue.training.levels, start=1):
                level = min(wanted, len(subtype.levels))
                yield Job(f"training-{name}-{number}", key, name, subtype, level, "training")


def stage_for(image_id: str, catalogue: Catalogue, px_per_deg: float) -> Stage:
    """Seed an image by its ID, so that adding or changing one alters no other."""
    digest = hashlib.sha256(f"{catalogue.seed} {image_id}".encode()).digest()
    return Stage(catalogue.layout, px_per_deg, np.random.default_rng(int.from_bytes(digest, "big")))


def write_slide(
    name: str, subtype: Subtype, catalogue: Catalogue, writer: SetWriter
) -> dict[str, str]:
    """Write a subtype's slide, and return its manifest columns."""
    slide_id = f"t{subtype.number:02}-{name}"
    return writer.slide(slide_id, subtype.slide(stage_for(slide_id, catalogue, writer.px_per_deg)))


def draw_jobs(jobs: Sequence[Job], catalogue: Catalogue, writer: SetWriter) -> None:
    slides: dict[tuple[str, str], dict[str, str]] = {}
    for job in tqdm(jobs, desc="Drawing the stimuli", unit=" images", disable=None, leave=False):
        try:
            if (job.key, job.name) not in slides:
                slides[job.key, job.name] = write_slide(job.name, job.subtype, catalogue, writer)
            stage = stage_for(job.id, catalogue, writer.px_per_deg)
            _draw(job, stage, writer, slides[job.key, job.name])
        except NoRoom as error:
            raise InputError(
                f"stimuli/catalogue.yaml, types.{job.key}.{job.name}: {error}"
            ) from None


def _draw(job: Job, stage: Stage, writer: SetWriter, slide: dict[str, str]) -> None:
    subtype, scale = job.subtype, stage.px_per_deg
    value = subtype.levels[job.level - 1]
    picture = subtype.draw(value, stage)
    target_px = None
    if box := picture.target_deg:
        x_px, y_px = centre_px(box.centre, scale)
        half_x, half_y = (box.right - box.left) * scale / 2, (box.bottom - box.top) * scale / 2
        target_px = Box(x_px - half_x, y_px - half_y, x_px + half_x, y_px + half_y)
    writer.add(
        job.id,
        picture.image,
        _mask(picture.aoi_deg, stage.canvas),
        background=picture.background,
        target_px=target_px,
        items_px=[centre_px(at_deg, scale) for at_deg in picture.items_deg],
        targets=picture.targets,
        type=subtype.number,
        type_name=subtype.title,
        subtype=job.name,
        **level_columns(job.level, len(subtype.levels)),
        level_value=value,
        task=job.task,
        contrast=round(picture.contrast, 4),
        contrast_unit=subtype.contrast_unit,
        paper_label=picture.paper_label,
        discriminable=picture.discriminable,
        **slide,
    )


def _mask(corners_deg: Sequence[Point], canvas: Screen) -> Image.Image:
    mask = Image.new("1", (canvas.width_px, canvas.height_px))
    if corners_deg:
        corners = np.array([centre_px(corner, canvas.px_per_deg) for corner in corners_deg])
        last_pixels = np.minimum(corners, corners.max(axis=0) - 1)  # Pillow fills its edges too
        ImageDraw.Draw(mask).polygon(last_pixels.ravel().tolist(), fill=1)
    return mask
