"""Participant IDs, and the folders that they name."""

import re
from pathlib import Path

from popout.errors import InputError
from popout.files import read_text
from popout.study import TREES, StudyFolder

MAX_LENGTH = 32


def retired_file(study: StudyFolder, data: str) -> Path:
    """The IDs of those who withdrew, one on each line."""
    return study.tree(data) / "withdrawn.txt"


def retired_ids(study: StudyFolder, data: str) -> list[str]:
    path = retired_file(study, data)
    return read_text(path, limit_mb=10).split() if path.is_file() else []


def known_ids(study: StudyFolder, data: str) -> list[str]:
    folders = study.tree(data).glob("sub-*/")
    return sorted(folder.name.removeprefix("sub-") for folder in folders if folder.is_dir())


def clean_id(typed: str) -> str:
    """Return the ID that was meant, or refuse it with the rule.

    >>> clean_id(" sub-007 ")
    '007'
    """
    name = re.sub(r"(?i)^sub-", "", typed.strip())
    if len(name) > MAX_LENGTH or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", name):
        raise InputError(
            f"{typed[:60]!r} cannot be an ID. Use up to {MAX_LENGTH} letters (A to Z), digits, "
            "- and _, starting with a letter or digit. Do not use a name."
        )
    return name


def spelling(study: StudyFolder, data: str, typed: str) -> str:
    """Return a known or withdrawn ID as it was first spelt, or say which tree has it."""
    name = clean_id(typed)
    for tree in (data, *TREES):
        for other in (*known_ids(study, tree), *retired_ids(study, tree)):
            if other.lower() == name.lower():
                if tree == data:
                    return other
                raise InputError(
                    f"There is no participant {name} in sessions/{data}. Add --data {tree}."
                )
    raise InputError(f"There is no participant {name} in sessions/{data}. See `popout status`.")


def resolve_id(study: StudyFolder, data: str, typed: str) -> str:
    """Return a known ID as it was first spelt, or a new one that cannot be confused with any."""
    name = clean_id(typed)
    if any(_bare(other) == _bare(name) for other in retired_ids(study, data)):
        raise InputError(f"{name} was withdrawn, and an ID is never used again. Choose another.")
    alike = [other for other in known_ids(study, data) if _bare(other) == _bare(name)]
    for other in alike:
        if other.lower() == name.lower():
            return other
    if alike:
        raise InputError(f"{name} is too like {alike[0]}. Use that ID, or a clearly different one.")
    return name


def _bare(name: str) -> str:
    return re.sub("[-_]", "", name.lower())
