"""``popout export``."""

from pathlib import Path

import click

from popout.cli.batch import collect_rarely
from popout.cli.options import data_option, study_option
from popout.study import StudyFolder


@click.command("export")
@click.argument("target", metavar="DIR", type=click.Path(path_type=Path))
@data_option
@click.option(
    "--detector",
    metavar="NAME",
    default="adaptive",
    show_default=True,
    help="How to find fixations: adaptive, or the paper's thresholds, berga2019.",
)
@study_option
def command(study: StudyFolder, target: Path, data: str, detector: str) -> None:
    """Write a BIDS dataset, with maps for saliency benchmarks, into a new folder."""
    collect_rarely()
    from popout.analysis.export.dataset import export_study

    done = export_study(study, data, target, detector)
    click.echo(
        f"Wrote {'simulated' if done.simulated else data} data to {target.resolve()} "
        f"(participants: {done.participants}, sessions: {done.sessions}, "
        f"images with maps: {done.maps})."
    )
