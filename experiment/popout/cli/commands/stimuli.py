"""``popout stimuli``."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from popout.cli.options import rig_option, study_option
from popout.errors import SetupError
from popout.study import StudyFolder

if TYPE_CHECKING:
    from popout.stimuli.manifest import StimulusSet


@click.group("stimuli")
def command() -> None:
    """Make, check or import the image set."""


@command.command()
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    metavar="N",
    help="Fixes every position.  [default: seed in the catalogue]",
)
@rig_option
@study_option
def generate(seed: int | None, rig_name: str | None, study: StudyFolder) -> None:
    """Draw the images of stimuli/catalogue.yaml.

    If a recording used the current set, that set moves to stimuli/archive.
    """
    from popout.stimuli.generate import generate_set

    before = set(study.archive.glob("*"))
    _announce(generate_set(study, seed, rig_name), set(study.archive.glob("*")) - before)


@command.command("import")
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--rescale",
    is_flag=True,
    help="Allow resampling: of your own images down to the screen's size, "
    "and of the published ones to the rig's pixels per degree.",
)
@rig_option
@study_option
def import_(folder: Path, rescale: bool, rig_name: str | None, study: StudyFolder) -> None:
    """Use the images in DIR instead of drawing them.

    DIR holds the published SID4VAM images and masks, or a set that popout made, or your own
    images with a table, images.csv:

    \b
      image,task
      beach.jpg,free_viewing
      desk.png,search

    A search image needs a mask of the same name in DIR/masks, with the target white on black.
    """
    from popout.stimuli.checking import own_blocks, shortened
    from popout.stimuli.importing.adopt import import_set

    before = set(study.archive.glob("*"))
    made, notes = import_set(study, folder, study.rig(rig_name), rescale=rescale)
    if notes:
        click.echo(shortened(notes))
    for line in own_blocks(made, study.protocol()):
        click.echo(line)
    _announce(made, set(study.archive.glob("*")) - before)


@command.command()
@study_option
def check(study: StudyFolder) -> None:
    """Check every file of the current set against its hash."""
    from popout.stimuli import checking
    from popout.stimuli.manifest import StimulusSet

    stimuli = StimulusSet.read(study.generated)
    if found := checking.faults(stimuli):
        advice = checking.repair_advice(stimuli)
        raise SetupError(f"The stimuli are damaged:\n{checking.shortened(found)}\n{advice}")
    for line in checking.own_blocks(stimuli, study.protocol()):
        click.echo(line)
    click.echo(f"{checking.summary(stimuli)}\nEvery file is as it was made.")
    checking.require_current(study, stimuli)


def _announce(made: "StimulusSet", archived: set[Path]) -> None:
    from popout.stimuli.checking import summary
    from popout.stimuli.contact_sheet import CONTACT_SHEET

    for folder in sorted(archived):
        click.echo(f"The earlier set is kept in {folder}.")
    click.echo(f"{summary(made)}\nSee them all in {made.folder / CONTACT_SHEET}.")
