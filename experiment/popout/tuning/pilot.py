"""The recordings that ``tune`` works on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from popout.errors import SetupError
from popout.sessions.ids import known_ids
from popout.sessions.participant import Participant, participants
from popout.sessions.record import Record
from popout.sessions.trials import Trial
from popout.stimuli.manifest import StimulusSet
from popout.study import TREES, StudyFolder


@dataclass(frozen=True)
class Session:
    """Session 1 or 2 of one participant, with the stimuli that it showed."""

    record: Record
    stimuli: StimulusSet

    @property
    def participant(self) -> str:
        return self.record.participant.id

    @property
    def searches(self) -> list[Trial]:
        return [trial for trial in self.record.trials if trial.task == "search"]


def read_pilot(study: StudyFolder, data: str, names: Sequence[str] = ()) -> list[Session]:
    """Return the sessions of the named participants, or of all in the tree."""
    named = dict.fromkeys(Participant.find(study, data, name) for name in names)
    find = cache(lambda set_id: StimulusSet.find(study, set_id))
    sessions = [
        Session(record, find(person.enrolment["stimulus_set"]))
        for person in named or participants(study, data)
        for record in person.records()
        if record.session != "training"
    ]
    if not any(session.searches for session in sessions):
        others = [f"--data {tree}" for tree in TREES if tree != data and known_ids(study, tree)]
        fix = (
            f"There are recordings under {' and '.join(others)}."
            if others
            else "Record a pilot with `popout run --pilot`, or try `popout dry-run`."
        )
        raise SetupError(f"sessions/{data} holds no search trial of session 1 or 2. {fix}")
    return sessions
