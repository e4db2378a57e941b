"""``popout stimuli``."""

import click

from popout.cli.options import rig_option, study_option
from popout.study import StudyFolder


@click.group("stimuli")
def command() -> None:
    """Make, check or import the image set."""


@command.command()
@click.option("--seed", type=click.IntRange(min=0), help="[default: seed in the catalogue]")
@rig_option
@study_option
def generate(seed: int | None, rig_name: str | None, study: StudyFolder) -> None:
    """Draw the images of stimuli/catalogue.yaml."""
    from popout.stimuli.generate import generate_set

    made = generate_set(study, seed, rig_name)
    click.echo(f"{len(made.entries)} images are in {made.folder}.")
