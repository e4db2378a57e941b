"""Find and read image files as cameras and editors save them."""

import unicodedata
import warnings
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageOps, ImageStat, UnidentifiedImageError

from popout.errors import InputError
from popout.geometry import Rgb

SUFFIXES = (".png", ".jpg", ".jpeg")
MAX_MB = 200
MAX_MEGAPIXELS = 64
MAX_IMAGES = 10_000
_DEEP_GREY = ("I;16", "I")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class Folder:
    """A folder of images, in which names match whatever their case, with or without a suffix."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._inner: dict[str, Folder] = {}

    @cached_property
    def _names(self) -> dict[str, list[Path]]:
        names: dict[str, list[Path]] = {}
        for path in self.paths:
            is_image = path.suffix.lower() in SUFFIXES
            for name in {path.name, path.stem if is_image else path.name}:
                names.setdefault(_folded(name), []).append(path)
        return names

    @cached_property
    def paths(self) -> list[Path]:
        found = self.root.iterdir() if self.root.is_dir() else ()
        return sorted(path for path in found if not path.name.startswith("."))

    @property
    def images(self) -> list[Path]:
        return [path for path in self.paths if path.suffix.lower() in SUFFIXES]

    def inner(self, name: str) -> "Folder":
        if name not in self._inner:
            matches = [path for path in self._names.get(_folded(name), ()) if path.is_dir()]
            self._inner[name] = Folder(matches[0] if len(matches) == 1 else self.root / name)
        return self._inner[name]

    def find(self, *names: str) -> Path | None:
        """Return the file of the first of these relative paths that has one."""
        for name in names:
            *steps, last = name.split("/")
            folder = self
            for step in steps:
                folder = folder.inner(step)
            matches = [path for path in folder._names.get(_folded(last), ()) if path.is_file()]
            matches = [path for path in matches if path.name == last] or matches
            if len(matches) > 1:
                raise InputError(
                    f"{name} could be {matches[0]} or {matches[1]}. Give its exact name."
                )
            if matches:
                return matches[0]
        return None


def _open(path: Path) -> tuple[Image.Image, bool]:
    """Return the upright image, and whether its format is lossless."""
    if path.stat().st_size > MAX_MB * 1e6:
        raise InputError(f"{path} is larger than the limit of {MAX_MB} MB.")
    too_large = f"it has more than the limit of {MAX_MEGAPIXELS} megapixels"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about the size, checked here, and odd EXIF tags
            with Image.open(path, formats=("PNG", "JPEG")) as image:
                if image.width * image.height > MAX_MEGAPIXELS * 1e6:
                    problem = too_large
                elif image.mode == "CMYK":
                    problem = "it has printing colours (CMYK)"
                elif image.format == "PNG" and getattr(image, "is_animated", False):
                    problem = "it is an animation"
                else:
                    return ImageOps.exif_transpose(image), image.format == "PNG"
    except Image.DecompressionBombError:
        problem = too_large
    except UnidentifiedImageError:
        problem = "it is neither a PNG nor a JPEG"
    except (OSError, SyntaxError, ValueError) as error:
        problem = f"it is damaged ({error})"
    raise InputError(f"Cannot use {path}: {problem}. Save it again as a plain RGB PNG or JPEG.")


def _flat(image: Image.Image, behind: Rgb) -> Image.Image:
    """Return 8-bit RGB, with ``behind`` showing through where the image is transparent."""
    if image.mode in _DEEP_GREY:
        deep = np.asarray(image, np.int32)
        opaque = deep != image.info.get("transparency", -1)
        image = Image.fromarray(np.dstack([(deep + 128) // 257, opaque * 255]).astype(np.uint8))
    if not image.has_transparency_data:
        return image.convert("RGB")
    backdrop = Image.new("RGBA", image.size, behind)
    return Image.alpha_composite(backdrop, image.convert("RGBA")).convert("RGB")


def read_image(path: Path, behind: Rgb) -> Image.Image:
    """Return RGB with no metadata: no camera details, place or colour profile."""
    image = _flat(_open(path)[0], behind)
    image.info.clear()
    return image


def read_mask(path: Path) -> Image.Image:
    """Return the area that is not black or, in black paint on nothing, not transparent."""
    image, lossless = _open(path)
    if image.mode in _DEEP_GREY and not image.has_transparency_data:
        return Image.fromarray(np.asarray(image) > 0)
    values = np.asarray(_flat(image, (0, 0, 0)))
    values = np.maximum(np.maximum(values[..., 0], values[..., 1]), values[..., 2])
    if not values.any() and image.has_transparency_data:
        alpha = np.asarray(image.convert("RGBA").getchannel("A"))
        values = values if alpha.all() else alpha
    return Image.fromarray(values > (0 if lossless else max(values.max() // 2, 8)))


def resize_mask(mask: Image.Image, size_px: tuple[int, int]) -> Image.Image:
    """Resample a mask so that even its smallest part survives."""
    return Image.fromarray(np.asarray(mask.convert("F").resize(size_px, Image.Resampling.BOX)) > 0)


def mean_grey(image: Image.Image) -> Rgb:
    grey = round(ImageStat.Stat(image.convert("L")).mean[0])
    return grey, grey, grey


def plain_background(image: Image.Image) -> Rgb | None:
    """Return the colour that most of the image has exactly, if there is one."""
    red, green, blue = ImageStat.Stat(image).median
    differs = ImageChops.difference(image, Image.new("RGB", image.size, (red, green, blue)))
    same = differs.point(lambda value: 255 * (value > 0)).convert("L").histogram()[0]
    return (red, green, blue) if 2 * same > image.width * image.height else None
