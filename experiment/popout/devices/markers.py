"""The lines that we write into a tracker's own file."""

from popout.runner.scene import Shown

#: EyeLink's documented limit. iView X documents none, so it gets the same.
LONGEST_LINE = 130
_MOST_LINES = 8  # the record holds the whole text, and a burst would flood the link


def escaped(text: str) -> str:
    r"""Return printable ASCII without double quotes, which ``unicode_escape`` decodes again.

    >>> print(escaped('Zoë said\n"stop"'))
    Zo\xeb said\n\x22stop\x22
    """
    return text.encode("unicode_escape").decode("ascii").replace('"', r"\x22")


def as_lines(escaped_text: str) -> list[str]:
    """Cut a text into lines that start with a word, so that none is read as a time or a command.

    >>> as_lines("12 trials left")
    ['TEXT 12 trials left']
    """
    text = escaped_text if escaped_text[:1].isalpha() else f"TEXT {escaped_text}"
    step = LONGEST_LINE - len("MORE ")
    starts = range(LONGEST_LINE, len(text), step)[: _MOST_LINES - 1]
    return [text[:LONGEST_LINE], *(f"MORE {text[start : start + step]}" for start in starts)]


def trial_variables(shown: Shown) -> dict[str, str]:
    entry = shown.entry
    values = {
        "block": shown.block,
        "task": shown.task,
        "stimulus": entry.id,
        "type": entry.type,
        "subtype": entry.subtype,
        "level": entry.level,
    }
    return {name: escaped(str(value)) for name, value in values.items()}


def target_edges(shown: Shown) -> str | None:
    """Return the trigger box's left, top, right and bottom, in whole screen pixels."""
    box = shown.trigger_box_px
    return " ".join(str(round(edge)) for edge in box) if box else None
