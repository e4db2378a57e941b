"""The catalogue: the levels, sizes, colours and counts of ``stimuli/catalogue.yaml``."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any, NamedTuple

from pydantic import Field, create_model, model_validator

from popout.errors import InputError
from popout.settings.fields import Count, Name, Settings, Whole
from popout.settings.yaml_file import load_settings
from popout.stimuli.stage import Layout
from popout.stimuli.subtype import Subtype
from popout.stimuli.types import discover

SubtypeName = Annotated[Name, Field(pattern=r"^[a-z0-9_-]{1,40}$")]


class Training(Settings):
    type: Name
    levels: tuple[Count, ...]  # one fresh image of every subtype at each of these level numbers


class Catalogue(Settings):
    seed: Annotated[Whole, Field(ge=0)]
    images_per_level: Annotated[Count, Field(le=50)] = 1
    layout: Layout
    training: Training
    types: Settings  # one key for each file in ``types``; see ``load_catalogue``

    @model_validator(mode="after")
    def _has_training(self) -> "Catalogue":
        if self.training.type not in {key for key, _, _ in self.subtypes()}:
            raise ValueError(f"training.type is {self.training.type}, which is not under types")
        return self

    def subtypes(self) -> Iterator[tuple[str, str, Subtype]]:
        """Yield each type's key with the name and the settings of each of its subtypes."""
        for key, subtypes in self.types:
            for name, subtype in subtypes.items():
                yield key, name, subtype


class Levels(NamedTuple):
    """The list that sets a subtype's levels. Its values are the manifest's ``level_value``."""

    path: tuple[str, ...]  # the keys that lead to it in the file
    values: tuple[float, ...]  # hardest first
    lowest: float
    highest: float
    whole: bool
    unit: str


def load_catalogue(path: Path) -> Catalogue:
    return load_settings(path, _model(tuple(discover().items())))


@cache
def _model(kinds: tuple[tuple[str, Any], ...]) -> type[Catalogue]:
    fields: dict[str, Any] = {
        key: (GenericAlias(dict, (SubtypeName, kind)), {}) for key, kind in kinds
    }
    types = create_model("Types", __base__=Settings, **fields)
    return create_model("Catalogue", __base__=Catalogue, types=(types, ...))


def levels_of(catalogue: Catalogue, type_number: int, subtype_name: str) -> Levels:
    for key, name, subtype in catalogue.subtypes():
        if (subtype.number, name) == (type_number, subtype_name):
            path = "types", key, name, "levels"
            return Levels(
                path, subtype.levels, *subtype.level_range, subtype.whole_levels, subtype.level_unit
            )
    raise InputError(f"The catalogue has no subtype {subtype_name} of type {type_number}.")
