"""What ``popout score`` takes as a model: a built-in name, a folder of maps or a function."""

import os
import sys
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from importlib import import_module
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from PIL import Image

from popout.errors import InputError, PopoutError
from popout.saliency import classic
from popout.saliency.classic import Picture
from popout.saliency.itti_koch import itti_koch
from popout.saliency.metrics import SaliencyMap

HUMANS = "other observers"
BUILT_IN: dict[str, Callable[[Picture], Any]] = {
    "centre-bias": classic.centre_bias,
    "spectral-residual": classic.spectral_residual,
    "image-signature": classic.image_signature,
    "itti-koch": itti_koch,
}
MAP_SUFFIXES = (".png", ".npy", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp", ".pgm")
_NAMED_AT_MOST = 10


class ModelError(PopoutError):
    """A user's function failed. Its traceback goes to the study's logs."""


@dataclass
class FunctionModel:
    name: str
    function: Callable[[Picture], Any]

    def map_of(self, stem: str, image: Picture) -> SaliencyMap:
        try:
            values = self.function(image.copy())
        except Exception as error:
            raise ModelError(
                f"The model {self.name} failed on {stem}: {type(error).__name__}: {error}"
            ) from error
        return _checked(values, f"The map that {self.name} made of {stem}", image.shape)


@dataclass
class FolderModel:
    """Maps in a folder or below it, each named like its image in any letter case."""

    name: str
    folder: Path
    files: dict[str, list[Path]] = field(init=False)

    def __post_init__(self) -> None:
        self.files = defaultdict(list)
        for path in sorted(self.folder.rglob("*")):
            if path.suffix.lower() in MAP_SUFFIXES:
                self.files[path.stem.lower()].append(path)

    def has_any(self, stems: Iterable[str]) -> bool:
        return any(stem.lower() in self.files for stem in stems)

    def require(self, stems: Sequence[str]) -> None:
        """Name every image that has no map, or more than one."""
        if missing := [stem for stem in stems if stem.lower() not in self.files]:
            more = len(missing) - _NAMED_AT_MOST
            raise InputError(
                f"{self.folder} has no map for {len(missing)} of {len(stems)} images: "
                f"{', '.join(missing[:_NAMED_AT_MOST])}{f' and {more} more' if more > 0 else ''}. "
                f"Name each map like its image, ending in one of {', '.join(MAP_SUFFIXES)}."
            )
        for stem in stems:
            if len(paths := self.files[stem.lower()]) > 1:
                raise InputError(f"{paths[0]} and {paths[1]} are both maps of {stem}. Keep one.")

    def map_of(self, stem: str, image: Picture) -> SaliencyMap:
        path = self.files[stem.lower()][0]
        return _checked(_read_map(path, image.shape), str(path), image.shape)


Model = FunctionModel | FolderModel


def find_models(specs: Iterable[str]) -> list[Model]:
    """Look up each model once. Those of one name keep their paths, to tell them apart."""
    found: dict[object, tuple[str, Model]] = {}
    for spec in dict.fromkeys(specs):
        model = _find(spec)
        key = model.folder.resolve() if isinstance(model, FolderModel) else id(model.function)
        found.setdefault(key, (spec, model))
    names = [HUMANS, *(model.name for _, model in found.values())]
    for spec, model in found.values():
        if names.count(model.name) > 1 and (isinstance(model, FolderModel) or ":" in spec):
            model.name = Path(spec).as_posix() + "/" * isinstance(model, FolderModel)
    return [model for _, model in found.values()]


def _find(spec: str) -> Model:
    name = spec.lower().replace("_", "-").replace(" ", "-").replace("center", "centre")
    is_folder = bool(spec) and os.path.isdir(spec)  # noqa: PTH112 - never raises on an odd name
    if name in BUILT_IN:
        if is_folder:
            raise InputError(
                f"{spec} is both a built-in model and a folder here. Write ./{spec} for the "
                "folder, or rename the folder to use the built-in model."
            )
        return FunctionModel(name, BUILT_IN[name])
    if is_folder:
        return FolderModel(Path(spec).resolve().name, Path(spec))
    module, _, function = spec.rpartition(":")
    if module and all(part.isidentifier() for part in function.split(".")):
        return FunctionModel(
            f"{Path(module).name.removesuffix('.py')}:{function}", _load(module, function)
        )
    raise InputError(
        f"There is no model or folder named {spec!r}. Give a folder of maps, module:function, "
        f"or one of {', '.join(BUILT_IN)}."
    )


def _load(module: str, function: str) -> Callable[[Picture], Any]:
    """Import a module from the current folder or the environment, or a file given as ``.py``."""
    sys.path.insert(0, str(Path(module).parent.resolve()))
    try:
        source = _import_file(Path(module)) if module.endswith(".py") else import_module(module)
        loaded: Any = reduce(getattr, function.split("."), source)
    except (Exception, SystemExit) as error:
        raise ModelError(
            f"Cannot load {module}:{function}: {type(error).__name__}: {error}"
        ) from error
    if not callable(loaded):
        raise InputError(f"{module}:{function} is not a function.")
    model: Callable[[Picture], Any] = loaded
    return model


def _import_file(path: Path) -> ModuleType:
    """Give it a name of its own, or another ``model.py`` that is loaded would stand in for it."""
    name = f"{path.stem}_{zlib.crc32(os.fsencode(path.resolve())):x}"
    if name not in sys.modules:
        loader = SourceFileLoader(name, str(path.resolve()))
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = loader.path
        loader.exec_module(module)
    return sys.modules[name]


def _read_map(path: Path, image_shape: tuple[int, ...]) -> Any:
    try:
        if path.suffix.lower() == ".npy":
            mapped = np.load(path, mmap_mode="r")  # reads only the header
            _check_size(mapped.shape, str(path), image_shape)
            return np.array(mapped)
        with Image.open(path) as picture:
            _check_size(picture.size[::-1], str(path), image_shape)
            if len(picture.getbands()) == 1 and picture.mode != "P":
                return np.asarray(picture)
            red, green, blue, alpha = np.moveaxis(np.asarray(picture.convert("RGBA")), 2, 0)
    except InputError:
        raise
    except Exception as error:  # decoders raise many kinds on a damaged file
        raise InputError(f"Cannot read the map {path}: {error}") from None
    if (red != green).any() or (red != blue).any() or (alpha != 255).any():
        raise InputError(
            f"{path} has colour or transparency, so its values are not known. "
            "Save it as a grey picture or as .npy."
        )
    return red


def _check_size(shape: tuple[int, ...], name: str, image_shape: tuple[int, ...]) -> None:
    if len(shape) == 2 and shape != image_shape[:2]:
        raise InputError(
            f"{name} is {shape[1]} x {shape[0]} pixels, but the image is "
            f"{image_shape[1]} x {image_shape[0]}. Resize it in the way that suits the model."
        )


def _checked(values: Any, name: str, image_shape: tuple[int, ...]) -> SaliencyMap:
    saliency = SaliencyMap(values, name)
    _check_size(saliency.shape, name, image_shape)
    return saliency
