"""``popout fetch``."""

from typing import TYPE_CHECKING

import click

from popout.cli.options import data_option, study_option
from popout.errors import SetupError, TrackerError
from popout.study import StudyFolder

if TYPE_CHECKING:
    from popout.sessions.record import Record
    from popout.settings.rig import Rig


@click.command("fetch")
@click.option("--participant", "typed_id", metavar="ID", required=True, help="Whose files.")
@click.option(
    "--rig",
    "rig_name",
    metavar="NAME",
    help="A rig in calibration/.  [default: the rig as it was when the file was begun]",
)
@data_option
@study_option
def command(study: StudyFolder, typed_id: str, rig_name: str | None, data: str) -> None:
    """Save the tracker's own files that a session had to leave behind.

    An EyeLink's file is copied into the record. iView X writes its file on its own PC.
    """
    from filelock import Timeout

    from popout.sessions.participant import Participant

    participant = Participant.find(study, data, typed_id)
    rig = study.rig(rig_name) if rig_name else None
    if busy := [name for tree, name in study.running() if tree != "simulated"]:
        raise SetupError(f"Participant {busy[0]} is using the tracker. Fetch after the session.")
    try:
        with study.lock(participant.lock_name):
            records = [record for record in participant.records() if record.unsaved_tracker_files]
            problems = [problem for record in records for problem in _fetch_all(record, rig)]
    except Timeout:
        raise SetupError(f"{participant.id} is being run. Fetch after the session.") from None
    if problems:
        raise SetupError("\n".join(problems))
    if not records:
        click.echo(f"{participant.id} has no tracker file left to fetch.")


def _fetch_all(record: "Record", rig: "Rig | None") -> list[str]:
    """Return what went wrong. One file that fails does not hold back the others."""
    from popout.sessions.tracker_files import fetchable_files

    problems, fetchable = [], fetchable_files(record)
    for name in record.unsaved_tracker_files:
        try:
            if name not in fetchable:
                raise TrackerError(
                    "A later recording has replaced it in iView X. "
                    f"The samples are still in {record.gaze_folder}."
                )
            _fetch(record, name, _rig_for(record, name, rig))
        except TrackerError as error:
            problems.append(f"{name} of session {record.session} is not saved. {error}")
    return problems


def _rig_for(record: "Record", name: str, chosen: "Rig | None") -> "Rig":
    from popout.settings.rig import Rig

    begun = next(event for event in record.named("tracker_file_begun") if event["name"] == name)
    used = Rig.model_validate([run for run in record.runs if run["n"] < begun["n"]][-1]["rig"])
    if chosen and chosen.tracker != used.tracker:
        raise TrackerError(
            f"It was recorded with rig {used.name}, and {chosen.name} has another kind of tracker. "
            "Leave out --rig, or name that one."
        )
    return chosen or used


def _fetch(record: "Record", name: str, rig: "Rig") -> None:
    from contextlib import closing

    from popout.devices.registry import make_tracker
    from popout.runner.fetching import fetch_file

    click.echo(f"Asking the tracker for {name} of session {record.session} ...")
    with closing(make_tracker(rig, None)) as tracker:
        tracker.connect()
        saved = fetch_file(record, name, tracker)
    if saved.confirmed:
        click.echo(f"Saved {record.vendor_folder / saved.location}.")
    else:
        click.echo(f"The tracker was told to save {saved.location}. Check that it is on its PC.")
