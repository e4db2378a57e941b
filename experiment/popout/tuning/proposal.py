"""Change values in a YAML file, and nothing else: comments, order and line ends are kept."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from popout.errors import InputError
from popout.files import write_whole

Keys = tuple[str, ...]
NOTE = "before tuning: "


class Edit(NamedTuple):
    path: Path
    before: str
    after: str

    def diff(self, root: Path) -> str:
        name = self.path.relative_to(root).as_posix()
        before, after = self.before.splitlines(), self.after.splitlines()
        lines = difflib.unified_diff(before, after, f"a/{name}", f"b/{name}", n=1, lineterm="")
        return "".join(f"{line}\n" for line in lines)

    def apply(self) -> None:
        write_whole(self.path, self.after)


def edit_yaml(path: Path, changes: Mapping[Keys, Sequence[float]]) -> Edit:
    """Replace the number, or each number of the list, at some keys of a file known to be valid.

    The old values go into the line's comment, which would otherwise credit the new ones to the
    old ones' source.
    """
    text = path.read_bytes().decode("utf-8")
    # This loader places each node by character, but unlike the C one it takes no tabs.
    scalars = list(_scalars(yaml.compose(text.replace("\t", " "), Loader=yaml.BaseLoader), ()))
    uses = Counter(id(node) for _, node in scalars)
    splices: list[tuple[int, int, str]] = []
    for keys, values in changes.items():
        nodes = [node for at, node in scalars if at == keys]
        if any(uses[id(node)] > 1 for node in nodes):
            raise InputError(
                f"{path}: {'.'.join(keys)} is shared through a YAML anchor, so it cannot be "
                "changed alone. Write it out in each place."
            )
        for node, value in zip(nodes, values, strict=True):
            splices.append((node.start_mark.index, node.end_mark.index, f"{value:g}"))
        end = nodes[-1].end_mark.index
        rest = re.split(r"[\r\n]", text[end:], maxsplit=1)[0]
        if re.fullmatch(r"[\s,\]}]*(#.*)?", rest) and NOTE not in rest:
            note = NOTE + ", ".join(node.value for node in nodes)
            end += len(rest.rstrip())
            splices.append((end, end, f"; {note}" if "#" in rest else f"  # {note}"))
    after = text
    for start, end, new in sorted(splices, reverse=True):
        after = after[:start] + new + after[end:]
    return Edit(path, text, after)


def _scalars(node: yaml.Node | None, keys: Keys) -> Iterator[tuple[Keys, yaml.Node]]:
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            yield from _scalars(value, (*keys, key.value.strip().lower()))
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _scalars(item, keys)
    elif node:
        yield keys, node
