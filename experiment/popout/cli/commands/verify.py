"""``popout verify``."""

import click

from popout.cli.options import study_option
from popout.study import TREES, StudyFolder


@click.command("verify")
@click.option(
    "--data",
    type=click.Choice(TREES, case_sensitive=False),
    help="Which recordings to check.  [default: all]",
)
@click.option("--rebuild-tables", is_flag=True, help="First write each trials.tsv from its events.")
@study_option
def command(study: StudyFolder, data: str | None, rebuild_tables: bool) -> None:
    """Check every record, and replay every decision from the raw samples."""
    from functools import cache

    from tqdm import tqdm

    from popout.errors import PopoutError, SetupError
    from popout.sessions.participant import participants
    from popout.sessions.recorder import write_table
    from popout.sessions.verification import verify_record
    from popout.stimuli.manifest import StimulusSet

    problems = sessions = replayed = 0

    def tell(kind: str, place: object, texts: list[str]) -> int:
        for text in texts:
            tqdm.write(f"{kind}  {place}: {text}")
        return len(texts)

    @cache
    def stimulus_set(set_id: str) -> StimulusSet:
        nonlocal problems
        stimuli = StimulusSet.find(study, set_id)
        problems += tell("FAIL", stimuli.folder.relative_to(study.root), stimuli.problems())
        return stimuli

    running = study.running()
    everyone = [
        person for tree in ([data] if data else TREES) for person in participants(study, tree)
    ]
    for person in tqdm(everyone, unit="participant", delay=1, disable=None):
        if (person.data, person.id.lower()) in running:
            tell("note", person.folder.relative_to(study.root), ["Running now, so not checked."])
            continue
        try:
            stimuli = stimulus_set(person.enrolment["stimulus_set"])
            for record in person.records():
                if rebuild_tables:
                    record.require_its_events()
                    write_table(record, record.trials)
                found = verify_record(record, stimuli)
                tell("note", record.folder.relative_to(study.root), found.notes)
                problems += tell("FAIL", record.folder.relative_to(study.root), found.problems)
                sessions, replayed = sessions + 1, replayed + found.replayed
            person.require_its_sessions()
        except PopoutError as error:
            problems += tell("FAIL", person.folder.relative_to(study.root), [str(error)])
    summary = f"Sessions checked: {sessions}. Search trials replayed: {replayed}."
    if problems:
        raise SetupError(f"{summary} Problems: {problems}.")
    click.echo(f"{summary} {'All is in order' if sessions else 'There is no recording yet'}.")
