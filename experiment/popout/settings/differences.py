"""Compare settings as they were saved with settings as they are."""

from collections.abc import Iterator
from typing import Any, NamedTuple


class Difference(NamedTuple):
    key: str  # with dots between nested keys; the items of a list count from 1
    before: Any
    now: Any

    def __str__(self) -> str:
        return f"{self.key} was {str(self.before)[:60]!r} and is now {str(self.now)[:60]!r}"


def differences(before: Any, now: Any, key: str = "") -> Iterator[Difference]:
    """Yield each value that differs.

    >>> print(*differences({"a": [1, 2], "b": 3}, {"a": [1, 5], "b": 3}))
    a.2 was '2' and is now '5'
    """
    if isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        before, now = dict(enumerate(before, 1)), dict(enumerate(now, 1))
    if isinstance(before, dict) and isinstance(now, dict):
        for name in before | now:
            yield from differences(before.get(name), now.get(name), f"{key}.{name}".lstrip("."))
    elif before != now:
        yield Difference(key, before, now)
