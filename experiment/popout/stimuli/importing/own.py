"""A lab's own images, listed in a table."""

import re
import unicodedata
from pathlib import Path
from typing import Annotated, Any, Literal

from PIL import ImageColor
from pydantic import AfterValidator, BeforeValidator

from popout.errors import InputError
from popout.geometry import Rgb
from popout.settings.fields import AnyCase, Count, Name, Number, Settings
from popout.stimuli.checking import shortened
from popout.stimuli.importing.original import Original
from popout.stimuli.importing.pictures import SUFFIXES, Folder
from popout.stimuli.manifest import InnerPath
from popout.tables import read_table


def plain_name(text: str) -> str:
    """Keep only what is safe in a file name and in a tracker's message.

    >>> plain_name("Café scene (2)")
    'Cafe-scene-2'
    """
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9_]+", "-", letters).strip("-")[:80]


def _task(value: Any) -> Any:
    return re.sub(r"[\s-]+", "_", value.lower()) if isinstance(value, str) else value


def _block(name: str) -> str:
    lost = any(c.isalpha() and not c.isascii() for c in unicodedata.normalize("NFKD", name))
    if lost or plain_name(name) in ("", "training"):  # losing letters could merge two blocks
        raise ValueError(
            "a block needs a name in the letters a to z or digits, other than training"
        )
    return plain_name(name)


def _colour(value: Any) -> Rgb:
    try:
        red, green, blue = ImageColor.getrgb(value)[:3]
    except ValueError:
        raise ValueError("it should be a colour such as #808080 or white") from None
    return red, green, blue


class Row(Settings):
    image: InnerPath
    task: Annotated[Literal["free_viewing", "search"], BeforeValidator(_task)]
    block: Annotated[Name, AfterValidator(_block)] | None = None
    mask: InnerPath | None = None
    target: Annotated[Literal["present", "absent"], AnyCase] = "present"
    slide: InnerPath | None = None
    subtype: Name | None = None
    level: Count = 1
    contrast: Number | None = None
    contrast_unit: str | None = None
    difficulty: Annotated[Literal["easy", "hard"], AnyCase] | None = None
    background: Annotated[Rgb, BeforeValidator(_colour)] | None = None


def read_own(folder: Folder, table: Path) -> list[Original]:
    rows = read_table(table, Row)
    if not rows:
        raise InputError(f"{table} lists no images. Add a row for each.")
    originals, problems = [], []
    for row in rows:
        try:
            originals.append(_original(row, folder, table))
        except InputError as error:
            problems.append(str(error))
    if problems:  # all at once, so that one round of editing mends the table
        raise InputError(shortened(list(dict.fromkeys(problems))))
    return originals


def _original(row: Row, folder: Folder, table: Path) -> Original:
    def find(name: str, home: str) -> Path:
        name = name.removeprefix("./")
        bare = name.rpartition(".")[0] if name.lower().endswith(SUFFIXES) else name
        if found := folder.find(f"{home}/{name}", name, f"{home}/{bare}", bare):
            return found
        raise InputError(
            f"{table} names {name}, which is in neither {folder.root} nor its folder {home}. "
            "Correct the name, or add the file."
        )

    image = find(row.image, "images")
    if row.target == "absent" and row.mask:
        raise InputError(f"{table}: {row.image} has a mask, but its target is absent. Remove one.")
    mask = None
    if row.mask:
        mask = find(row.mask, "masks")
    elif row.target == "present":
        namesake = image.relative_to(folder.root).with_suffix("").as_posix()
        mask = folder.find("masks/" + re.sub(r"(?i)^images/", "", namesake))
    if mask == image:
        raise InputError(f"{table}: {row.image} is its own mask. Put the mask in the folder masks.")
    if row.task == "search" and row.target == "present" and not mask:
        raise InputError(
            f"{table}: the search image {row.image} has no mask. Add masks/{image.stem}.png, name "
            "one in a column mask or, if there is nothing to find, write absent in a column target."
        )
    block = row.block or row.task.replace("_", "-")
    return Original(
        image=image,
        mask=mask,
        slide=find(row.slide, "slides") if row.slide else None,
        background=row.background,
        columns={
            **row.model_dump(include={"task", "level", "contrast", "contrast_unit", "difficulty"}),
            "type": 0,
            "type_name": "own images",
            "subtype": row.subtype or block,
            "block": block,
        },
    )
