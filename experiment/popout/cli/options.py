"""Options that several commands share."""

from pathlib import Path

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
