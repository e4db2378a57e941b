"""``events.jsonl``: one JSON object on each line, numbered without gaps."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from popout.errors import RecordError

Event = dict[str, Any]

_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, default=str).encode


class Events(NamedTuple):
    events: list[Event]
    torn_lines: list[int]  # the numbers of the lines that a crash left unfinished


def format_event(event: Event) -> bytes:
    return f"{_encode(event)}\n".encode()


def parse_event(line: bytes) -> Event | None:
    """Return None for a line that is not a whole event."""
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return event if isinstance(event, dict) and event.keys() >= {"n", "event", "host_us"} else None


def read_events(path: Path) -> Events:
    """A broken line is forgiven only at the end, or just before a ``resumed`` event."""
    events: list[Event] = []
    forgiven: list[int] = []
    broken: list[int] = []
    data = path.read_bytes() if path.is_file() else b""
    for number, line in enumerate(data.split(b"\n"), start=1):
        event = parse_event(line)
        if event is None:
            broken += [number] if line.strip() else []
            continue
        if broken:
            if event["event"] != "resumed":
                raise RecordError(f"{path}, line {broken[0]} is damaged. Restore it from a backup.")
            forgiven, broken = forgiven + broken, []
        events.append(event)
    return Events(events, forgiven + broken)


def last_event(path: Path) -> Event | None:
    """Return the last line's event without reading the whole file."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 16384, 0))
        return parse_event(file.read().rstrip().rpartition(b"\n")[2])
