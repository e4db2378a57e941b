"""``popout tune``."""

import textwrap
from typing import TYPE_CHECKING

import click

from popout.cli.batch import collect_rarely
from popout.cli.options import data_option, study_option
from popout.study import StudyFolder

if TYPE_CHECKING:
    from popout.tuning.proposal import Edit


@click.command("tune")
@click.option("--dwell-ms", metavar="N", multiple=True, help="A dwell to try.")
@click.option("--margin-deg", metavar="X", multiple=True, help="A margin to try.")
@click.option("--flicker-ms", metavar="N", multiple=True, help="A flicker tolerance to try.")
@click.option("--blink-ms", metavar="N", multiple=True, help="A blink tolerance to try.")
@click.option("--inside-share", metavar="X", multiple=True, help="An inside share to try.")
@click.option("--participant", metavar="ID", multiple=True, help="Use only this participant.")
@click.option("--apply", is_flag=True, help="Make the proposed changes to the YAML files.")
@click.option(
    "--only",
    type=click.Choice(["trigger", "levels"], case_sensitive=False),
    help="Show or apply only this part of the proposal.",
)
@data_option
@study_option
def command(
    study: StudyFolder,
    data: str,
    participant: tuple[str, ...],
    apply: bool,
    only: str | None,
    **grid: tuple[str, ...],
) -> None:
    """Recommend trigger settings and contrast levels from a pilot.

    Repeat an option to try several values. What no option names keeps its recorded value. With
    none, a standard grid is tried.
    """
    collect_rarely()
    from popout.tuning.findings import tune
    from popout.tuning.page import write_findings

    findings = tune(study, data, grid, participant)
    page = write_findings(findings, study, data)
    if findings.simulated:
        click.echo("This gaze is simulated. It says nothing about people.\n")
    for topic, sentences in findings.summary().items():
        text = f"{topic + ':':<10}{' '.join(sentences)}"
        click.echo(textwrap.fill(text, 100, subsequent_indent=" " * 10))
    edits = {part: edit for part, edit in findings.edits.items() if only in (None, part)}
    for edit in edits.values():
        click.echo("\n" + edit.diff(study.root), nl=False)
    click.echo(f"\nFigures: {page}\nTable:   {page.with_suffix('.csv')}")
    if not edits:
        click.echo("No change is proposed.")
    elif apply:
        _apply(study, edits)
    else:
        click.echo("To make these changes, run the same command with --apply.")


def _apply(study: StudyFolder, edits: dict[str, "Edit"]) -> None:
    from popout.sessions.ids import known_ids

    for edit in edits.values():
        edit.apply()
        click.echo(f"Changed {edit.path}.")
    if "levels" in edits:
        click.echo("Now run `popout stimuli generate`. Earlier recordings keep their own stimuli.")
    if known_ids(study, "recorded"):
        click.echo("Real participants were recorded before this, so a new one needs --reason.")
