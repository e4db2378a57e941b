"""Options that several commands share."""

import json
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from popout.study import TREES, StudyFolder

STUDY_ROOT = "popout.study_root"


def _open_study(ctx: click.Context, _: click.Parameter, root: Path | None) -> StudyFolder:
    study = StudyFolder.open(root or ctx.meta.get(STUDY_ROOT, Path()))
    ctx.meta[STUDY_ROOT] = study.root
    return study


study_option = click.option(
    "--study",
    type=click.Path(file_okay=False, path_type=Path),
    callback=_open_study,
    help="The study folder.  [default: the current folder]",
)
data_option = click.option(
    "--data",
    type=click.Choice(TREES, case_sensitive=False),
    default="recorded",
    show_default=True,
    help="Which recordings to use.",
)
rig_option = click.option(
    "--rig",
    "rig_name",
    metavar="NAME",
    help="A rig in calibration/.  [default: default_rig in the protocol]",
)


def pilot_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of a pilot; the command gets them all as ``overrides``."""

    @click.option("--type", "types", type=int, multiple=True, help="Run only this stimulus type.")
    @click.option("--block", "blocks", metavar="NAME", multiple=True, help="Run only this block.")
    @click.option("--trials-per-block", type=click.IntRange(min=1), help="Shorten every block.")
    @click.option(
        "--set",
        "settings",
        metavar="KEY=VALUE",
        multiple=True,
        help="Replace a setting of the protocol, or of the rig with rig.KEY.",
    )
    @wraps(command)
    def with_overrides(
        types: tuple[int, ...],
        blocks: tuple[str, ...],
        trials_per_block: int | None,
        settings: tuple[str, ...],
        **others: Any,
    ) -> None:
        subset = {"types": types, "blocks": blocks, "trials_per_block": trials_per_block}
        chosen = [f"subset.{key}={json.dumps(value)}" for key, value in subset.items() if value]
        command(overrides=[*settings, *chosen], **others)

    return with_overrides
