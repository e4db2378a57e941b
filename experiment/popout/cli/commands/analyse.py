"""``popout analyse``."""

import click

from popout.cli.batch import collect_rarely
from popout.cli.options import data_option, study_option
from popout.study import StudyFolder


@click.command("analyse")
@data_option
@click.option(
    "--detector",
    type=click.Choice(["adaptive", "berga2019"], case_sensitive=False),
    default="adaptive",
    show_default=True,
    help="How fixations are found: by each recording's own noise, or by the paper's thresholds.",
)
@study_option
def command(study: StudyFolder, data: str, detector: str) -> None:
    """Write the report, with its figures and tables.

    It goes to results/DATA/report.html, and replaces the one before.
    """
    collect_rarely()
    from popout.analysis.report import write_report

    click.echo(f"The report is {write_report(study, data, detector)}")
