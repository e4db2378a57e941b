"""The stimulus types. Each file holds one subclass of ``Subtype``, and is found by itself."""

import pkgutil
from importlib import import_module

from popout.errors import SetupError
from popout.stimuli.subtype import Subtype


def discover() -> dict[str, type[Subtype]]:
    """Map each file's name to the type it defines, in the order of their numbers."""
    found: dict[int, tuple[str, type[Subtype]]] = {}
    for file in pkgutil.iter_modules(__path__):
        module = import_module(f"{__name__}.{file.name}")
        for kind in vars(module).values():
            if getattr(kind, "__module__", "") == module.__name__ and hasattr(kind, "level_range"):
                if kind.number in found:
                    raise SetupError(
                        f"The stimulus types {found[kind.number][0]} and {file.name} both have "
                        f"the number {kind.number}. Give the new one a number of its own."
                    )
                found[kind.number] = file.name, kind
    return dict(found[number] for number in sorted(found))
