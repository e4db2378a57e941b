"""``popout run``."""

import click

from popout.cli.options import pilot_options, rig_option, study_option
from popout.study import SESSIONS, StudyFolder


@click.command("run")
@click.option("--participant", metavar="ID", required=True, help="A code, never a name.")
@rig_option
@click.option(
    "--session",
    type=click.Choice(SESSIONS, case_sensitive=False),
    help="Run only this session.  [default: all that are due]",
)
@click.option("--pilot", is_flag=True, help="Keep the recording apart, in sessions/pilot.")
@click.option("--skip-calibration", is_flag=True, help="Only with the mouse rig.")
@click.option("--consent", is_flag=True, help="A new participant has given informed consent.")
@click.option(
    "--vision",
    type=click.Choice(("none", "glasses", "contacts", "other"), case_sensitive=False),
    help="A new participant's vision correction.",
)
@click.option(
    "--reason",
    default="",
    help="Why to go on despite failed checks, changed settings or the order of sessions. Logged.",
)
@pilot_options
@study_option
def command(
    study: StudyFolder,
    participant: str,
    rig_name: str | None,
    session: str | None,
    pilot: bool,
    skip_calibration: bool,
    consent: bool,
    vision: str | None,
    reason: str,
    overrides: list[str],
) -> None:
    """Run, or continue, what is due for a participant."""
    from popout.cli.real_run import Request, run

    run(
        study,
        Request(
            participant=participant,
            rig_name=rig_name,
            session=session,
            pilot=pilot,
            skip_calibration=skip_calibration,
            consent=consent,
            vision=vision,
            reason=reason.strip(),
            overrides=overrides,
        ),
    )
