"""Whose recordings may be pooled. Analysis, export, tuning and scoring all start here."""

from collections.abc import Sequence

from popout.errors import SetupError
from popout.sessions.ids import retired_ids
from popout.sessions.participant import Participant, participants
from popout.sessions.record import Record
from popout.study import TREES, StudyFolder


def pooled_records(study: StudyFolder, data: str, names: Sequence[str] = ()) -> list[Record]:
    """Return the begun sessions of the named participants, or of everyone in the tree.

    A folder of someone who withdrew is refused, not passed over: it still has to be deleted.
    """
    named = dict.fromkeys(Participant.find(study, data, name) for name in names)
    retired = {name.lower() for name in retired_ids(study, data)}
    records = []
    for person in named or participants(study, data):
        if person.id.lower() in retired:
            raise SetupError(
                f"{person.id} withdrew, but their folder is still in {study.tree(data)}. "
                f"Run `popout withdraw {person.id} --data {data}` first."
            )
        person.enrolment  # noqa: B018  (a folder moved here from another tree is refused)
        records += person.records()
    return records


def other_trees(study: StudyFolder, data: str) -> str:
    """Say where there are recordings, for someone who found none in ``data``; or nothing."""
    others = [f"--data {tree}" for tree in TREES if tree != data and participants(study, tree)]
    return f"There are recordings under {' and '.join(others)}." if others else ""
