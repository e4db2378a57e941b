"""Turn a folder of images into the study's current set."""

import shutil
from pathlib import Path
from typing import Any

from PIL import Image
from tqdm import tqdm

from popout.errors import InputError, SetupError
from popout.geometry import Box
from popout.settings.rig import Rig
from popout.stimuli.catalogue import Catalogue, load_catalogue
from popout.stimuli.checking import faults, mark_adopted
from popout.stimuli.fit import fit_problem
from popout.stimuli.generate import draw_jobs, require_fit, training_jobs, write_slide
from popout.stimuli.importing import pictures
from popout.stimuli.importing.original import Original
from popout.stimuli.importing.own import plain_name, read_own
from popout.stimuli.importing.published import is_published, read_published
from popout.stimuli.layouts import square
from popout.stimuli.manifest import SOURCE, StimulusSet
from popout.stimuli.store import install
from popout.stimuli.writer import SetWriter
from popout.study import StudyFolder

_TABLES = (".csv", ".tsv")
_BEHIND = (128, 128, 128)  # shows through transparency where the table gives no background


def import_set(
    study: StudyFolder, root: Path, rig: Rig, *, rescale: bool = False
) -> tuple[StimulusSet, list[str]]:
    """Return the new set, and notes on whatever was rescaled or left out.

    ``root`` is the folder of images, or the table in it.
    """
    root, table = (root.parent, root) if root.is_file() else (root, None)
    if table and table.suffix.lower() not in _TABLES:
        raise InputError(f"{table} is not a CSV file. Name the folder of images, or its table.")
    if (root / SOURCE).is_file():
        return _copy_set(study, root), []
    originals, notes = _read_folder(pictures.Folder(root), table)
    if len(originals) > pictures.MAX_IMAGES:
        raise InputError(f"{root} has more than the limit of {pictures.MAX_IMAGES} images.")
    catalogue = load_catalogue(study.catalogue_file)
    margin_deg = study.protocol().dwell.aoi_margin_deg

    def build(folder: Path) -> None:
        writer = SetWriter(folder, rig.px_per_deg, margin_deg)
        adopter = _Adopter(writer, catalogue, rig, rescale)
        for original in tqdm(originals, "Importing", unit=" images", disable=None, leave=False):
            adopter.add(original)
        if any(original.columns["task"] == "search" for original in originals):
            require_fit(catalogue, rig)
            draw_jobs(adopter.training, catalogue, writer)
        notes.extend(adopter.rescaled)
        files = {key: path.relative_to(root).as_posix() for key, path in adopter.files.items()}
        writer.finish(made="imported", rig=rig.name, files=files, rescaled=adopter.rescaled)

    return install(study, build), notes


def _copy_set(study: StudyFolder, root: Path) -> StimulusSet:
    """Take a set that popout made, from the archive or from another study, exactly as it is."""
    if found := faults(StimulusSet.read(root)):
        raise InputError(f"The set in {root} is damaged: {found[0]}. Import a whole copy.")
    if study.generated.is_relative_to(root.resolve()):
        raise InputError(f"{root} is, or holds, this study's current set. Name another folder.")

    def build(folder: Path) -> None:
        shutil.copytree(root, folder)

    copy = install(study, build)
    mark_adopted(study, copy)
    return copy


def _read_folder(folder: pictures.Folder, table: Path | None) -> tuple[list[Original], list[str]]:
    images = folder.inner("images").images or folder.images
    tables = [path for path in folder.paths if path.suffix.lower() in _TABLES]
    named = [table] if table else [path for path in tables if path.stem.lower() == "images"]
    if not named and any(map(is_published, images)):
        return read_published(folder, images), []
    tables = named or tables
    if not tables and (unread := [p for p in folder.paths if p.name.lower().startswith("images.")]):
        raise InputError(f'Cannot read {unread[0]}. Save it as images.csv (in Excel: "CSV UTF-8").')
    if len(tables) != 1:
        raise InputError(
            f"{folder.root} has {'several tables' if tables else 'no table'}, and no images named "
            "like the published ones. List your images in one file, images.csv, such as:\n\n"
            "image,task\nbeach.jpg,free_viewing\ndesk.png,search\n\n"
            "A search image needs a mask of the same name in the folder masks."
        )
    originals = read_own(folder, tables[0])
    used = {path for each in originals for path in (each.image, each.mask, each.slide)}
    left = [path for path in (*images, *folder.inner("masks").images) if path not in used]
    return originals, [f"Left out, as {tables[0].name} does not use it: {path}" for path in left]


