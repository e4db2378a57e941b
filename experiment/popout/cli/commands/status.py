"""``popout status``."""

from typing import TYPE_CHECKING

import click

from popout.cli.options import data_option, study_option
from popout.study import SESSIONS, TREES, StudyFolder

if TYPE_CHECKING:
    from popout.sessions.roster import Standing


@click.command("status")
@data_option
@study_option
def command(study: StudyFolder, data: str) -> None:
    """List the participants, with each session's progress and verdict."""
    from popout.sessions.ids import known_ids, retired_ids
    from popout.sessions.roster import roster

    people, running, retired = roster(study, data), study.running(), retired_ids(study, data)
    count = {0: "No participants", 1: "1 participant"}.get(len(people))
    lines = [f"{count or f'{len(people)} participants'} in sessions/{data}."]
    if people:
        lines += ["", *_table(people, [name for tree, name in running if tree == data]), ""]
    for person in people:
        lines += [f"! {person.id}: {person.damage}"] if person.damage else []
        if person.id in retired:
            lines.append(f"! {person.id}: the withdrawal was cut short. Withdraw them again.")
        if (data, person.id.lower()) not in running:
            for part in person.sessions:
                lines += [f"! {person.id}, session {part.session}: {w}" for w in part.warnings]
    lines += [f"Running now: {name} ({tree})." for tree, name in running if tree != data]
    lines += [f"Withdrawn: {', '.join(retired)}."] if retired else []
    for tree in TREES:
        if tree != data and (others := known_ids(study, tree)):
            lines.append(f"sessions/{tree} has {len(others)}: see `popout status --data {tree}`.")
    click.echo("\n".join(lines).rstrip())


def _table(people: list["Standing"], running: list[str]) -> list[str]:
    rows = [["ID", "Enrolled", "Training", "Session 1", "Session 2", ""]]
    for person in people:
        labels = {part.session: part.label for part in person.sessions}
        cells = [labels.get(session, "-") for session in SESSIONS]
        now = "running now" if person.id.lower() in running else ""
        rows.append([person.id, person.enrolled_on, *cells, now])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
