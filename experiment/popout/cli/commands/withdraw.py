"""``popout withdraw``."""

import sys

import click

from popout.cli.options import data_option, study_option
from popout.errors import InputError
from popout.study import StudyFolder


@click.command("withdraw")
@click.argument("participant", metavar="ID")
@data_option
@click.option("--yes", is_flag=True, help="Delete without asking.")
@study_option
def command(study: StudyFolder, participant: str, data: str, yes: bool) -> None:
    """Delete a participant's files and every result made from them.

    It lists them first. The ID can never be used again.
    """
    from popout.sessions.withdrawal import Withdrawal

    withdrawal = Withdrawal.plan(study, data, participant)
    name, listing = withdrawal.person.id, withdrawal.listing()
    if not listing:
        click.echo(f"{name} is already withdrawn, and nothing of theirs is left in the study.")
        return
    click.echo(f"Withdrawing {name} deletes these for good:")
    click.echo("\n".join(f"  {line}" for line in listing))
    click.echo("These are out of popout's reach, so see to them yourself:")
    click.echo("\n".join(f"  {line}" for line in withdrawal.reminders()))
    if not yes:
        if not sys.stdin.isatty():
            raise InputError("Nothing was deleted. To delete these, add --yes.")
        if not click.confirm(f"Delete everything of {name}?"):
            raise InputError("Nothing was deleted.")
    withdrawal.carry_out()
    click.echo(f"{name} is withdrawn. `popout analyse` makes the results again without them.")