class _Adopter:
    def __init__(self, writer: SetWriter, catalogue: Catalogue, rig: Rig, rescale: bool) -> None:
        self._writer, self._catalogue, self._rig, self._rescale = writer, catalogue, rig, rescale
        self.training = list(training_jobs(catalogue))
        self.files: dict[str, Path] = {}
        self.rescaled: list[str] = []
        self._taken = {job.id for job in self.training}
        self._slides: dict[Any, dict[str, str]] = {}

    def add(self, original: Original) -> None:
        image_id = self._new_id(original.image)
        image = pictures.read_image(original.image, original.background or _BEHIND)
        mask = _mask_for(original, image.size)
        size_px = self._size_px(original.image, image.size, original.px_per_deg)
        if size_px != image.size:
            image = image.resize(size_px, Image.Resampling.LANCZOS)
            mask = pictures.resize_mask(mask, size_px)
        plain = None if original.textured else pictures.plain_background(image)
        background = original.background or plain or pictures.mean_grey(image)
        target_px = self._target_px(original, mask)
        columns: dict[str, Any] = original.columns | self._slide(original, image_id)
        if columns["task"] == "search" and not target_px:
            columns["discriminable"] = False
        self._writer.add(
            image_id, image, mask, background=background, target_px=target_px, **columns
        )

    def _new_id(self, path: Path) -> str:
        image_id = name = plain_name(path.stem) or "image"
        copy = 1
        while image_id.lower() in self._taken:
            copy += 1
            image_id = f"{name}-{copy}"
        self._taken.add(image_id.lower())
        self.files[image_id] = path
        return image_id

    def _size_px(
        self, path: Path, size_px: tuple[int, int], drawn_px_per_deg: float | None
    ) -> tuple[int, int]:
        """Return the size at which to show an image: its own, unless rescaling was asked for."""
        rig, (width_px, height_px) = self._rig, size_px
        if drawn_px_per_deg:
            scale = rig.px_per_deg / drawn_px_per_deg
            why = f"is drawn for {drawn_px_per_deg:g} px/deg, not the rig's {rig.px_per_deg:g}"
        else:
            scale = min(1, rig.width_px / width_px, rig.height_px / height_px)
            why = (
                f"has {width_px} x {height_px} px, but the screen of rig {rig.name} has only "
                f"{rig.width_px} x {rig.height_px}"
            )
        shown_px = max(round(width_px * scale), 1), max(round(height_px * scale), 1)
        if problem := fit_problem(shown_px, rig.px_per_deg, rig):
            raise SetupError(problem)
        if shown_px != size_px:
            if not self._rescale:
                raise InputError(f"{path} {why}. Add --rescale to have it resampled, or use --rig.")
            self.rescaled.append(
                f"Rescaled from {width_px} x {height_px} to {shown_px[0]} x {shown_px[1]}: "
                f"{path.name}"
            )
        return shown_px

    def _target_px(self, original: Original, mask: Image.Image) -> Box | None:
        edges = mask.getbbox()
        if not edges:
            return None
        box, scale = Box(*edges), self._rig.px_per_deg
        least_deg = max(original.target_deg or 0, self._catalogue.layout.min_target_deg)
        least = square(box.centre, least_deg * scale)
        if original.target_deg:
            return least
        return Box(*map(min, box[:2], least[:2]), *map(max, box[2:], least[2:]))

    def _slide(self, original: Original, image_id: str) -> dict[str, str]:
        """Return the columns of the table's slide, or else of ours for the same subtype."""
        ours = original.columns["type"], original.columns["subtype"]
        key = (original.slide, original.background) if original.slide else ours
        if key in self._slides:
            return self._slides[key]
        self._slides[key] = {}
        if original.slide:
            image = pictures.read_image(original.slide, original.background or _BEHIND)
            size_px = self._size_px(original.slide, image.size, None)
            image = image.resize(size_px, Image.Resampling.LANCZOS)
            self._slides[key] = self._writer.slide(f"for-{image_id}", image)
        for _, name, subtype in self._catalogue.subtypes():
            if (subtype.number, name) == key:
                self._slides[key] = write_slide(name, subtype, self._catalogue, self._writer)
        return self._slides[key]


def _mask_for(original: Original, size_px: tuple[int, int]) -> Image.Image:
    if not original.mask:
        return Image.new("1", size_px)
    mask = pictures.read_mask(original.mask)
    if mask.size != size_px:
        raise InputError(
            f"{original.mask} has {mask.width} x {mask.height} px, but {original.image.name}, "
            f"turned upright, has {size_px[0]} x {size_px[1]}. Give the mask the same size."
        )
    if original.columns["task"] == "search" and mask.getbbox() in (None, (0, 0, *size_px)):
        raise InputError(
            f"{original.mask} marks {'the whole image' if mask.getbbox() else 'nothing'}. Paint "
            "the target white on black. An image with no target needs no mask, but absent in a "
            "column target."
        )
    return mask
