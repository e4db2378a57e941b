"""Read a YAML file into typed settings.

Every scalar is read as text and typed by the model, so ``n``, ``no`` and ``007`` stay as written.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from popout.errors import InputError
from popout.files import read_text
from popout.settings.fields import Location, Model, validate

MAX_MB = 1
MAX_DEPTH = 20
MAX_VALUES = 100_000


def load_settings(path: Path, model: type[Model], overrides: Iterable[str] = ()) -> Model:
    """Load ``path``; each override is ``key=value``, with dots between nested keys."""
    nodes: dict[Location, yaml.Node] = {}
    values = _parse(read_text(path, MAX_MB), str(path), nodes)
    overridden = {apply_override(values, override): override for override in overrides}

    def place(location: Location) -> str:
        for depth in range(len(location), 0, -1):
            for keys, override in overridden.items():
                if keys[:depth] == location[:depth] and depth in (len(keys), len(location)):
                    return f"--set {override}"
            if location[:depth] in nodes:
                return f"{path}, line {nodes[location[:depth]].start_mark.line + 1}"
        return str(path)

    return validate(model, values, place)


def apply_override(values: Any, override: str) -> Location:
    """Set one ``key=value`` in nested values, and return where. A unique last key is enough."""
    key, equals, text = override.partition("=")
    if not equals or not isinstance(values, dict):
        raise InputError(f"Cannot set {override!r}. Write it as key=value, such as dwell_ms=800.")
    keys = key.strip().lower().split(".")
    if keys[0] not in values:
        homes = [k for k, inner in values.items() if isinstance(inner, dict) and keys[0] in inner]
        keys = homes + keys if len(homes) == 1 else keys
    for step in keys[:-1]:
        values = values.setdefault(step, {})
        if not isinstance(values, dict):
            raise InputError(f"Cannot set {override!r}: {step} has no keys of its own.")
    values[keys[-1]] = _parse(text, f"--set {override}", {})
    return tuple(keys)


def _parse(text: str, source: str, nodes: dict[Location, yaml.Node]) -> Any:
    """Turn YAML into dicts, lists, text and None, and note the node of each in ``nodes``."""

    def convert(node: yaml.Node, location: Location) -> Any:
        nodes[location] = node
        if len(nodes) > MAX_VALUES or len(location) > MAX_DEPTH:
            raise InputError(f"{source} has over {MAX_VALUES} values or {MAX_DEPTH} levels.")
        if isinstance(node, yaml.ScalarNode):
            empty = not node.style and node.value.lower() in ("", "~", "null")
            return None if empty else node.value
        if isinstance(node, yaml.SequenceNode):
            return [convert(item, (*location, index)) for index, item in enumerate(node.value)]
        mapping = {}
        for key_node, value_node in node.value:
            where = f"{source}, line {key_node.start_mark.line + 1}"
            if not isinstance(key_node, yaml.ScalarNode):
                raise InputError(f"{where}: a key must be a word.")
            key = key_node.value.lower()
            if key in mapping:
                raise InputError(f"{where}: {key} is given twice. Keep one.")
            mapping[key] = convert(value_node, (*location, key))
        return mapping

    try:
        depth = 0
        for event in yaml.parse(text, Loader=yaml.CBaseLoader):  # composing would recurse in C
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise InputError(f"{source} is nested more than {MAX_DEPTH} levels deep.")
        root = yaml.compose(text, Loader=yaml.CBaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"{source}, line {line}: {error.problem}. "
            "Indent with spaces, not tabs, and put text that has a colon in quotes."
        ) from None
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not a YAML text file: {error}") from None
    return None if root is None else convert(root, ())
