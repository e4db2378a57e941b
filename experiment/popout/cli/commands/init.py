"""``popout init``."""

from pathlib import Path

import click

from popout.study import StudyFolder


@click.command("init")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Make a study folder with the default settings.

    Files that are already there are kept.
    """
    existed = StudyFolder(folder).protocol_file.is_file()
    study = StudyFolder.create(folder)
    if existed:
        click.echo(f"{study.root} is a study folder already. Its settings and data are kept.")
    else:
        click.echo(f"The study folder is {study.root}. Go there and try `popout dry-run`.")
