"""The recordings that ``tune`` works on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from popout.analysis.pool import other_trees, pooled_records
from popout.errors import SetupError
from popout.sessions.record import Record
from popout.sessions.trials import Trial
from popout.stimuli.manifest import StimulusSet
from popout.study import StudyFolder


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
    find = cache(lambda set_id: StimulusSet.find(study, set_id))
    sessions = [
        Session(record, find(record.header["stimulus_set"]))
        for record in pooled_records(study, data, names)
        if record.session != "training"
    ]
    if not any(session.searches for session in sessions):
        fix = (
            other_trees(study, data) or "Record with `popout run --pilot`, or try `popout dry-run`."
        )
        raise SetupError(f"sessions/{data} holds no search trial of session 1 or 2. {fix}")
    return sessions
