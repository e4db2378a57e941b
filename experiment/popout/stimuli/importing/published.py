"""The published SID4VAM images, whose file names say what they show.

A name is d{1 easy, 2 hard}B{task}B{subtype}B{label}, with G for a hyphen and p for a decimal point.
"""

import re
from collections import defaultdict
from pathlib import Path

from popout.errors import InputError
from popout.stimuli.importing.original import Original
from popout.stimuli.importing.pictures import Folder
from popout.stimuli.types import discover
from popout.stimuli.types.segmentation_spacing import PAPER_GAPS
from popout.stimuli.writer import level_columns

_NAME = re.compile(r"d[12]B(?:fv([1-5])|vs([1-9]|10))B(.+)B(\d+(?:p\d+)?)", re.IGNORECASE)
_PX_PER_DEG = 40
_ANGLES = (0, 9.59, 19.47, 30, 41.81, 56.44, 90)
_CELLS = (1.25, 1.67, 2.08, 2.5, 3.33, 4.17, 5)
_PSI = tuple(step / 6 for step in range(7))

#: Each type's labels, from hard to easy. The authors' labels for type 9 fall as contrast rises.
_LABELS: dict[int, tuple[float, ...]] = {
    1: (180, 135, 105, 75, 45, 30, 15),
    2: _ANGLES,
    3: tuple(PAPER_GAPS.values()),
    4: (3, 5, 7, 8, 9, 10),
    5: (2.5, 3.33, 4.17, 5, 5.83, 6.67, 7.5),
    6: (34, 29, 23, 18, 13, 7, 2),
    7: _CELLS,
    8: (1.5, 1.55, 1.6, 1.65, 1.7, 1.75, 1.8),
    9: _PSI[::-1],
    10: _PSI,
    11: _CELLS,
    12: _ANGLES,
    13: (0, 33.56, 48.19, 60, 70.53, 80.41, 90),
    14: _ANGLES,
    15: (0, 4.26, 8.65, 13.33, 18.58, 25.09, 40),
}


def _same(*names: str) -> dict[str, str]:
    return {name: name for name in names}


#: How the authors' name for a subtype ends, and our name for it. Other types have one subtype.
_SUBTYPES = {
    2: _same("single", "superimposed"),
    5: _same("dissimilar", "similar"),
    6: _same("feature", "conjunctive", "feature-absent", "conjunctive-absent"),
    7: {"circlebar-circle": "bar-presence", "circle-circlebar": "bar-absence"},
    8: {"rms0p9": "low-relief", "rms1p1": "high-relief"},
    9: {
        "rt-wb": "red-on-grey",
        "rt-rrb": "red-on-red",
        "bt-wb": "blue-on-grey",
        "bt-rrb": "blue-on-red",
    },
    10: {"wt-hb": "dark", "wt-bb": "light"},
    13: _same("homogeneous", "tilted-right", "flanking"),
    14: {f"nonlinear{step}": f"nonlinear-{step}" for step in (10, 20, 90)} | _same("linear"),
    15: _same("steep", "steepest", "steep-right"),
}
_NO_CONTRAST_LEVEL = {1: 1, 2: 1, 9: 1, 10: 1, 11: 4, 12: 1, 13: 1, 14: 1, 15: 1}
#: The authors' generator turns these targets even at the first level.
_ALWAYS_TURNED = ("nonlinear-10", "nonlinear-20")


def is_published(path: Path) -> bool:
    return _NAME.fullmatch(path.stem) is not None


def parse_name(path: Path) -> tuple[int, str, float]:
    """Return the type, our name for the subtype, and the label.

    >>> parse_name(Path("d2Bvs4BbTGrrBB0p16667.png"))
    (9, 'blue-on-red', 0.16667)
    """
    match = _NAME.fullmatch(path.stem)
    if not match:
        raise InputError(
            f"{path} is not named like the published images around it, such as "
            "d2Bvs1BfeatureB34.png. Move it elsewhere."
        )
    viewing, search, code, label = match.groups()
    number = int(viewing) if viewing else int(search) + 5
    known = _SUBTYPES.get(number, {"": "default"})
    for ending, subtype in known.items():
        if re.search(ending.replace("-", "[g-]") + "$", code, re.IGNORECASE):
            return number, subtype, float(label.lower().replace("p", "."))
    raise InputError(f"{path}: type {number} has no subtype {code}. Known: {', '.join(known)}.")


def read_published(folder: Folder, images: list[Path]) -> list[Original]:
    kinds = {kind.number: kind for kind in discover().values()}
    series: dict[tuple[int, str], list[tuple[float, Path]]] = defaultdict(list)
    for image in images:
        number, subtype, label = parse_name(image)
        series[number, subtype].append((label, image))
    originals = []
    for (number, subtype), members in sorted(series.items()):
        usual = _LABELS[number]
        members.sort(reverse=usual[0] > usual[-1])
        for rank, (label, image) in enumerate(members, start=1):
            nearest = 1 + usual.index(min(usual, key=lambda other: abs(other - label)))
            level = rank if len(members) == len(usual) else nearest
            absent = subtype.endswith("-absent") or (number, level) == (1, 1)
            unseen = level == _NO_CONTRAST_LEVEL.get(number) and subtype not in _ALWAYS_TURNED
            columns = {
                "type": number,
                "type_name": kinds[number].title,
                "subtype": subtype,
                **level_columns(level, len(usual)),
                "task": kinds[number].task,
                "contrast": label,
                "contrast_unit": "published label",
                "paper_label": label,
                "discriminable": not (absent or unseen),
            }
            originals.append(
                Original(
                    image=image,
                    mask=None if absent else _mask_of(image, folder),
                    columns=columns,
                    textured=number in (1, 8),
                    px_per_deg=_PX_PER_DEG,
                    target_deg=_extent_deg(number, usual[level - 1]),
                )
            )
    return originals


def _mask_of(image: Path, folder: Folder) -> Path:
    if mask := folder.find(f"mmaps/{image.stem}", f"masks/{image.stem}"):
        return mask
    raise InputError(
        f"{image.name} has no mask of the same name in the folder mmaps or masks of "
        f"{folder.root}. Name the folder that holds both the images and the masks."
    )


def _extent_deg(number: int, label: float) -> float | None:
    """Return the size of a search target, which is smaller than its mask."""
    if number <= 5:
        return None
    return {7: 0.7 * label, 8: 0.7, 9: 1.5, 10: 1.5, 11: 0.6 * label}.get(number, 1.875)
